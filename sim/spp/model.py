"""The golden model of the smart packet processor."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...fpga.checks import checked_bits
from ...fpga.trace import to_column, to_integers
from ...hdl.errors import NeuroswitchError
from ...hdl.spp import SppParameters
from ...hdl.spp.formats import EXPLORE_ALWAYS, REWARD_BITS
from ..kernels import Integers, runner
from .choice import NO_PORT
from .controls import Learned, Reading, TableControls
from .learning import BEST, MINUS, PLUS, SECOND, STRIDE, THRESHOLD, Q, rank_ports
from .rule import rule_of
from .table import ABSENT, apply_reward, empty_table, find, look_up, next_slot, sets_of
from .timing import schedule_rewards
from .transactions import Lookups, Outcome, Rewards, checked_batch, interleave


@dataclass(frozen=True)
class Route:
    """The answer to a lookup, as on the `route` stream."""

    port: int
    hit: bool
    none: bool


@dataclass(frozen=True)
class Entry:
    """What is known about a key, in the hardware's number formats."""

    threshold: int
    plus: tuple[int, ...]
    minus: tuple[int, ...]
    q: tuple[int, ...]
    best: int
    second: int


class SppModel(TableControls):
    """A processor just out of reset, bit for bit as the RTL.

    `reward` and `lookup` take effect at once. `replay` takes cycle-stamped transactions, and keeps
    the hardware's time. `compiled` runs the same code through Numba. `frozen`, `exploration`,
    `force_up` and `force_down` are as the registers of those names.
    """

    parameters: SppParameters

    def __init__(self, parameters: SppParameters, *, compiled: bool = False) -> None:
        self.parameters = parameters
        self._compiled = compiled
        self._rule, self._table = rule_of(parameters), empty_table(parameters)
        self.frozen = False
        self.force_up = self.force_down = 0

    @property
    def table_parameters(self) -> SppParameters:
        return self.parameters

    @property
    def exploration(self) -> int:
        return self._rule.exploration

    @exploration.setter
    def exploration(self, rate: int) -> None:
        rate = _checked("exploration", rate, EXPLORE_ALWAYS + 1)
        self._rule = self._rule._replace(exploration=rate)

    def reward(self, key: int, port: int, value: int) -> bool:
        """Learn that `port` earned `value` for `key`. Returns whether another key was evicted."""
        port = _checked("port", port, self.parameters.ports)
        value = _checked("value", value, 1 << REWARD_BITS)
        apply, limbs = runner(apply_reward, self._compiled), self._limbs(key)
        return not self.frozen and bool(apply(self._rule, self._table, limbs, port, value))

    def lookup(
        self, key: int, *, in_port: int | None = None, avoid: int = 0, link_up: int | None = None
    ) -> Route:
        """Route a packet. By default it starts here, and every link is up."""
        ports = self.parameters.ports
        port, hit = runner(look_up, self._compiled)(
            self._rule,
            self._table,
            self._limbs(key),
            ports if in_port is None else _checked("in_port", in_port, ports + 1),
            self._mask("avoid", avoid),
            self._forced(-1 if link_up is None else self._mask("link_up", link_up)),
        )
        return Route(max(int(port), 0), bool(hit), bool(port == NO_PORT))

    def entry(self, key: int) -> Entry | None:
        """What the table holds for `key`."""
        slot = self._find(key)
        return None if slot == ABSENT else self._entry_in(slot)

    def _entry_in(self, slot: int) -> Entry:
        row = self._table.entries[slot].tolist()
        plus, minus, q = (tuple(row[first::STRIDE]) for first in (PLUS, MINUS, Q))
        return Entry(row[THRESHOLD], plus, minus, q, row[BEST], row[SECOND])

    def read_key(self, key: int) -> Reading | None:
        slot = self._find(key)
        return None if slot == ABSENT else self._reading(slot)

    def read_slot(self, slot: int) -> Reading | None:
        ways = self.parameters.ways
        set_, way = divmod(_checked("slot", slot, self.parameters.entries), ways)
        # The hardware fills a set from its last way.
        slot = set_ * ways + ways - 1 - way
        return self._reading(slot) if self._table.rewarded_at[slot] > 0 else None

    def _reading(self, slot: int) -> Reading:
        table, ways, entry = self._table, self.parameters.ways, self._entry_in(slot)
        newer = table.rewarded_at[slot - slot % ways :][:ways] > table.rewarded_at[slot]
        (key,) = to_integers(table.keys[slot : slot + 1].astype(np.uint32))
        learned = Learned(key, entry.threshold, entry.plus, entry.minus)
        return Reading(learned, entry.best, entry.second, int(newer.sum()))

    def would_evict(self, key: int) -> bool:
        """Whether a reward or a preload for `key` would push another key out."""
        place = self._rule, self._table, self._limbs(key)
        return find(*place) == ABSENT and bool(self._table.rewarded_at[next_slot(*place)] > 0)

    def preload(self, entry: Learned) -> None:
        self.check_entry(entry)
        rule, table, key = self._rule, self._table, self._limbs(entry.key)
        if (slot := find(rule, table, key)) == ABSENT:
            slot = next_slot(rule, table, key)
        table.updates[0] += 1
        table.keys[slot], table.rewarded_at[slot] = key, table.updates[0]
        row = table.entries[slot]
        row[THRESHOLD], row[PLUS::STRIDE], row[MINUS::STRIDE] = entry[1:]
        rank_ports(rule, row)

    def flush(self, key: int) -> bool:
        table, slot = self._table, self._find(key)
        if slot != ABSENT:
            table.updates[0] += 1
            table.rewarded_at[slot] = -table.updates[0]
        return slot != ABSENT

    def flush_all(self) -> None:
        self._table.rewarded_at[:] = 0

    def replay(self, lookups: Lookups, rewards: Rewards) -> Outcome:
        """Run transactions, from no reward in flight. Rewards for no real port are dropped."""
        key_bits = self.parameters.key_bits
        lookups, rewards = checked_batch(lookups, key_bits), checked_batch(rewards, key_bits)
        real = (rewards.port >= 0) & (rewards.port < self.parameters.ports) & (not self.frozen)
        if not real.all():
            rewards = Rewards(*(column[real] for column in rewards))
        if self.force_up or self.force_down:
            lookups = lookups._replace(link_up=self._forced(lookups.link_up))
        outcome = Outcome.blank(lookups, rewards)
        self.schedule(rewards.cycle, rewards.key, outcome.visible)
        self.interleave(lookups, rewards, outcome)
        return outcome

    def schedule(self, accepted: Integers, keys: Integers, visible: Integers) -> None:
        """The first half of `replay`, unchecked: fill in when each reward becomes visible."""
        timing = self.parameters.timing
        runner(schedule_rewards, self._compiled)(
            self._sets(keys)[:, None] if self.parameters.hashed else keys,
            accepted,
            timing["reward_visible"],
            timing["update_interval"],
            timing["same_key_interval"],
            visible,
        )

    def interleave(self, lookups: Lookups, rewards: Rewards, outcome: Outcome) -> None:
        """The second half, unchecked: given `outcome.visible`, fill in the rest."""
        runner(interleave, self._compiled)(self._rule, self._table, lookups, rewards, outcome)

    def _find(self, key: int) -> int:
        return find(self._rule, self._table, self._limbs(key))

    def _forced(self, link_up: Any) -> Any:
        up, down = self._mask("force_up", self.force_up), self._mask("force_down", self.force_down)
        return (link_up | up) & ~down

    def _sets(self, keys: Integers) -> Integers:
        sets = np.zeros(len(keys), np.int64)
        runner(sets_of, self._compiled)(self._table, keys, sets)
        return sets

    def _limbs(self, key: int) -> Integers:
        bits = self.parameters.key_bits
        return to_column([_checked("key", key, 1 << bits)], bits)[0].astype(np.int64)

    def _mask(self, name: str, mask: int) -> int:
        mask = _checked(name, mask, 1 << self.parameters.ports)
        return mask - (mask >> 63 << 64)


def _checked(name: str, value: int, limit: int) -> int:
    return checked_bits(name, value, 0, limit - 1, NeuroswitchError)
