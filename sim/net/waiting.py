"""Each node's local queue, where data waits before it enters the network."""

from ..kernels import kernel
from ..router.records import Record
from .packets import count_loss
from .state import SOURCE_FULL, State


@kernel
def wait_at_source(state: State, demand_index: int, stream: int) -> None:
    """Put the demand's newest packet at the end of its node's queue, or drop it if that is full."""
    run, demand, room = state.run[0], state.demands[demand_index], state.local_queues.shape[1]
    node, now = state.nodes[demand.source], run.slot * state.settings[0].slot_cycles
    if node.waiting == room:
        count_loss(state, demand_index, SOURCE_FULL, now)
        return
    last = state.local_queues[demand.source, (node.first_waiting + node.waiting) % room]
    last.demand, last.stream, last.born, last.sequence = demand_index, stream, now, demand.offered
    if not node.waiting:
        state.busy_nodes[run.busy_nodes] = demand.source
        run.busy_nodes += 1
    node.waiting += 1


@kernel
def take_head(node: Record, room: int) -> None:
    """Remove the first packet of a node's queue. An empty queue starts again from its first place,
    which keeps it in the cache."""
    node.waiting -= 1
    node.first_waiting = node.first_waiting + 1 if node.waiting else 0
    if node.first_waiting == room:
        node.first_waiting = 0
