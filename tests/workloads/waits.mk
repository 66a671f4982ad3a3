test-programs: $(WORKLOADS)/waits $(WORKLOADS)/nappers
