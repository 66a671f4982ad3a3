# Programs whose code is replaced while they run.

test-programs: $(addprefix $(WORKLOADS)/,reloader libreloader.so libreloaded_a.so libreloaded_b.so)

tidy/tests/workloads/native/reloaded.c: TIDY_FLAGS += -DFRAME_WORDS=40

$(WORKLOADS)/libreloaded_a.so: WORKLOAD_FLAGS += -DFRAME_WORDS=40
$(WORKLOADS)/libreloaded_b.so: WORKLOAD_FLAGS += -DFRAME_WORDS=80
$(WORKLOADS)/libreloaded_%.so: tests/workloads/native/reloaded.c tests/workloads/native/work.h
	@mkdir -p $(@D)
	$(CC) $(WORKLOAD_FLAGS) -Dinner=inner_$* -Douter=outer_$* -shared -fPIC -o $@ $<
