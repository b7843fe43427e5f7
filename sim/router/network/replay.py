"""Replays what a router's processor was asked through the golden model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....fpga.trace import limb_count
from ....hdl.spp import SppParameters
from ...kernels import Integers
from ...spp.choice import NO_PORT
from ...spp.model import Lookups, Rewards, SppModel
from .payloads import NetworkFault
from .station import LOOKUP, REWARD, ROUTE


def replay(
    address: int,
    parameters: SppParameters,
    cycles: Integers,
    tap: NDArray[Any],
    counts: dict[str, int],
    now: int,
    compiled: bool,
) -> tuple[int, int]:
    """Every route must be the model's, on the documented cycle, and so must two counters."""
    asks, answers, learns = (tap["transfers"] & flag > 0 for flag in (LOOKUP, ROUTE, REWARD))
    asked, answered, learned = tap[asks], tap[answers], tap[learns]
    limbs = limb_count(parameters.key_bits)
    lookups = Lookups(
        cycles[asks],
        asked["lookup_key"][:, :limbs],
        *(asked[name] for name in ("lookup_in_port", "lookup_avoid", "link_up")),
    )
    rewards = Rewards(
        cycles[learns],
        learned["reward_key"][:, :limbs],
        *(learned[name] for name in ("reward_port", "reward_value")),
    )
    outcome = SppModel(parameters, compiled=compiled).replay(lookups, rewards)

    due = lookups.cycle + parameters.timing["lookup_latency"]
    done, visible = due < now, outcome.visible < now
    for name, seen, expected in (
        ("route_valid", cycles[answers], due[done]),
        ("route_port", answered["route_port"], np.maximum(outcome.port, 0)[done]),
        ("route_hit", answered["route_hit"], outcome.hit[done]),
        ("route_none", answered["route_none"], (outcome.port == NO_PORT)[done]),
        ("updates", counts["updates"], visible.sum()),
        ("evictions", counts["evictions"], outcome.evicted[visible].sum()),
    ):
        if not np.array_equal(seen, expected):
            raise NetworkFault(f"The {name} of router {address}'s processor is not the model's.")
    return len(asked), len(learned)
