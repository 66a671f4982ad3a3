# `make stress STRESS_JDKS="8 11.0.15" STRESS_CYCLES=20` runs less. docs/helper.md gives the method.

STRESS_JDKS   ?= 8.0.382 8 11.0.15 11 17.0.15 17 21 25 26 27
STRESS_CYCLES ?= 200

.PHONY: stress
stress:
	@scripts/install-packages.sh build containers
	@scripts/install-jdks.sh $(JPROF_CACHE) $(filter-out 17,$(STRESS_JDKS))
	$(MAKE) $(PARALLEL) all $(WORKLOADS)/classes
	$(PYTHON) -u tests/stress/stress.py --cycles $(STRESS_CYCLES) $(STRESS_JDKS)
