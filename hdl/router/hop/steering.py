"""The lookup that all inputs share: from a data packet's head to its output."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import one_hot, select_one
from ...pipeline import delay, delay_flag, named, read_through, stage
from ...streams import Stream, stream_of
from ...wta.choosing import choose
from ...wta.round_robin import RoundRobin
from ..parameters import RouterParameters
from ..periods import every
from .schedule import DIRECTORY_LATENCY, ENTRY_TURN_BITS
from .stream_hash import StreamHash, folded

_LOCAL_HASH_BITS = 8


class Steering(wiring.Component):
    """Serves the inputs' `requests` in round robin, one a clock, as the kernel `next_port` does.

    The schedule's `verdict` cycles after a request is taken, its input's bit of `answered` pulses
    with the `verdict`. A dropped packet also pulses `drops`, and if its output was `congested`,
    that output's bit of `overflow`.

    `query` and `answer` go to the directory, which is left to others in the cycle after
    `spares_directory`. `lookup` and `route` go to the balancer. The sweep fills the forwarding
    table by `write`. `up` has the links that may be used, and `crowded` those whose queues take no
    stray packets. `address` is this router's.
    """

    address: Signal
    up: Signal
    crowded: Signal
    congested: Signal
    requests: list[Stream]
    answered: Signal
    verdict: Any
    drops: Any
    overflow: Signal
    spares_directory: Signal
    query: Any
    answer: Any
    lookup: Stream
    route: Stream
    write: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats, ports = parameters, parameters.formats, parameters.switch_ports
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "up": In(parameters.ports),
                "crowded": In(parameters.ports),
                "congested": In(ports),
                "requests": In(stream_of(formats.request)).array(ports),
                "answered": Out(ports),
                "verdict": Out(formats.verdict),
                "drops": Out(parameters.drop_layout),
                "overflow": Out(ports),
                "spares_directory": Out(1),
                "query": Out(formats.query),
                "answer": In(formats.answer),
                "lookup": Out(stream_of(parameters.balancer.formats.lookup)),
                "route": In(stream_of(parameters.balancer.formats.route)),
                "write": In(formats.forwarding_write),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, schedule = self.parameters.formats, self.parameters.schedule
        grant, request = self._take_request(m)
        m.submodules.hash = hash_ = StreamHash(self.parameters)
        m.d.comb += [
            self.query.valid.eq(grant.any()),
            self.query.address.eq(request.destination),
            hash_.source.eq(request.source),
            hash_.stream.eq(request.stream),
            hash_.router.eq(self.address),
            self.answered.eq(delay_flag(m, grant, schedule.verdict, "grant")),
        ]

        answer, valid = self.answer, delay_flag(m, grant.any(), DIRECTORY_LATENCY, "valid")
        m.d.comb += [
            self.lookup.valid.eq(valid & answer.found),
            self.lookup.payload.destination.eq(answer.slot),
            self.lookup.payload.stream.eq(hash_.mixed),
            self.route.ready.eq(1),
        ]

        def at(cycle: int, field: str) -> Value:
            """Return a field of the request that the directory answered so many cycles ago."""
            cycles = DIRECTORY_LATENCY + cycle
            return delay_flag(m, request[field], cycles, field)

        # The forwarding word is read just in time to prepare for the balancer's route.
        early, write = schedule.balance - 2, self.write
        slot = delay(m, answer.slot, early - 3, "slot")
        stored = read_through(m, slot, write.slot, write.word, write.enable, "forwarding")
        found = delay_flag(m, answer.found, early - 1, "found")
        word = stage(m, "read", word=formats.forwarding(Mux(found, stored, 0))).word
        options = self._prepare(m, word, at(early, "no_detours"), at(early + 1, "no_straying"))

        proposed = self.route.payload.port
        follows = self.route.valid & (one_hot(proposed, len(self.up)) & options.usable).any()
        own = delay_flag(m, answer.own, schedule.balance, "own")
        local = self._local_port(m, request)
        chosen = stage(
            m,
            "chosen",
            port=Mux(own, local, Mux(follows, proposed, options.fallback)),
            routed=own | follows | options.falls_back,
            expired=~own & at(schedule.balance, "expired"),
            may_wait=at(schedule.balance, "may_wait"),
            feasible=options.feasible,
        )
        self._judge(m, delay_flag(m, valid, schedule.balance + 1, "judging"), chosen)
        return m

    def _take_request(self, m: Module) -> tuple[Value, Any]:
        """Return the input that is served in this cycle, one-hot, and its request."""
        m.submodules.arbiter = arbiter = RoundRobin(len(self.requests))
        asking = Cat(request.valid for request in self.requests)
        entries_turn = every(m, 2**ENTRY_TURN_BITS, "entries_turn")
        m.d.comb += [
            arbiter.requests.eq(asking),
            arbiter.enable.eq(~entries_turn),
            Cat(request.ready for request in self.requests).eq(arbiter.grant),
            self.spares_directory.eq(entries_turn | ~(asking & ~arbiter.grant).any()),
        ]
        chosen = select_one(arbiter.grant, [each.payload.as_value() for each in self.requests])
        return arbiter.grant, self.parameters.formats.request(named(m, chosen, "request"))

    def _prepare(self, m: Module, word: Any, no_detours: Value, no_straying: Value) -> Any:
        """Return, two cycles later, the links that the balancer may pick, and the fallback."""
        usable = word.allowed & Mux(no_detours, word.feasible, -1)[: len(self.up)] & self.up
        base = one_hot(word.base_port, len(self.up)) & self.up
        # The base link is down if it has only just fallen, or if it was the last route.
        others = Mux(usable.any(), usable, self.up)
        now = stage(
            m,
            "options",
            usable=Mux(word.open & word.balanced, usable, 0),
            candidates=Mux(word.open, Mux(base.any(), base, others), 0),
            feasible=word.feasible,
        )
        may_take = now.feasible | Mux(no_straying, 0, ~self.crowded)
        fallback = choose(m, now.candidates, "fallback", payloads=list(may_take))
        return stage(
            m,
            "prepared",
            usable=now.usable,
            fallback=fallback.number,
            falls_back=fallback.found & fallback.payload,
            feasible=now.feasible,
        )

    def _local_port(self, m: Module, request: Any) -> Value:
        """Return the switch's output that delivers a stream, when the balancer's route is due."""
        parameters = self.parameters
        now = stage(m, "delivering", source=request.source, stream=request.stream)
        mixed = folded(now.source) ^ now.stream
        share = (mixed[:_LOCAL_HASH_BITS] ^ mixed[_LOCAL_HASH_BITS:])[::-1]
        share = delay(m, share, 1, "local_share")
        local = delay(m, (share * parameters.local_ports)[_LOCAL_HASH_BITS:], 1, "local")
        port = (local + parameters.ports)[: len(self.verdict.port)]
        return delay(m, port, DIRECTORY_LATENCY + parameters.schedule.balance - 3, "local_port")

    def _judge(self, m: Module, valid: Value, chosen: Any) -> None:
        output = named(m, one_hot(chosen.port, len(self.congested)), "output")
        routed, unrouted = chosen.routed & ~chosen.expired, ~chosen.routed & ~chosen.expired
        overflow = Mux(valid & routed, output & self.congested, 0)
        m.d.sync += [
            self.verdict.port.eq(chosen.port),
            self.verdict.detour.eq((output[: len(self.up)] & ~chosen.feasible).any()),
            self.verdict.drop.eq(~routed | (output & self.congested).any()),
            self.verdict.wait.eq(unrouted & chosen.may_wait),
            self.drops.expired.eq(valid & chosen.expired),
            self.drops.route_drops.eq(valid & unrouted & ~chosen.may_wait),
            self.drops.queue_drops.eq(overflow.any()),
            self.overflow.eq(overflow),
        ]
