# The programs that are profiled. Containers see $(WORKLOADS) at /app.

WORKLOADS := $(BUILD)/workloads
JAVAC     ?= $(firstword $(wildcard /usr/lib/jvm/java-17-openjdk-*/bin/javac))

WORKLOAD_FLAGS := -O2 -g $(WARNINGS) -fomit-frame-pointer -fno-inline -fno-optimize-sibling-calls \
                  -fno-ipa-cp -fno-ipa-icf -fno-ipa-sra -Wl,--build-id

.PHONY: workloads
workloads: $(addprefix $(WORKLOADS)/,classes libchains.so libplugin.so lifecycle odd_frames \
                                     plugin_host redis-server spinner)

$(WORKLOADS)/classes: $(wildcard tests/workloads/java/*.java examples/demo/*.java)
	rm -rf $@
	$(JAVAC) --release 8 -encoding UTF-8 -g -Xlint:all -Werror -d $@ $^

$(WORKLOADS)/%.so: tests/workloads/native/%.c tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -shared -fPIC -o $@ $<

$(WORKLOADS)/%: tests/workloads/native/%.c tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -o $@ $<

$(WORKLOADS)/%: tests/workloads/native/%.cpp tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CXX) $(WORKLOAD_FLAGS) -o $@ $<

# Debian's redis-server is this same link. Its package would also start a service.
$(WORKLOADS)/redis-server:
	@mkdir -p $(@D)
	ln -sf /usr/bin/redis-check-rdb $@
