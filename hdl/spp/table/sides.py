"""The two ports of the weight table, which a CAM and a hashed table serve alike."""

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import select_one
from ...pipeline import register
from ..parameters import SppParameters


class Directory(wiring.Component):
    """Gives each reward's key a slot, evicting the key of its set that was rewarded longest ago.

    The outputs follow `DIRECTORY_LATENCY` cycles after `start`. Two starts for one key (for one
    set, in a hashed table) must be `same_key_interval` cycles apart, and none may come while
    `clearing` is high or in the cycle after.
    """

    start: Signal
    key: Signal
    set: Signal
    slot: Signal
    fresh: Signal
    evicted: Signal
    clearing: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "start": In(1),
                "key": In(parameters.key_bits),
                "set": In(formats.set_bits),
                "slot": Out(formats.slot_bits),
                "fresh": Out(1),
                "evicted": Out(1),
                "clearing": Out(1),
            }
        )


class RouteTable(wiring.Component):
    """Answers a `key` every cycle with its two best ports, `schedule.search` cycles later.

    `commit` puts `commit_key` in `commit_slot`, with the `commit_ranking` that follows
    `schedule.ranking_lag` cycles later.
    """

    key: Signal
    hit: Signal
    ranking: data.View
    commit: Signal
    commit_slot: Signal
    commit_key: Signal
    commit_ranking: data.View

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "key": In(parameters.key_bits),
                "hit": Out(1),
                "ranking": Out(formats.ranking),
                "commit": In(1),
                "commit_slot": In(formats.slot_bits),
                "commit_key": In(parameters.key_bits),
                "commit_ranking": In(formats.ranking),
            }
        )

    def _answer(self, m: Module, found: Value, rankings: list[Value]) -> None:
        m.d.comb += [
            self.hit.eq(register(m, found.any(), "any_found")),
            self.ranking.eq(register(m, select_one(found, rankings), "found_ranking")),
        ]
