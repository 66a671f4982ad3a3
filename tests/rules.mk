# Set-up and tests. A target that installs packages builds in a sub-make, after the installation.

export JPROF_BUILD := $(abspath $(BUILD))

# Debian's own, which sees Debian's Python packages, and leaves nothing of root's in the checkout.
PYTHON   := PYTHONPATH=tests /usr/bin/python3 -B
PARALLEL  = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

TEST_PACKAGES := build arm64 containers test node
TWO_FILES_AT_A_TIME := --numprocesses 2 --dist loadfile

# What arm64 has of its own is plain C, so unit tests and fuzzers run it on any machine.
ARM64_SOURCES := $(filter userspace/runtime/native/%,$(call sources_in,arm64)) \
                 userspace/capture/unwind/host_walk.c \
                 $(patsubst %,userspace/runtime/native/%.c,frame_trace inferred_rows unwind_rows)

.PHONY: setup-test test test-quick test-slow test-programs test-system test-every-jdk \
        setup-kernels test-kernels arm64-programs

setup-test:
	@scripts/install-packages.sh $(TEST_PACKAGES)
	@scripts/install-jdks.sh $(JPROF_CACHE)
	@scripts/install-python.sh $(JPROF_CACHE)
	@scripts/install-java-libraries.sh $(JPROF_CACHE)
	@scripts/install-guest.sh $(JPROF_CACHE) 5.10 5.10-arm64
	@scripts/install-arm64.sh $(JPROF_CACHE) sysroot root
	@scripts/install-promtool.sh $(JPROF_CACHE)
	@scripts/install-unwalkable-jvms.sh $(JPROF_CACHE)

setup-kernels: setup-test
	@scripts/install-guest.sh $(JPROF_CACHE) 6.1 6.12 6.1-arm64 6.12-arm64-16k
	@scripts/install-arm64.sh $(JPROF_CACHE) jdk-8 jdk-11 jdk-21 jdk-25 jdk-27 node python

test:
	$(MAKE) test-quick
	$(MAKE) test-slow

# Downloads mostly wait, so they run beside the build.
test-quick:
	@scripts/install-packages.sh $(TEST_PACKAGES)
	$(MAKE) setup-test $(NODE_MODULES) otlp-decoder & \
	    $(MAKE) $(PARALLEL) --output-sync test-programs test-fuzz test-unit; \
	    status=$$?; wait $$! && exit $$status

# These run one at a time, as each needs the CPUs. The arm64 build takes what the viewer leaves.
test-slow:
	nice $(MAKE) arm64-programs & $(MAKE) test-viewer; status=$$?; wait $$! && exit $$status
	$(MAKE) test-system PYTEST_ADDOPTS='$(TWO_FILES_AT_A_TIME)'

# What the viewer's and the system tests run, and can be built without a download.
test-programs: all workloads

test-every-jdk: setup-test
	JPROF_EVERY_JDK=1 $(MAKE) test-system PYTEST_ADDOPTS='$(TWO_FILES_AT_A_TIME)'

KERNEL_TESTS     := $(addprefix tests/system/,capture/test_kernels.py capture/test_arm64.py \
                        capture/test_kernel_waits.py system/test_odd_hosts.py)
KERNEL_WORKLOADS := libopaque.so odd_frames musl_static spinner go_spinner twin_a twin_b twin_c

test-kernels: setup-kernels
	$(MAKE) $(PARALLEL) test-programs
	$(MAKE) arm64-programs ARM64_WORKLOADS='$(KERNEL_WORKLOADS)'
	JPROF_EVERY_KERNEL=1 $(PYTHON) -m pytest $(TWO_FILES_AT_A_TIME) $(KERNEL_TESTS) $(PYTEST_FLAGS)

arm64-programs:
	$(MAKE) $(PARALLEL) ARCH=arm64 BUILD=$(BUILD)/arm64 CFLAGS=-O2 all two-events \
	    $(addprefix $(BUILD)/arm64/workloads/,classes libchains.so $(ARM64_WORKLOADS))

test-system: test-programs arm64-programs
	$(PYTHON) -m pytest $(PYTEST_FLAGS)
