"""Formal proofs, for every reachable state of small balancers, resets included."""

import pytest
from amaranth.hdl import Array, Assert, Assume, Mux, Signal

from neuroswitch.hdl.balancer import BalancerParameters, flowlets
from neuroswitch.hdl.balancer.learner import Learner
from neuroswitch.hdl.balancer.placement import MAX_CHARGE, Placement
from neuroswitch.hdl.balancer.schedule import FLOWLET_READ, WRITE_LEAD
from neuroswitch.hdl.balancer.selector import PortSelector
from neuroswitch.hdl.balancer.sequencer import RoundSequencer
from neuroswitch.hdl.pipeline import delay, delay_flag, register
from tests.formal import held_while_stalled, holds
from tests.marks import slow


def small(ports, **options):
    return BalancerParameters(ports=ports, destinations=2, tag_bits=1, **options)


@pytest.mark.parametrize(
    "parameters",
    [
        pytest.param(small(3, flowlets=0), id="hash-3"),
        slow(small(4, flowlets=0), id="hash-4"),
        slow(small(3, flowlets=8, gap_cycles=32, depth_bits=1), id="flowlets-3"),
    ],
)
def test_a_route_is_usable_and_up_unless_no_port_is(parameters, tmp_path):
    """This holds whatever the learner writes to the buckets, and whenever it does so."""
    selector, latency = PortSelector(parameters), parameters.schedule.lookup_latency

    def properties(m):
        write, lookup, route = selector.write, selector.lookup.payload, selector.route
        groups = Array(Signal.like(write.group, reset_less=True) for _ in range(2))
        with m.If(write.group_enable):
            m.d.sync += groups[write.destination].eq(write.group)
        seen = 1 + WRITE_LEAD
        group = groups[delay(m, lookup.destination, seen, "destination")]
        reported = group.reported & ~delay(m, write.clearing, seen, "clearing")
        allowed = delay(m, selector.link_up, seen, "up") & Mux(reported, group.usable, -1)
        allowed = delay(m, allowed[: parameters.ports], latency - seen, "expected")
        m.d.comb += Assume(route.ready)
        with m.If(route.valid):
            m.d.comb += Assert(route.payload.none == (allowed == 0))
            m.d.comb += Assert(route.payload.none | allowed.bit_select(route.payload.port, 1))

    assert holds(selector, properties, tmp_path)


def keeps_active_streams(gap_cycles, gap, promised, folder, monkeypatch):
    """Whether a stream keeps its port over any pause of up to `promised` cycles.

    The timestamps have four bits, so they wrap all the time. `gap_cycles` only sets the tick.
    """
    monkeypatch.setattr(flowlets, "STAMP_BITS", 4)
    table = flowlets.FlowletTable(small(2, flowlets=8, gap_cycles=gap_cycles))

    def properties(m):
        m.d.comb += [Assume(table.gap_cycles == gap), Assume(~(table.valid & table.clearing))]
        # The entries are all alike, so one stands for any. The lookups of the others are free.
        ours = delay_flag(m, table.valid & (table.index == 5), FLOWLET_READ + 1, "ours")
        allowed = register(m, table.allowed, "allowed")
        port, recent = Signal(), Signal(promised)
        m.d.sync += recent.eq(recent >> 1)
        with m.If(ours):
            m.d.sync += [port.eq(table.choice.port), recent.eq(Mux(table.choice.none, 0, -1))]
            with m.If(recent[0] & allowed.bit_select(port, 1)):
                m.d.comb += Assert((table.choice.port == port) & ~table.choice.new_flowlet)

    return holds(table, properties, folder)


@pytest.mark.parametrize(("gap_cycles", "gap"), [(32, 9), slow(64, 9)])
def test_a_stream_keeps_its_port_within_the_gap(gap_cycles, gap, tmp_path, monkeypatch):
    assert keeps_active_streams(gap_cycles, gap, gap, tmp_path, monkeypatch)


@pytest.mark.long
def test_that_proof_fails_for_a_longer_pause(tmp_path, monkeypatch):
    assert not keeps_active_streams(32, 9, 10, tmp_path, monkeypatch)


@pytest.mark.long
@pytest.mark.parametrize("ports", [2, 4])
def test_a_surplus_never_wraps(ports, tmp_path):
    placement = Placement(small(ports))
    shift = placement.parameters.formats.leak_shift
    most = MAX_CHARGE + 2 << 2 * shift
    assert most + (MAX_CHARGE << shift) < 2 ** len(placement.surpluses[0])

    def properties(m):
        m.d.comb += [Assert(surplus <= most) for surplus in placement.surpluses]

    assert holds(placement, properties, tmp_path)


def cycles_since(m, event, most, name):
    """A count that is 1 in the cycle after `event`, stops at `most`, and starts there."""
    count = Signal(range(most + 1), init=most, name=name)
    m.d.sync += count.eq(Mux(event, 1, Mux(count == most, most, count + 1)))
    return count


@pytest.mark.long
def test_rounds_are_spaced_and_each_one_finishes(tmp_path):
    parameters = small(8)
    sequencer, schedule = RoundSequencer(parameters), parameters.schedule
    longest = schedule.same_destination_interval

    def properties(m):
        m.d.comb += Assume(sequencer.idle | ~sequencer.take)
        since, repeats = cycles_since(m, sequencer.start, longest + 1, "since"), Signal()
        with m.If(sequencer.take):
            m.d.sync += repeats.eq(sequencer.repeats)
        with m.If(sequencer.start):
            m.d.comb += Assert(since >= Mux(repeats, longest, schedule.report_interval))
        m.d.comb += Assert(sequencer.finish == (since == schedule.finish))
        m.d.comb += Assert(sequencer.idle | sequencer.start | (since < longest))

    assert holds(sequencer, properties, tmp_path)


@pytest.mark.long
def test_a_summary_answers_one_report_and_holds_still(tmp_path):
    learner = Learner(small(2, flowlets=0))

    def properties(m):
        report, summary = learner.report, learner.summary
        owed, destination = Signal(), Signal()
        with m.If(report.valid & report.ready):
            m.d.comb += Assert(~owed)
            m.d.sync += [owed.eq(1), destination.eq(report.payload.destination)]
        with m.If(summary.valid):
            m.d.comb += Assert(owed & (summary.payload.destination == destination))
            m.d.sync += owed.eq(~summary.ready)
        m.d.comb += Assert(held_while_stalled(m, summary, "summary"))

    assert holds(learner, properties, tmp_path)
