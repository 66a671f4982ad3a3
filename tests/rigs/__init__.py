"""Real hosts in miniature, for the system tests, the benchmark and the demo. All need root.

Put `tests/` on PYTHONPATH to import them; docs/testing.md has an example.
"""
