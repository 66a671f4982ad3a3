# The tests of native stacks again, with enough samples to show one false root in 100,000.

.PHONY: test-long-native
test-long-native: test-programs
	JPROF_SAMPLES=100000 $(PYTHON) -m pytest $(PYTEST_FLAGS) \
	    $(addprefix tests/system/,runtime/test_cgo.py capture/test_moved_code.py capture/test_replaced_code.py)
