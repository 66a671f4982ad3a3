# `make static`, `make deb` and `make image`, and the commit that --version gives.

STATIC := $(BUILD)/jprof-bpf-static
DEB    := $(BUILD)/jprof-bpf.deb
IMAGE  := $(BUILD)/jprof-bpf-image.tar

IMAGE_NAME ?= localhost/jprof-bpf:$(VERSION)
MAINTAINER ?= The jprof-bpf authors <authors@jprof-bpf.invalid>
SOURCE_DATE_EPOCH ?= $(shell packaging/commit.sh time)

# What the scripts of this folder are told.
PACKAGING = LC_ALL=C VERSION=$(VERSION) ARCHITECTURE=$(MACHINE:x86_64=amd64) CC='$(CC)' \
            SYSROOT='$(SYSROOT)' STRIP=$(TOOL_PREFIX)strip SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH)
PACKAGING_INPUTS := $(wildcard packaging/*) LICENSE

.PHONY: static deb image always

static: $(STATIC) $(STATIC).copyright
deb: $(DEB)
image: $(IMAGE)

# It is written only when it changes, and one small file includes it.
$(BUILD)/commit.h: always
	@mkdir -p $(@D)
	@line="#define JPROF_COMMIT \"$$(packaging/commit.sh name)\""; \
	    grep -qsxF "$$line" $@ || echo "$$line" > $@

$(call objects_of,userspace/cli/main.c) tidy/userspace/cli/main.c: $(BUILD)/commit.h

# The ordinary objects, but a file in a folder static/ takes the place of its namesake above.
STATIC_SOURCES := $(call sources_in,static)
STATIC_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o, \
                      $(filter-out $(subst /static/,/,$(STATIC_SOURCES)),$(SOURCES)) $(STATIC_SOURCES))

# The linker warns of each function of glibc that would load the host's libraries, so that fails.
$(STATIC) $(STATIC).trace &: $(STATIC_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -static-pie -s -Wl,-z,relro,-z,now,--fatal-warnings,--trace \
	    -o $(STATIC) $^ $(shell $(PKG_CONFIG) --static --libs $(LIBRARIES)) -liberty -lm \
	    > $(STATIC).trace

$(STATIC).copyright: $(STATIC).trace $(PACKAGING_INPUTS)
	$(PACKAGING) packaging/static-notices.sh $< > $@

DEB_DOCUMENTS := README.md CHANGELOG.md $(wildcard docs/* examples/systemd/* examples/kubernetes/*/*)

$(DEB): $(BUILD)/jprof-bpf $(BUILD)/libjprof-helper.so $(wildcard share/*) $(DEB_DOCUMENTS) \
        $(PACKAGING_INPUTS)
	rm -rf $@.root
	$(MAKE) --no-print-directory --old-file=all install DESTDIR=$@.root PREFIX=/usr \
	    LIBDIR=/usr/lib/jprof-bpf ZSH_DIR=/usr/share/zsh/vendor-completions
	$(PACKAGING) MAINTAINER="$(MAINTAINER)" packaging/deb.sh $@.root $@
	rm -rf $@.root

$(IMAGE): $(BUILD)/jprof-bpf $(PACKAGING_INPUTS)
	rm -rf $@.root
	$(PACKAGING) packaging/image-root.sh $< $@.root
	$(PACKAGING) packaging/image-archive.sh $@.root $(IMAGE_NAME) $@
	rm -rf $@.root

test-programs: static deb image
lint-shell: SHELL_FILES += $(wildcard packaging/*.sh)
