# One Criterion program per test file, with the product's code built under ASan and UBSan.

SANITIZE   := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*/test_*.c))

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/sanitized/product.a: $(patsubst %.c,$(BUILD)/sanitized/%.o,$(filter-out %/main.c,$(SOURCES)))
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/sanitized/tests/unit/%.o $(BUILD)/sanitized/product.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcriterion

# These also run on arm64's code, with its captures and its libraries.
ARM64_TESTED  := capture/test_captured_stacks capture/test_cpython_frames capture/test_v8_frames \
                 runtime/test_inferred_rows
ARM64_OBJECTS := $(ARM64_SOURCES:%.c=$(BUILD)/sanitized-arm64/%.o)

$(BUILD)/sanitized-arm64/%.o: %.c
	@mkdir -p $(@D)
	$(CC) -Ibpf/arm64 $(COMPILE) $(SANITIZE) -MMD -MP -c -o $@ $<

$(BUILD)/unit-arm64/%: $(BUILD)/sanitized-arm64/tests/unit/%.o $(ARM64_OBJECTS) \
                       $(BUILD)/sanitized/product.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcriterion

# These tests stand in for one function of the product.
$(BUILD)/unit/runtime/test_module: LDLIBS += -Wl,--wrap=child_start
$(BUILD)/unit/agent/test_query:    LDLIBS += -Wl,--wrap=store_reader_list

# One target per program, so that they run in parallel. None of them makes a file.
UNIT_RUNS := $(addprefix run/,$(UNIT_TESTS) $(ARM64_TESTED:%=$(BUILD)/unit-arm64/%))

.PHONY: test-unit $(UNIT_RUNS)
test-unit: $(UNIT_RUNS)

$(UNIT_RUNS): run/%: %
	$<
