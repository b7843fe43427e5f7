"""What the router's rules work on: NumPy records, whose fields kernels read as attributes."""

from typing import Any

import numpy as np

Record = Any
Records = Any
"""An array of records."""

NONE = -1


def record_type(names: str, kind: type = np.int64) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, kind) for name in names.split()]))


MAP_ENTRY = record_type("node link delay loss previous", np.int32)
"""As `HOP` in the packet format. `link` is the one by which the packet first came to `node`."""
