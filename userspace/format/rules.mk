# The code that packs and unpacks the messages of the .proto files.

PROTOS   := $(wildcard userspace/format/*/*.proto)
MESSAGES := $(foreach end,c h,$(PROTOS:userspace/%.proto=$(BUILD)/%.pb-c.$(end)))

$(MESSAGES) &: $(PROTOS)
	@mkdir -p $(BUILD)
	protoc-c --proto_path=userspace --c_out=$(BUILD) $^

MESSAGE_USERS := $(wildcard userspace/format/*/*.c tests/unit/*/*.c tests/fuzz/targets/*.c)

$(call objects_of,$(MESSAGE_USERS)) $(MESSAGE_USERS:%.c=$(BUILD)/fuzz/obj/%.o): | $(MESSAGES)
$(call objects_of,$(PROTOS:.proto=.c) userspace/format/pprof/format.c): $(MESSAGES)
