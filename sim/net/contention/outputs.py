"""A real router's outputs in the model. A control packet that is ready goes before any data."""

from ...kernels import kernel
from ..links import CONTROL, launch
from ..packets import pop
from ..state import FINE_BITS, State
from ..timing import CONTROL_ENTRY


@kernel
def send_control(state: State, link_index: int, until: int) -> None:
    """Those that are ready by cycle `until`, or by when the link comes free."""
    link, queue = state.links[link_index], state.queues[link_index, CONTROL]
    while queue.length and state.packets[queue.first].at <= max(until, link.free_at >> FINE_BITS):
        index = pop(state, queue)
        launch(state, index, link_index, state.packets[index].beats << FINE_BITS, CONTROL_ENTRY)


@kernel
def run_outputs(state: State) -> None:
    """Send this slot's control packets that no data has had to wait for."""
    run, still_busy = state.run[0], 0
    for place in range(run.busy_links):
        link_index = state.busy_links[place]
        send_control(state, link_index, (run.slot + 1) * state.settings[0].slot_cycles)
        state.links[link_index].busy = state.queues[link_index, CONTROL].length > 0
        state.busy_links[still_busy] = link_index
        still_busy += state.links[link_index].busy
    run.busy_links = still_busy
