# BPF programs become skeleton headers, which carry their code into the binary.

BPF_COMPILE = -target bpf -mcpu=v3 -std=gnu11 -O2 -g $(WARNINGS) -I. -Ibpf/$(MACHINE) \
              -idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch)

define compile_bpf
	@mkdir -p $(@D)
	$(CLANG) $(BPF_COMPILE) -MMD -MP -c -o $@.debug $< -MT $@ -MF $(@:.o=.d)
	$(BPFTOOL) gen object $@ $@.debug
endef

$(BUILD)/%.bpf.o: %.bpf.c
	$(compile_bpf)

%.skel.h: %.bpf.o
	$(BPFTOOL) gen skeleton $< name $(notdir $*)_bpf > $@

# An event is bpf/events/NAME.bpf.h and userspace/capture/events/NAME.c. No list names them.
ENTRY_POINTS  := $(sort $(wildcard bpf/events/*.bpf.h))
EVENT_SOURCES := $(ENTRY_POINTS:bpf/events/%.bpf.h=userspace/capture/events/%.c)
EVENT_LIST     = '-DFOR_EACH_EVENT(DO)=$(patsubst %.bpf.h,DO(%),$(notdir $(ENTRY_POINTS)))'

$(BUILD)/bpf/sampler.bpf.o: $(ENTRY_POINTS)
%/sampler.bpf.o %/sampler.bpf.c: BPF_COMPILE += $(addprefix -include ,$(ENTRY_POINTS))

SKELETON_USERS := $(addprefix userspace/capture/,event_sources.c loader.c sampler.c threads.c) $(EVENT_SOURCES)
$(call objects_of,$(SKELETON_USERS)): $(BUILD)/bpf/sampler.skel.h
%/event_sources.o %/event_sources.c: COMPILE += $(EVENT_LIST)
