"""What the router's rules work on: NumPy records, whose fields kernels read as attributes."""

from typing import Any

import numpy as np

Record = Any
Records = Any
"""An array of records."""

NONE = -1


def record_type(names: str, kind: type = np.int64) -> np.dtype[Any]:
    return np.dtype((np.record, [(name, kind) for name in names.split()]))


def mixed_record_type(size: int, **names_by_kind: str) -> np.dtype[Any]:
    fields = {name: kind for kind, names in names_by_kind.items() for name in names.split()}
    layout = {"names": [*fields], "formats": [*fields.values()], "itemsize": size}
    return np.dtype((np.record, layout), align=True)


MAP_ENTRY = record_type("node link delay loss previous", np.int32)
"""As `HOP` in the packet format. `link` is the one by which the packet first came to `node`."""
