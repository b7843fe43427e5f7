"""Remeasures the published figures. Run `make bench`, or `python -m benchmarks PART ...`."""
