"""The check of what a user gives to a model. Compiled kernels check nothing themselves."""

import numpy as np
from numpy.typing import ArrayLike

from ...hdl.errors import NeuroswitchError
from ..kernels import Integers


def whole_numbers(name: str, given: ArrayLike, shape: tuple[int, ...], most: int) -> Integers:
    """An array of that shape, of numbers from 0 to `most`. One number stands for them all."""
    try:
        values = np.asarray(given)
    except ValueError:  # Rows of unequal lengths.
        values = np.array([])
    fits = values.shape in ((), shape) and values.dtype.kind in "biu"
    if not (fits and 0 <= values.min() <= values.max() <= most):
        size = " × ".join(map(str, shape))
        raise NeuroswitchError(f"{name} must be {size} whole numbers from 0 to {most}.")
    return np.full(shape, values, np.int64)
