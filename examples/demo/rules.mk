.PHONY: demo
demo:
	@scripts/install-packages.sh build containers
	$(MAKE) $(PARALLEL) all workloads
	@$(PYTHON) examples/demo/demo.py
