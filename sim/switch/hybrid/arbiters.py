"""One arbiter for each Banyan, as the golden kernel or as compiled RTL.

Each is called as the arbiter's kernel is, but with the Banyan's number after the state.
"""

from typing import NamedTuple

import numpy as np

from ....hdl.wta.arbiter_parameters import ArbiterParameters
from ...kernels import Integers, kernel
from ...queue.rtl import Pins, RtlArbiter, rtl
from ...wta.flipping import Flipping, flip, new_flipping


def new_models(arbiter: ArbiterParameters, banyans: int) -> Flipping:
    """Each array has a row for each Banyan, since a kernel cannot index a list of states."""
    return Flipping._make(
        np.stack([part] * banyans) if isinstance(part, np.ndarray) else part
        for part in new_flipping(arbiter)
    )


@kernel
def flip_one(
    every: Flipping, banyan: int, level: Integers, backlog: Integers, port: Integers, low: Integers
) -> None:
    state = Flipping(
        every.stages,
        every.sweeps,
        every.classes,
        every.rank_shift,
        every.gains[banyan],
        every.input_at[banyan],
        every.output_at[banyan],
        every.crossed[banyan],
        every.served[banyan],
        every.idle[banyan],
        every.aided[banyan],
        every.counts[banyan],
        every.leads_to[banyan],
        every.carries[banyan],
        every.ranks[banyan],
    )
    flip(state, level, backlog, port, low)


class SharedPins(NamedTuple):
    """The arbiters run one after another, so one set of stimulus and trace serves them all."""

    pins: Pins
    simulations: Integers


def share_pins(arbiters: list[RtlArbiter]) -> SharedPins:
    return SharedPins(arbiters[0].pins, np.array([each.pins.arguments[0] for each in arbiters]))


@kernel
def rtl_one(
    every: SharedPins,
    banyan: int,
    level: Integers,
    backlog: Integers,
    port: Integers,
    low: Integers,
) -> None:
    pins = every.pins
    _, cycles, stimulus_at, trace_at = pins.arguments
    own = Pins(
        pins.run,
        (every.simulations[banyan], cycles, stimulus_at, trace_at),
        pins.backlog_bits,
        pins.port_bits,
        pins.request_level,
        pins.request_backlog,
        pins.grant_valid,
        pins.grant_send,
        pins.grant_port,
        pins.grant_low,
    )
    rtl(own, level, backlog, port, low)
