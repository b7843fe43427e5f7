"""A histogram of delays of a fixed size: exact up to 2,047 cycles, and within 0.1% beyond."""

from ..kernels import kernel

_STEPS = 1024
"""Bins to each doubling."""
BINS = 40 * _STEPS


@kernel
def delay_bin(cycles: int) -> int:
    doublings = 0
    while cycles >> doublings >= 2 * _STEPS:
        doublings += 1
    return doublings * _STEPS + (cycles >> doublings)


def least_delay(delay_bin: int) -> int:
    doublings = max(0, delay_bin // _STEPS - 1)
    return delay_bin - doublings * _STEPS << doublings
