# `make captures` records the stacks of test_captured_stacks.c anew, as a changed jvm_entry needs.

$(BUILD)/capture: $(BUILD)/obj/tests/captures/capture.o $(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=memory_read -o $@ $^ $(LDLIBS)

.PHONY: captures
captures: setup-test setup-kernels
	$(MAKE) $(PARALLEL) ARCH=arm64 BUILD=$(BUILD)/arm64 $(BUILD)/arm64/capture
	$(MAKE) $(PARALLEL) $(BUILD)/capture workloads
	$(PYTHON) tests/captures/make_captures.py $(CAPTURE_FLAGS)
