test-programs: $(WORKLOADS)/periodic
