"""The main loop of source routers whose switches and controllers are contended.

It stands apart from the loop of ideal routers, so that each compiles sooner.
"""

from ...kernels import kernel
from ..contention.outputs import run_outputs
from ..contention.switch import enter_switch, run_switches
from ..links import follow_route, let_in
from ..packets import DUMB, pop
from ..state import Offers, State
from .controller import run_controllers, wait_for_controller
from .local_queues import serve_sources, take_offers


@kernel
def advance_contended(state: State, until: int, offers: Offers) -> int:
    """As `advance`."""
    run, used = state.run[0], 0
    while run.slot < until:
        used = take_offers(state, offers, used)
        if not serve_sources(state):
            return used
        arrivals = state.wheel[run.slot & len(state.wheel) - 1]
        while arrivals.length:
            index = pop(state, arrivals)
            if not let_in(state, index):
                continue
            if state.packets[index].kind == DUMB:
                enter_switch(state, index, follow_route(state, index), 0)
            else:
                wait_for_controller(state, index)
        run_controllers(state)
        run_switches(state)
        run_outputs(state)
        run.slot += 1
    return used
