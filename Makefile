# `make` only builds. `sudo make demo`, `sudo make test`, `sudo make bench` and `sudo make lint`
# install what they need first. `make install` takes PREFIX and DESTDIR. For `make deb`, `make static`
# and `make image`, see docs/install.md.

include scripts/architecture.mk

VERSION := 0.2.0
BUILD   ?= build
CLANG   ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin" command -v bpftool || echo bpftool)
CFLAGS  ?= -O2 -g

LIBRARIES := glib-2.0 jansson libbpf libdw libelf libprotobuf-c zlib
WARNINGS  := -Wall -Wextra -Wshadow -Wno-unused-parameter -Werror
COMPILE    = -std=gnu11 -D_GNU_SOURCE -DJPROF_VERSION='"$(VERSION)"' -DBUILD_DIR='"$(BUILD)"' \
             -I. -Iuserspace -Ibpf/$(MACHINE) -isystem $(BUILD) $(WARNINGS) \
             $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
LDLIBS     = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm
HARDENING := -D_FORTIFY_SOURCE=2 -fstack-protector-strong
# So that a commit gives the same bytes in any folder.
RELATIVE_PATHS := '-ffile-prefix-map=$(CURDIR)=.'

# A folder x86_64/ or arm64/ holds one architecture's code, and static/ that of `make static`.
sources_in = $(sort $(shell find userspace -path '*/$(1)/*.c'))
VARIANTS  := $(foreach variant,x86_64 arm64 static,$(call sources_in,$(variant)))

SOURCES := $(filter-out $(VARIANTS),$(sort $(shell find userspace -name '*.c'))) \
           $(call sources_in,$(MACHINE))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

all: $(BUILD)/jprof-bpf

$(BUILD)/jprof-bpf: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,-z,relro,-z,now -o $@ $^ $(LDLIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(HARDENING) $(RELATIVE_PATHS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

# Names the plain and the sanitized object of a source, for rules that add prerequisites.
objects_of = $(foreach kind,obj sanitized,$(1:%.c=$(BUILD)/$(kind)/%.o))

include $(wildcard */rules.mk */*/rules.mk)
BPF_COMPILE += $(RELATIVE_PATHS)
-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
