test-programs: $(WORKLOADS)/waits
