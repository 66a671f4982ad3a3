# libFuzzer targets for the parsers, under ASan and UBSan.

FUZZ         := $(BUILD)/fuzz
SAMPLES      := $(BUILD)/fuzz/samples
FUZZERS      := $(FUZZ)/fuzzer $(FUZZ)/arm64/fuzzer
FUZZ_SECONDS ?= 60
FUZZ_FLAGS   := -O1 -gline-tables-only -fno-sanitize-recover=all -fsanitize=address,undefined \
                $(FUZZ_EXTRA_FLAGS)

# The rest of the product is linked as it is. The fuzzer has a clock of its own.
FUZZED_FOLDERS := base format runtime system/process
FUZZED := $(filter-out %/clock.c %/child.c %/module.c %/worker_queue.c %/elf_worker.c \
                       userspace/runtime/hotspot/attach/%, \
              $(filter $(foreach folder,$(FUZZED_FOLDERS),userspace/$(folder)/%),$(SOURCES))) \
          $(patsubst %,userspace/%.c,cli/arguments cli/options capture/unwind/host_walk \
              $(addprefix runtime/hotspot/attach/,headroom identity listener seccomp) \
              $(addprefix system/container/,container name_selectors node_files node_names runtime_files) \
              $(addprefix agent/,push/credentials push/endpoint push/progress push/queue store/marker store/windows))
FUZZ_OBJECTS := \
    $(patsubst %.c,$(FUZZ)/obj/%.o,$(FUZZED) $(sort $(wildcard tests/fuzz/*.c tests/fuzz/*/*.c))) \
    $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(FUZZED) %/clock.c %/main.c,$(SOURCES)))
FUZZ_SAMPLES := $(addprefix $(SAMPLES)/,full.so stripped.so without_id.so without_rules.so)

$(FUZZ)/obj/userspace/%.o: FUZZ_FLAGS += -fsanitize=fuzzer-no-link
$(FUZZ)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) $(COMPILE) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZ)/fuzzer: $(FUZZ_OBJECTS) | $(FUZZ_SAMPLES)
	$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -Wl,--wrap=elf_begin,--wrap=elf_cntl,--wrap=g_usleep \
	    -o $@ $^ $(LDLIBS)

# What reads machine code is fuzzed again, with arm64's decoder and rules.
ARM64_FUZZED := $(ARM64_SOURCES) userspace/runtime/hotspot/positions.c \
                $(addprefix tests/fuzz/,targets/inference.c targets/instructions.c)

$(FUZZ)/arm64/obj/userspace/%.o: FUZZ_FLAGS += -fsanitize=fuzzer-no-link
$(FUZZ)/arm64/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CLANG) -Ibpf/arm64 $(COMPILE) $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZ)/arm64/fuzzer: $(ARM64_FUZZED:%.c=$(FUZZ)/arm64/obj/%.o) $(FUZZ)/obj/tests/fuzz/main.o \
                      $(FUZZ)/product.a
	$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

$(FUZZ)/product.a: $(filter-out $(FUZZ)/obj/tests/%,$(FUZZ_OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/unit/runtime/test_jvm_limits: $(patsubst %.c,$(BUILD)/sanitized/%.o,$(wildcard tests/fuzz/model/*.c))

# Without padding, nearly every byte of a sample matters.
$(SAMPLES)/full.so: tests/fuzz/samples/library.S
	@mkdir -p $(@D)
	$(CC) -shared -nostdlib -o $@ $< -Wl,-soname,ld-sample.so,--build-id,-e,entry \
	    -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16

$(SAMPLES)/stripped.so: $(SAMPLES)/full.so
	objcopy --strip-all --add-gnu-debuglink=$< $< $@

$(SAMPLES)/without_id.so: $(SAMPLES)/stripped.so
	objcopy --rename-section .note.gnu.build-id=.unused --update-section .note.gnu.build-id=/dev/null $< $@

$(SAMPLES)/without_rules.so: $(SAMPLES)/full.so
	objcopy --rename-section .eh_frame=.unused $< $@

.PHONY: fuzz test-fuzz fuzz-coverage
fuzz:
	@scripts/install-packages.sh build test
	$(MAKE) $(PARALLEL) $(FUZZERS)
	tests/fuzz/run.sh $(FUZZ) $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-fuzz: $(FUZZERS)
	tests/fuzz/run.sh $(FUZZ) ci $(FUZZ_TARGETS)

# What the short run reaches, by a build of its own. For each line, see coverage.txt there.
COVERAGE      := $(BUILD)/fuzz-coverage
COVERAGE_VIEW  = $(COVERAGE)/fuzzer --instr-profile=$(COVERAGE)/all.profdata $(FUZZED) bpf
fuzz-coverage:
	rm -f $(COVERAGE)/*.profraw
	LLVM_PROFILE_FILE=$(COVERAGE)/%m.profraw $(MAKE) $(PARALLEL) test-fuzz FUZZ=$(COVERAGE) \
	    FUZZ_EXTRA_FLAGS='-fprofile-instr-generate -fcoverage-mapping'
	llvm-profdata merge -o $(COVERAGE)/all.profdata $(COVERAGE)/*.profraw
	@llvm-cov show $(COVERAGE_VIEW) > $(COVERAGE)/coverage.txt
	@llvm-cov report $(COVERAGE_VIEW) --show-region-summary=false --show-branch-summary=false
