"""Columns of a trace, for ports of one limb."""

import numpy as np
from numpy.typing import ArrayLike

from ..fpga.trace import Column


def narrow_column(values: ArrayLike) -> Column:
    """From a flag, or a number of up to 32 bits, for each cycle."""
    return np.array(values, np.uint32)[:, None]
