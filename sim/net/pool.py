"""The growth of the model's pool of packets."""

from math import prod

import numpy as np

from ...hdl.parameters import ParameterError
from ..router.records import Records
from .state import State, new_records

_FIRST_PACKETS = 1024
_MOST_POOL_BYTES = 2**30
_BY_PACKET = ("packets", "maps", "paths", "visited", "entries")


def with_more_packets(state: State) -> State:
    """The queues' limits bound the pool, but far above what most runs need."""
    old = len(state.packets)
    size = max(_FIRST_PACKETS + 2 * state.settings[0].spare_packets, old + old // 2)
    arrays = {name: getattr(state, name) for name in _BY_PACKET}
    if size * sum(a.itemsize * prod(a.shape[1:]) for a in arrays.values()) > _MOST_POOL_BYTES:
        raise ParameterError(
            f"Over {old:,} packets are in the network at once, which is more than the model holds; "
            "give a lower --load, a smaller --buffer or --hop-limit, or shorter delays."
        )
    run, following = state.run[0], np.arange(1, size + 1, dtype=np.int32)
    following[:old], following[-1], run.free_packet = state.following, run.free_packet, old
    run.free_packets += size - old
    grown = {name: _grown(rows, size) for name, rows in arrays.items()}
    return state._replace(following=following, **grown)


def _grown(rows: Records, size: int) -> Records:
    grown = new_records(rows.dtype, (size, *rows.shape[1:]))
    # As bytes, since NumPy copies records a field at a time.
    grown.view(np.uint8).reshape(-1)[: rows.nbytes] = rows.view(np.uint8).reshape(-1)
    return grown
