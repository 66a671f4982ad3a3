# Programs whose code is replaced while they run.

test-programs: $(addprefix $(WORKLOADS)/,reloader libreloader.so libreloaded_a.so libreloaded_b.so)

tidy/tests/workloads/native/reloaded.c: TIDY_FLAGS += -DFRAME_WORDS=40

$(WORKLOADS)/libreloaded_a.so: WORKLOAD_FLAGS += -DFRAME_WORDS=40
$(WORKLOADS)/libreloaded_b.so: WORKLOAD_FLAGS += -DFRAME_WORDS=80
$(WORKLOADS)/libreloaded_%.so: tests/workloads/native/reloaded.c tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -Dinner=inner_$* -Douter=outer_$* -shared -fPIC -o $@ $<

test-programs: $(addprefix $(WORKLOADS)/,mover libstep_separate.so libstep_noseparate.so)

$(WORKLOADS)/mover: WORKLOAD_FLAGS += -D_GNU_SOURCE

# With its code in a segment of its own, or with the headers, and on several pages.
$(WORKLOADS)/libstep_separate.so $(WORKLOADS)/libstep_noseparate.so: \
        $(WORKLOADS)/libstep_%.so: tests/workloads/native/libstep.c tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -falign-functions=4096 -shared -fPIC -Wl,-z,$*-code -o $@ $<
