# The code that packs and unpacks the backends' messages.

WIRE_PROTOS   := $(wildcard userspace/wire/*.proto)
WIRE_MESSAGES := $(foreach end,c h,$(WIRE_PROTOS:userspace/%.proto=$(BUILD)/%.pb-c.$(end)))
WIRE_USERS    := $(wildcard userspace/wire/*.c tests/unit/test_wire*.c)

$(WIRE_MESSAGES) &: $(WIRE_PROTOS)
	@mkdir -p $(BUILD)
	protoc-c --proto_path=userspace --c_out=$(BUILD) $^

$(call objects_of,$(WIRE_USERS)) $(WIRE_USERS:%.c=$(BUILD)/fuzz/obj/%.o): \
    $(WIRE_MESSAGES) $(PPROF_MESSAGES)
