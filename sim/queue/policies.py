"""The table of policies: from a study's parameters to a kernel and its state."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..wta.analog import analog, new_analog
from ..wta.arbiter import POLICIES as ARBITERS
from .claims import new_contest
from .in_order import in_order, new_in_order
from .maximum import exhaustive, matching, new_matching, new_search
from .parameters import QueueParameters
from .queues import Decide, Queues
from .simple import greedy, new_manager, new_wavefront, random_manager, wavefront


class Policy(NamedTuple):
    decide: Decide
    state: Any
    owner: object = None
    """Whatever `state` points into."""


def new_policy(parameters: QueueParameters, queues: Queues) -> Policy:
    if (arbiter := parameters.arbiter) is None:
        return _baseline(parameters, queues)
    if parameters.engine == "rtl":
        from .rtl import RtlArbiter, rtl

        hardware = RtlArbiter(arbiter)
        return Policy(rtl, hardware.pins, hardware)
    model = ARBITERS[arbiter.policy]
    return Policy(model.decide, model.new_state(arbiter))


def _baseline(parameters: QueueParameters, queues: Queues) -> Policy:
    fabric, seed = parameters.switch, parameters.seed
    contest = new_contest(fabric, seed)
    makers: dict[str, Callable[[], Policy]] = {
        "analog": lambda: Policy(analog, new_analog(fabric, prompt=parameters.prompt, seed=seed)),
        "fifo": lambda: Policy(in_order, new_in_order(contest, queues, 1)),
        "window": lambda: Policy(in_order, new_in_order(contest, queues, parameters.window)),
        "output": lambda: Policy(in_order, new_in_order(contest, queues, 1, blocks=False)),
        "greedy": lambda: Policy(greedy, contest),
        "wavefront": lambda: Policy(wavefront, new_wavefront(contest)),
        "random": lambda: Policy(random_manager, new_manager(contest, fabric)),
        "matching": lambda: (
            Policy(matching, new_matching(contest))
            if parameters.fabric == "crossbar"
            else Policy(exhaustive, new_search(contest))
        ),
    }
    return makers[parameters.policy]()
