"""Benches that end in each of the ways that the runner must report. This one has no test."""
