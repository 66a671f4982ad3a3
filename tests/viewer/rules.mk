# The viewer in headless Chromium, on a report that fixture.c writes.

NODE_MODULES := node_modules/.package-lock.json

$(NODE_MODULES): package.json package-lock.json
	npm ci --no-audit --no-fund

$(BUILD)/viewer/fixture: $(BUILD)/obj/tests/viewer/fixture.o \
    $(filter $(foreach part,base profile report,$(BUILD)/obj/userspace/$(part)/%),$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

.PHONY: test-viewer lint-viewer
test-viewer: $(BUILD)/viewer/fixture $(NODE_MODULES)
	VIEWER_FIXTURE=$< node --test $(wildcard tests/viewer/*.test.js)

lint-viewer: $(NODE_MODULES)
	npx tsc
	npx eslint .
