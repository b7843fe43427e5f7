"""The main loop. It stands apart from that of ideal routers, so that each compiles sooner."""

from ...kernels import Integers, kernel
from ..links import let_in
from ..packets import DUMB, pop
from ..source import serve_sources, take_offers
from ..state import State
from .controller import run_controllers, wait_for_controller
from .outputs import run_outputs
from .switch import enter_switch, run_switches


@kernel
def advance_contended(state: State, until: int, slots: Integers, demands: Integers) -> int:
    """As `advance`."""
    run, used = state.run[0], 0
    while run.slot < until:
        used = take_offers(state, slots, demands, used)
        if not serve_sources(state):
            return used
        arrivals = state.wheel[run.slot & len(state.wheel) - 1]
        while arrivals.length:
            index = pop(state, arrivals)
            if not let_in(state, index):
                continue
            if state.packets[index].kind == DUMB:
                enter_switch(state, index)
            else:
                wait_for_controller(state, index)
        run_controllers(state)
        run_switches(state)
        run_outputs(state)
        run.slot += 1
    return used
