# BPF programs become skeleton headers, which carry their code into the binary.

BPF_COMPILE = -target bpf -mcpu=v3 -std=gnu11 -O2 -g $(WARNINGS) -I. -Ibpf/$(MACHINE) \
              -idirafter $(SYSROOT)/usr/include/$(shell $(CC) -print-multiarch)

$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	$(CLANG) $(BPF_COMPILE) -MMD -MP -c -o $@.debug $< -MT $@ -MF $(@:.o=.d)
	$(BPFTOOL) gen object $@ $@.debug

$(BUILD)/%.skel.h: $(BUILD)/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $(notdir $*)_bpf > $@

$(call objects_of,userspace/capture/sampler.c): $(BUILD)/bpf/sampler.skel.h
