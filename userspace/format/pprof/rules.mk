# The code that packs and unpacks the messages of profile.proto.

PPROF_MESSAGES := $(BUILD)/pprof/profile.pb-c.c $(BUILD)/pprof/profile.pb-c.h
PPROF_USERS    := $(wildcard userspace/pprof/*.c tests/unit/test_pprof*.c) tests/fuzz/targets/pprof.c

$(PPROF_MESSAGES) &: userspace/pprof/profile.proto
	@mkdir -p $(BUILD)
	protoc-c --proto_path=userspace --c_out=$(BUILD) $<

$(call objects_of,$(PPROF_USERS)) $(PPROF_USERS:%.c=$(BUILD)/fuzz/obj/%.o): $(PPROF_MESSAGES)
