# Tenants.java is its own Java agent, so the jar needs only a manifest.

TENANTS := $(WORKLOADS)/libtenants.so $(WORKLOADS)/tenants.jar
test-programs: $(TENANTS)

$(WORKLOADS)/libtenants.so: WORKLOAD_FLAGS += $(JNI_INCLUDES)

$(WORKLOADS)/tenants.jar:
	@mkdir -p $(@D)
	printf 'Premain-Class: Tenants\nCan-Redefine-Classes: true\n' > $@.manifest
	$(dir $(JAVAC))jar --create --file $@ --manifest $@.manifest
	rm $@.manifest

# Takes about four minutes. `make bench-churn CHURN_JDK=21` uses another JDK than 17.
.PHONY: bench-churn
bench-churn: setup-test
	$(MAKE) $(PARALLEL) all workloads $(TENANTS)
	$(PYTHON) -u tests/bench/churn_memory.py $(CHURN_JDK)
