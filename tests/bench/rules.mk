# Run these on an otherwise idle machine. `make bench BENCH_JDKS="17 21"` measures fewer JDKs.

BENCH_PARTS := bench-truth bench-agreement bench-inlining bench-lives bench-bpf bench-cost \
               bench-wall bench-gate bench-scale bench-agent bench-query bench-jfr \
               $(if $(OTEL_PROFILER_BIN),bench-otel)

BENCHES := $(sort $(BENCH_PARTS) bench-fleet bench-otel)

.PHONY: bench bench-programs $(BENCHES)

# One part at a time, and the later ones also when an earlier one misses its target.
bench:
	$(MAKE) -j1 --keep-going $(BENCH_PARTS)

bench-programs: setup-test
	@scripts/install-packages.sh bench
	$(MAKE) $(PARALLEL) all workloads otlp-decoder $(BUILD)/bench/baseline $(BUILD)/workloads/bench \
	    $(BUILD)/workloads/ping_pong $(BUILD)/bench/leave_hooks.so

bench-truth:     SCRIPT = truth.py $(BENCH_JDKS)
bench-agreement: SCRIPT = agreement.py $(BENCH_JDKS)
bench-inlining:  SCRIPT = inlining.py $(BENCH_JDKS)
bench-lives:     SCRIPT = short_lives.py $(BENCH_JDKS)
bench-bpf:       SCRIPT = bpf_cost.py $(BENCH_JDKS)
bench-cost:      SCRIPT = total_cost.py
bench-wall:      SCRIPT = wall.py $(BENCH_WALL_PARTS)
bench-gate:      SCRIPT = gate.py
bench-scale:     SCRIPT = scale.py
bench-otel:      SCRIPT = otel.py $(OTEL_PROFILER_BIN)
bench-agent:     SCRIPT = agent_cost.py
bench-query:     SCRIPT = query.py
bench-jfr:       SCRIPT = jfr.py
bench-fleet:     SCRIPT = fleet_bytes.py


$(BENCHES): bench-programs
	$(PYTHON) -u tests/bench/$(SCRIPT)

$(BUILD)/obj/tests/bench/baseline.o: $(BUILD)/tests/bench/baseline.skel.h

$(BUILD)/bench/baseline: $(BUILD)/obj/tests/bench/baseline.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/bench/leave_hooks.so: tests/bench/leave_hooks.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -D_GNU_SOURCE -shared -fPIC -o $@ $<

BENCH_JARS := $(addprefix /usr/share/java/tomcat9-,api.jar catalina.jar servlet-api.jar)

$(BUILD)/workloads/bench: $(wildcard tests/bench/java/*.java) $(BUILD)/workloads/classes
	rm -rf $@
	$(JAVAC) --release 8 -Xlint:all,-path -Werror -d $@ \
	    -cp $(WORKLOADS)/classes:$(subst $() ,:,$(BENCH_JARS)) $(filter %.java,$^)

.PHONY: setup-otel-guest
bench-otel: setup-otel-guest
setup-otel-guest: setup-test
	@test -x "$(OTEL_PROFILER_BIN)" || { echo "Set OTEL_PROFILER_BIN to ebpf-profiler." >&2; exit 1; }
	@scripts/install-guest.sh $(JPROF_CACHE) 6.1
