# Programs that put a JVM into an unusual state, or stand in for one.

test-programs: $(addprefix $(WORKLOADS)/,embedder false_listener jvmti_spy.so musl_jvm slow_start.so)

$(WORKLOADS)/embedder $(WORKLOADS)/jvmti_spy.so: WORKLOAD_FLAGS += $(JNI_INCLUDES)
$(WORKLOADS)/slow_start.so: WORKLOAD_FLAGS += -D_GNU_SOURCE

$(WORKLOADS)/musl_jvm: tests/workloads/native/musl_jvm.c jvmhelper/jvmti.h jvmhelper/control.h
	@mkdir -p $(@D)
	$(MUSL_CC) $(WORKLOAD_FLAGS) -I. -o $@ $<
