"""The cocotb bench of the exported load balancer.

Every test checks all outputs on all cycles against the golden model. The directed ones also state
what they expect outright, in case the model and the RTL are wrong alike.
"""

from typing import Any, cast

import cocotb

from ...fpga.trace import Trace, to_integers
from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.rules import BUCKETS, NO_ROUTE
from ..harness import Harness
from .bench_registers import (
    a_loaded_split_is_followed_and_read_back,
    each_control_has_its_effect,
    every_register_answers,
)
from .run import taken
from .scoreboard import check_trace
from .stimulus import Script, random_stimulus

__all__ = [
    "a_loaded_split_is_followed_and_read_back",
    "each_control_has_its_effect",
    "every_register_answers",
]

_CHEAP, _COSTLY = 8, 4000
_LONGEST_WAIT = 5000
"""A longer gap would take too long to wait out, so only a stream's staying put is then tested."""


class _Bench:
    def __init__(self, dut: Any) -> None:
        self.harness = Harness(dut)
        self.parameters = cast(BalancerParameters, self.harness.parameters)
        self.script = Script(self.parameters)

    async def play(self, stimulus: Trace, **options: bool) -> Trace:
        trace = await self.harness.play(stimulus, **options)
        check_trace(self.parameters, trace)
        return trace

    def random(self, cycles: int, resets: int = 0) -> Trace:
        cycles += (1 + resets) * self.parameters.schedule.startup
        return random_stimulus(self.parameters, self.harness.rng, cycles, resets=resets)

    def favouring(self, port: int, others: int = _COSTLY) -> list[int]:
        """Return costs in which only `port` is cheap."""
        return [_CHEAP if each == port else others for each in range(self.parameters.ports)]


@cocotb.test()
async def selftest(dut: Any) -> None:
    """Run random traffic without a reset. This is the trace that `gen` and `build` replay."""
    bench = _Bench(dut)
    stimulus = random_stimulus(bench.parameters, bench.harness.rng, bench.harness.cycles)
    bench.harness.keep(await bench.play(stimulus))


@cocotb.test()
async def resets_in_traffic(dut: Any) -> None:
    bench = _Bench(dut)
    await bench.play(bench.random(bench.harness.cycles, resets=2))


@cocotb.test()
async def receivers_wait_for_valid(dut: Any) -> None:
    bench = _Bench(dut)
    stimulus = bench.random(3 * bench.parameters.schedule.same_destination_interval)
    for port in ("lookup_valid", "route_ready", "report_valid", "summary_ready"):
        stimulus[port][:] = 1
    trace = await bench.play(stimulus, ready_after_valid=True)
    assert len(taken(trace, "route", "port")) >= 60
    assert taken(trace, "summary", "cost")


@cocotb.test()
async def learning_never_stalls_a_lookup(dut: Any) -> None:
    """Look up in every cycle, while reports for the same destination come as fast as they can."""
    bench = _Bench(dut)
    cycles = 3 * bench.parameters.schedule.same_destination_interval
    for stream in range(cycles):
        bench.script.cycle(lookup_valid=1, lookup_stream=stream, report_valid=int(stream < 2))
    trace = await bench.play(bench.script.stimulus())
    assert trace["lookup_ready"][-cycles:].all()
    assert len(taken(trace, "route", "port")) == cycles
    assert len(taken(trace, "summary", "cost")) == 2


@cocotb.test()
async def a_dead_port_is_left_at_once(dut: Any) -> None:
    """The streams of the dead port move from the very next lookup, and no others do."""
    bench = _Bench(dut)
    script, streams = bench.script, range(0, 2**16, 2**13 + 1)
    every_link = 2**bench.parameters.ports - 1
    for link_up in (every_link, every_link - 1, 0):
        script.link_up = link_up
        for stream in streams:
            script.lookup(1, stream)
    trace = await bench.play(script.stimulus())
    ports, none, count = taken(trace, "route", "port"), taken(trace, "route", "none"), len(streams)
    assert none == [0] * count + [int(bench.parameters.ports == 1)] * count + [1] * count
    assert 0 in ports[:count]
    for before, after in zip(ports[:count], ports[count : 2 * count], strict=True):
        assert after == before if before else after != 0 or bench.parameters.ports == 1
    assert to_integers(trace["unroutable_lookups"])[-1] == min(
        sum(none), 2**bench.parameters.counter_bits - 1
    )


@cocotb.test()
async def buckets_move_to_the_cheaper_port(dut: Any) -> None:
    bench = _Bench(dut)
    last, script = bench.parameters.ports - 1, bench.script
    script.report(0, bench.favouring(0, others=_CHEAP + 50))
    for _ in range(6):
        script.report(0, bench.favouring(last))
    script.report(0, bench.favouring(last), restart=True)
    script.report(0, [NO_ROUTE] * (last + 1))
    trace = await bench.play(script.stimulus())
    first, *learned, restarted, lost = taken(trace, "summary", "cost")
    assert (first, restarted, lost) == (_CHEAP, _CHEAP, NO_ROUTE)
    assert learned == sorted(learned, reverse=True) and learned[-1] < _COSTLY
    used = taken(trace, "summary", "used")
    assert (used[0], *used[-2:]) == (1, 1 << last, 0)


@cocotb.test()
async def a_stream_moves_only_after_the_gap(dut: Any) -> None:
    """A stream stays on a port whose queue has grown, until it pauses. A plain hash never moves."""
    bench = _Bench(dut)
    parameters, script = bench.parameters, bench.script
    gap = min(parameters.gap_cycles or BUCKETS, _LONGEST_WAIT)
    script.link_up = 1
    script.lookup(0, 0)
    script.link_up = 2**parameters.ports - 1
    script.queue_depth[0] = 2 ** (parameters.depth_bits or 0) - 1
    for pause in (*range(1, 10), gap, gap + gap // 16 + 1):
        script.wait(pause - 1)
        script.lookup(0, 0)
    trace = await bench.play(script.stimulus())
    *held, freed = taken(trace, "route", "port")
    assert set(held) == {0}
    may_move = gap == parameters.gap_cycles and parameters.ports > 1
    assert freed != 0 if may_move else freed == 0


@cocotb.test()
async def reset_forgets(dut: Any) -> None:
    """A destination that was unreachable is routed again, and its next report is its first."""
    bench = _Bench(dut)
    last, script = bench.parameters.ports - 1, bench.script
    # This one is cleared last, so its lookup comes while the RAM still has the old entry.
    destination = bench.parameters.destinations - 1
    script.report(destination, bench.favouring(0))
    script.report(destination, [NO_ROUTE] * (last + 1))
    script.lookup(destination, 0)
    script.wait(bench.parameters.schedule.lookup_latency)
    script.cycle(rst=1)
    script.lookup(destination, 0)
    script.wait(bench.parameters.schedule.startup)
    script.report(destination, bench.favouring(last))
    trace = await bench.play(script.stimulus())
    assert taken(trace, "route", "none") == [1, 0]
    assert taken(trace, "summary", "used") == [1, 0, 1 << last]
