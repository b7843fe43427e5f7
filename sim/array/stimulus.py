"""Commands for a neural array, and the stimulus that offers them."""

import numpy as np
from numpy.typing import ArrayLike

from ...fpga.trace import Trace, to_column
from ...hdl.array.formats import ONE, OP_BITS, Op
from ...hdl.array.parameters import ArrayParameters
from ..columns import narrow_column
from ..kernels import Integers
from .model import ArrayModel
from .payloads import LEARNS, MASK, NEURON, OP, SOURCE, VALUE, commands, field_of, to_payloads

_OPENING = (Op.WRITE, Op.SOLVE, Op.LEARN, Op.READ, Op.CLAMP)
"""So that even a short run meets each."""
_OP_SHARES = (0.22, 0.18, 0.07, 0.2, 0.27, 0.02, 0.02, 0.02)
_LONGEST_PAUSE = 3


def command(
    parameters: ArrayParameters,
    op: int,
    mask: ArrayLike = 0,
    *,
    place: tuple[int, int] = (0, 0),
    value: int = 0,
    learns: int = 0,
) -> Integers:
    [row] = commands(op, np.broadcast_to(mask, (1, parameters.neurons)))
    row[SOURCE], row[NEURON], row[VALUE], row[LEARNS] = *place, value, learns
    return row


def random_commands(parameters: ArrayParameters, rng: np.random.Generator, count: int) -> Integers:
    """Of every kind, with junk in the fields that they do not use. A few are refused."""
    size, layout = parameters.neurons, parameters.command_layout
    density = rng.choice([1.5 / size, 0.3, 0.6, 1], (count, 1), p=[0.3, 0.4, 0.2, 0.1])
    density[: len(_OPENING)] = min(0.5, 4 / size)
    table = commands(0, rng.random((count, size)) < density)
    table[:, OP] = rng.choice(2**OP_BITS, count, p=_OP_SHARES)
    table[: len(_OPENING), OP] = _OPENING[:count]
    for column, name, limit in (SOURCE, "source", size + 2), (NEURON, "neuron", size):
        limits = np.where(rng.random(count) < 0.9, limit, 2 ** layout[name].width)
        table[:, column] = rng.integers(limits)
    most = rng.choice(
        [2 * ONE, parameters.weight_limit * ONE, 2 ** (layout["value"].width - 1)], count
    )
    table[:, VALUE] = rng.integers(-most, most)
    table[:, LEARNS] = rng.random(count) < 0.7
    return table


def random_stimulus(
    parameters: ArrayParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    table = random_commands(parameters, rng, cycles // 10)
    stimulus = offering(parameters, rng, table, cycles)
    stimulus["rst"][rng.integers(1, cycles, resets)] = 1
    return stimulus


def scripted_stimulus(
    parameters: ArrayParameters, rng: np.random.Generator, table: Integers
) -> Trace:
    """Long enough for all these commands to be answered."""
    model = ArrayModel(parameters)
    model.exchange(table)
    return offering(
        parameters, rng, table, model.cycles + (2 * _LONGEST_PAUSE + 2) * len(table) + 2
    )


def offering(
    parameters: ArrayParameters, rng: np.random.Generator, table: Integers, cycles: int
) -> Trace:
    """A cycle of reset, then the commands, with short pauses in both streams."""
    layout = parameters.command_layout
    rows = np.cumsum(rng.integers(1, _LONGEST_PAUSE + 2, len(table)))
    table, rows = table[rows < cycles], rows[rows < cycles]
    padded = np.zeros((cycles, MASK + parameters.neurons), np.int64)
    padded[rows] = table
    payloads, ticks = to_payloads(layout, padded), np.arange(cycles)
    flags = {
        "rst": ticks == 0,
        "command_valid": np.isin(ticks, rows),
        "answer_ready": (rng.random(cycles) < 0.4) | (ticks % (_LONGEST_PAUSE + 1) == 0),
    }
    return {name: narrow_column(column) for name, column in flags.items()} | {
        f"command_{name}": to_column((field_of(payload, at) for payload in payloads), at.width)
        for name, at in layout
    }
