"""Batches of cycle-stamped lookups and rewards, and their run through a table."""

from typing import NamedTuple, Self, TypeVar

import numpy as np

from ...fpga.trace import LIMB_BITS, limb_count
from ...hdl.errors import NeuroswitchError
from ...hdl.spp.formats import REWARD_BITS
from ..kernels import Integers, kernel
from .rule import Rule
from .table import Table, apply_reward, look_up


class Lookups(NamedTuple):
    """Lookups in the order accepted. Keys are rows of 32-bit limbs; port 63 is a mask's sign."""

    cycle: Integers
    key: Integers
    in_port: Integers
    avoid: Integers
    link_up: Integers


class Rewards(NamedTuple):
    """Rewards in the order accepted. Keys are rows of 32-bit limbs."""

    cycle: Integers
    key: Integers
    port: Integers
    value: Integers


class Outcome(NamedTuple):
    """What came of each lookup, and of each reward that named a real port."""

    port: Integers
    """-1 if no link was up."""
    hit: Integers
    visible: Integers
    """The first cycle in which a lookup sees the reward."""
    evicted: Integers

    @classmethod
    def blank(cls, lookups: Lookups, rewards: Rewards) -> Self:
        batches = (lookups, lookups, rewards, rewards)
        return cls(*(np.zeros(len(batch.cycle), np.int64) for batch in batches))


Batch = TypeVar("Batch", Lookups, Rewards)


def checked_batch(batch: Batch, key_bits: int) -> Batch:
    """With int64 columns. Compiled code checks no bounds, and a cast would cut off fractions."""
    kind, count, limbs = type(batch).__name__, len(batch.cycle), limb_count(key_bits)
    for name, column in zip(batch._fields, map(np.asarray, batch), strict=True):
        shape = (count, limbs) if name == "key" else (count,)
        if column.shape != shape:
            raise NeuroswitchError(f"{kind}.{name} has shape {column.shape}; it needs {shape}.")
        if count and column.dtype.kind not in "biu":
            raise NeuroswitchError(f"{kind}.{name} holds {column.dtype}; give whole numbers.")
    batch = type(batch)(*(np.ascontiguousarray(column, np.int64) for column in batch))
    if np.any(batch.cycle[1:] <= batch.cycle[:-1]):
        raise NeuroswitchError(f"{kind}.cycle must rise from row to row.")
    last_limb_bits = key_bits - LIMB_BITS * (limbs - 1)
    if not (_fit(batch.key, LIMB_BITS) and _fit(batch.key[:, -1], last_limb_bits)):
        raise NeuroswitchError(
            f"{kind}.key must hold keys of {key_bits} bits in limbs of {LIMB_BITS}, lowest first."
        )
    if isinstance(batch, Rewards) and not _fit(batch.value, REWARD_BITS):
        raise NeuroswitchError(f"A reward's value must be from 0 to {2**REWARD_BITS - 1}.")
    return batch


def _fit(values: Integers, bits: int) -> bool:
    return np.bitwise_or.reduce(values, axis=None) >> bits == 0


@kernel
def interleave(rule: Rule, table: Table, lookups: Lookups, rewards: Rewards, out: Outcome) -> None:
    """Given `out.visible`, fill in the rest of `out`."""
    done = 0
    for i in range(len(lookups.cycle) + 1):
        at_end = i == len(lookups.cycle)
        while done < len(rewards.cycle) and (at_end or out.visible[done] <= lookups.cycle[i]):
            port, value = int(rewards.port[done]), int(rewards.value[done])
            out.evicted[done] = apply_reward(rule, table, rewards.key[done], port, value)
            done += 1
        if not at_end:
            avoid, link_up = int(lookups.avoid[i]), int(lookups.link_up[i])
            out.port[i], out.hit[i] = look_up(
                rule, table, lookups.key[i], int(lookups.in_port[i]), avoid, link_up
            )
