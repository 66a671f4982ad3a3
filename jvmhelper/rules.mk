# The JVMTI helper: one file for glibc and musl, so it links against nothing.

HELPER_LIBRARY := $(BUILD)/libjprof-helper.so
HELPER_SOURCES := $(wildcard jvmhelper/*.c) userspace/base/java_spelling.c

# Not CFLAGS: hardening, sanitizers and coverage all call into a libc.
HELPER_FLAGS := -std=gnu11 -O2 -I. -Iuserspace $(WARNINGS) -ffreestanding -fno-stack-protector \
                -fPIC -fvisibility=hidden -shared -nostdlib \
                -Wl,-z,defs,-z,nodelete,-z,noexecstack,-z,relro,-z,now,--hash-style=both,--build-id
ifeq ($(MACHINE),arm64)
HELPER_FLAGS += -mno-outline-atomics
endif

all: $(HELPER_LIBRARY)

$(HELPER_LIBRARY): $(HELPER_SOURCES) $(wildcard jvmhelper/*.h) userspace/base/java_spelling.h
	@mkdir -p $(@D)
	$(CC) $(HELPER_FLAGS) -o $@ $(HELPER_SOURCES)

$(call objects_of,userspace/runtime/hotspot/attach/library_file.c): $(HELPER_LIBRARY)
$(BUILD)/unit/runtime/test_jvmhelper: | $(HELPER_LIBRARY)
