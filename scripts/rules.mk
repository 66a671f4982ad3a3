# `make lint`. Each lint-* target also runs alone, once `make setup-lint` has installed the tools.

LINTERS     = $(JPROF_CACHE)/linters/bin
C_FILES     = $(shell find bpf jvmhelper tests userspace vmlinux -name '*.[ch]' -o -name '*.cpp')
SKELETONS   = $(patsubst %.bpf.c,$(BUILD)/%.skel.h,$(filter %.bpf.c,$(C_FILES)))
SHELL_FILES = .ci/run share/completion.bash $(shell find examples scripts tests -name '*.sh')
# System tests are checked by running them; all other Python has type annotations.
TYPED_FILES = $(shell find examples tests -name '*.py' -not -path 'tests/system/*' \
                      -not -name 'test_*' -not -name conftest.py)

.PHONY: setup-lint lint lint-layers lint-format lint-tidy lint-python lint-shell

setup-lint:
	@scripts/install-packages.sh build lint node
	@scripts/install-linters.sh $(JPROF_CACHE)

# The build is a check too, through -Werror. clang-tidy needs the generated headers.
lint: setup-lint
	$(MAKE) $(PARALLEL) all $(SKELETONS)
	$(MAKE) $(PARALLEL) --output-sync --no-print-directory --keep-going \
	    lint-layers lint-format lint-python lint-shell lint-go lint-viewer lint-tidy

lint-layers:
	@scripts/check-layers.sh

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-python:
	$(LINTERS)/ruff check --no-cache
	$(LINTERS)/ruff format --no-cache --diff
	@$(LINTERS)/mypy --cache-dir $(BUILD)/mypy $(TYPED_FILES)

lint-shell:
	shellcheck --external-sources $(SHELL_FILES)

# One target per file, so that they run in parallel. None of them makes a file.
lint-tidy: $(addprefix tidy/,$(filter %.c,$(C_FILES))) tidy-arm64/bpf/sampler.bpf.c

# Steps for each function. The default takes twice as long.
ANALYZER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=40000

tidy/%: TIDY_FLAGS = $(COMPILE)
tidy/%.bpf.c: TIDY_FLAGS = $(BPF_COMPILE)
$(addprefix tidy/,$(call sources_in,arm64)): TIDY_FLAGS = -Ibpf/arm64 $(COMPILE)
tidy/jvmhelper/%: TIDY_FLAGS = $(filter-out -shared -nostdlib -Wl%,$(HELPER_FLAGS))
tidy/%: %
	@echo clang-tidy $<
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_BUDGET) -fno-caret-diagnostics

# The walker for arm64 is all in headers, which this file includes.
tidy-arm64/%: %
	@echo clang-tidy $< for arm64
	@clang-tidy --quiet $< -- -Ibpf/arm64 $(BPF_COMPILE) $(ANALYZER_BUDGET) -fno-caret-diagnostics
