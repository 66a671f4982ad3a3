# The program with this folder's event too. Only what sees the skeleton is built anew.

TWO_EVENTS         := $(BUILD)/two-events
TWO_EVENTS_OBJECTS := $(patsubst %.c,$(TWO_EVENTS)/%.o,tests/events/alloc.c $(SKELETON_USERS))

.PHONY: two-events
test-programs: two-events
two-events: $(TWO_EVENTS)/jprof-bpf $(BUILD)/workloads/flood

# A sample in glibc's lazy binding is truncated, and the tests demand that all be whole.
$(BUILD)/workloads/flood: WORKLOAD_FLAGS += -Wl,-z,now

$(TWO_EVENTS)/%: ENTRY_POINTS := $(ENTRY_POINTS) tests/events/alloc.bpf.h

$(TWO_EVENTS)/bpf/sampler.bpf.o: bpf/sampler.bpf.c
	$(compile_bpf)

$(TWO_EVENTS_OBJECTS): $(TWO_EVENTS)/%.o: %.c $(TWO_EVENTS)/bpf/sampler.skel.h
	@mkdir -p $(@D)
	$(CC) -isystem $(TWO_EVENTS) $(COMPILE) $(CFLAGS) -MMD -MP -c -o $@ $<

$(TWO_EVENTS)/jprof-bpf: $(TWO_EVENTS_OBJECTS) \
                         $(filter-out $(call objects_of,$(SKELETON_USERS)),$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

tidy/tests/events/alloc.c: $(TWO_EVENTS)/bpf/sampler.skel.h
tidy/tests/events/alloc.c: TIDY_FLAGS = -isystem $(TWO_EVENTS) $(COMPILE)
