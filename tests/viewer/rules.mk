# The viewer in headless Chromium, on a report that fixture.c writes and on a real recording.

NODE_MODULES := node_modules/.package-lock.json

$(NODE_MODULES): package.json package-lock.json
	npm ci --no-audit --no-fund

REPORT_OBJECTS := $(filter-out %/main.o,$(OBJECTS))

$(BUILD)/viewer/fixture: $(BUILD)/obj/tests/viewer/fixture.o $(REPORT_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# Needs root. The pages are part of the binary, so each new binary records anew.
REAL_REPORT := $(BUILD)/viewer/real
$(REAL_REPORT)/summary.json: tests/viewer/real_recording.py $(BUILD)/jprof-bpf \
                             $(BUILD)/workloads/classes
	rm -rf $(@D)
	$(PYTHON) $< $(@D)

# `make test-viewer VIEWER_TESTS=tests/viewer/text.test.js` runs fewer.
VIEWER_TESTS ?= $(wildcard tests/viewer/*.test.js)

.PHONY: real-report test-viewer lint-viewer
real-report: $(REAL_REPORT)/summary.json

test-programs: $(BUILD)/viewer/fixture
test-system: $(NODE_MODULES)

test-viewer: $(BUILD)/viewer/fixture real-report $(NODE_MODULES)
	VIEWER_FIXTURE=$< VIEWER_REAL_REPORT=$(REAL_REPORT) node --test $(VIEWER_TESTS)

lint-viewer: $(NODE_MODULES)
	npx tsc
	npx eslint .

include tests/bench/viewer.mk
