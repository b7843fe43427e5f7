"""The model of the hardware's pseudo-random generator."""

from .kernels import kernel


@kernel
def next_random(state: int) -> int:
    """Marsaglia's xorshift32."""
    state ^= state << 13 & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ state << 5 & 0xFFFFFFFF
