"""Replays what a source router's processor was asked through the golden model."""

from collections.abc import Mapping

import numpy as np

from ....hdl.router import RouterParameters
from ...spp.choice import NO_PORT
from ...spp.model import Lookups, Rewards, SppModel
from .tap import Replay, Tap


def replay_processor(
    router: RouterParameters, tap: Tap, counts: Mapping[str, int], now: int, compiled: bool
) -> Replay:
    """Every route must be the model's, on the documented cycle, and so must two counters."""
    (asked_at, asked), (answered_at, answered), (learned_at, learned) = (
        tap.transfers(name) for name in ("lookup", "route", "reward")
    )
    lookups = Lookups(
        asked_at,
        asked["lookup_key"],
        *(asked[name][:, 0] for name in ("lookup_in_port", "lookup_avoid", "link_up")),
    )
    rewards = Rewards(
        learned_at,
        learned["reward_key"],
        *(learned[name][:, 0] for name in ("reward_port", "reward_value")),
    )
    outcome = SppModel(router.spp, compiled=compiled).replay(lookups, rewards)

    due = asked_at + router.spp.timing["lookup_latency"]
    done, visible = due < now, outcome.visible < now
    comparisons = {
        "route_valid": (answered_at, due[done]),
        "route_port": (answered["route_port"][:, 0], np.maximum(outcome.port, 0)[done]),
        "route_hit": (answered["route_hit"][:, 0], outcome.hit[done]),
        "route_none": (answered["route_none"][:, 0], (outcome.port == NO_PORT)[done]),
        "updates": (counts["updates"], visible.sum()),
        "evictions": (counts["evictions"], outcome.evicted[visible].sum()),
    }
    return Replay(len(asked), len(learned), comparisons)
