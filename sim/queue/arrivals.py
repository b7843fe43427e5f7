"""When cells come. The policy has no part in it, so one seed gives all policies the same cells."""

from typing import NamedTuple

import numpy as np
from amaranth.utils import ceil_log2

from ..kernels import Integers, kernel, runner
from ..study.statistics import Floats
from .parameters import QueueParameters
from .patterns import flow_rates
from .queues import Arrivals, queue_number

_ONE = 1 << 32
"""A chance is a number of 32 bits, which is half of a random word."""
_IDLE = -1


class Senders(NamedTuple):
    """Inputs that send bursts of geometric length, a cell a slot. Length 1 is Bernoulli."""

    bits: int
    goes_on: int
    """The chance that a burst has another cell."""
    starts: Integers
    """By input: the chance that a burst starts, where none goes on."""
    keeps: Integers
    """Walker's alias tables, by input and output: the chance of that output, and not its alias."""
    alias: Integers
    sending_to: Integers


class RandomTraffic:
    def __init__(self, parameters: QueueParameters, *, compiled: bool = True) -> None:
        self.rates = flow_rates(parameters)
        self._parameters, self._bits = parameters, ceil_log2(parameters.ports)
        # Classes come from a stream of their own, so their share does not change the cells.
        self._cells, self._classes = np.random.default_rng(parameters.seed).spawn(2)
        self._senders = _new_senders(self.rates, parameters.burst or 1)
        self._draw = runner(_draw, compiled)

    def next(self, slots: int) -> Arrivals:
        arrivals = (self._batches if self._parameters.arrivals == "batch" else self._bursts)(slots)
        if share := self._parameters.high_share:
            high = self._classes.random(len(arrivals.cells)) < share
            arrivals.cells[high] |= queue_number(self._bits, 1, 0, 0)
        return arrivals

    def _bursts(self, slots: int) -> Arrivals:
        words = self._cells.bit_generator.random_raw((slots, len(self.rates))).view(np.int64)
        ends, cells = np.empty(slots, np.int64), np.empty(words.size, np.int64)
        self._draw(self._senders, words, ends, cells)
        return Arrivals(ends, cells[: ends[-1]])

    def _batches(self, slots: int) -> Arrivals:
        """A Poisson number of batches a slot, each of geometric size and for one output."""
        total, size = self.rates.sum(), self._parameters.burst or 1
        batches = self._cells.poisson(total / size, slots).cumsum()
        flows = self._cells.choice(self.rates.size, batches[-1], p=self.rates.ravel() / total)
        sizes = self._cells.geometric(1 / size, batches[-1])
        queues = queue_number(self._bits, 0, *np.divmod(flows, len(self.rates)))
        return Arrivals(np.append(0, sizes.cumsum())[batches], np.repeat(queues, sizes))


class TraceTraffic:
    def __init__(self, parameters: QueueParameters, slots: int) -> None:
        rows = parameters.trace_rows
        self._slots, sources, targets, high = rows[np.argsort(rows[:, 0], kind="stable")].T
        self._cells = queue_number(ceil_log2(parameters.ports), high, sources, targets)
        self._now = 0
        self.rates = np.zeros((parameters.ports, parameters.ports))
        played = self._slots < slots
        np.add.at(self.rates, (sources[played], targets[played]), 1 / slots)

    def next(self, slots: int) -> Arrivals:
        edges = np.searchsorted(self._slots, np.arange(self._now, self._now + slots + 1))
        self._now += slots
        return Arrivals(edges[1:] - edges[0], self._cells[edges[0] : edges[-1]])


def _new_senders(rates: Floats, burst: float) -> Senders:
    loads = np.minimum(rates.sum(axis=1), 1)
    starts = loads / (loads + burst * (1 - loads))
    keeps, alias = zip(*map(_alias_table, rates), strict=True)
    return Senders(
        ceil_log2(len(rates)),
        round(_ONE * (1 - 1 / burst)),
        np.rint(_ONE * starts).astype(np.int64),
        np.rint(_ONE * np.array(keeps)).astype(np.int64),
        np.array(alias),
        np.full(len(rates), _IDLE),
    )


def _alias_table(weights: Floats) -> tuple[list[float], list[int]]:
    keeps = (weights * len(weights) / (weights.sum() or 1)).tolist()
    alias = [int(weights.argmax())] * len(weights)
    short = [target for target, keep in enumerate(keeps) if keep < 1]
    spare = [target for target, keep in enumerate(keeps) if keep >= 1]
    while short and spare:
        taker, giver = short.pop(), spare.pop()
        alias[taker] = giver
        keeps[giver] -= 1 - keeps[taker]
        (short if keeps[giver] < 1 else spare).append(giver)
    return keeps, alias


@kernel
def _draw(senders: Senders, words: Integers, ends: Integers, cells: Integers) -> None:
    count, ports, goes_on = 0, words.shape[1], senders.goes_on
    for slot in range(len(ends)):
        for source in range(ports):
            word = words[slot, source]
            event, pick = word >> 32 & _ONE - 1, (word & _ONE - 1) * ports
            target = pick >> 32
            other = senders.alias[source, target]
            target = target if pick & _ONE - 1 < senders.keeps[source, target] else other
            sends = event < senders.starts[source]
            if goes_on:
                if senders.sending_to[source] != _IDLE:
                    # Scaled, what is left of the event's chance decides on a new burst.
                    sends = (event - goes_on) / (_ONE - goes_on) * _ONE < senders.starts[source]
                    target = senders.sending_to[source] if event < goes_on else target
                senders.sending_to[source] = target if sends else _IDLE
            cells[count] = queue_number(senders.bits, 0, source, target)
            count += sends
        ends[slot] = count
