"""Formal proofs, for every reachable state of small winner-take-all cores, resets included."""

import pytest
from amaranth.hdl import Assert, Assume, Cat, Mux, Signal

from neuroswitch.hdl.pipeline import delay_flag, register
from neuroswitch.hdl.wta.wta import WinnerTakeAll
from neuroswitch.hdl.wta.wta_parameters import WtaParameters
from tests.formal import holds

ONE = WtaParameters(ports=3, priority_bits=1)
TWO_OF_FOUR = WtaParameters(ports=4, winners=2, priority_bits=1)
CHAIN = WtaParameters(sets=[[0, 1], [1, 2], [2, 3]], priority_bits=1)
MIXED = WtaParameters(sets=[([0, 1, 2], 2), [2, 3]], priority_bits=1)
CORES = pytest.mark.parametrize(
    "parameters", [ONE, TWO_OF_FOUR, CHAIN, MIXED], ids=["one", "two of four", "chain", "mixed"]
)


def answered_request(m, core):
    """The request that the answer on offer is for, if answers are taken at once."""
    m.d.comb += Assume(core.winners.ready)
    request = core.request.payload
    if not core.parameters.overlapping:
        for _ in range(core.parameters.latency(1)):
            request = register(m, request, "earlier")
        return request
    held = Signal.like(request)
    with m.If(core.request.valid & core.request.ready):
        m.d.sync += held.eq(request)
    return register(m, held, "answered")


@CORES
def test_winners_requested_break_no_constraint_and_are_maximal(parameters, tmp_path):
    """A loser is also in a full set whose winners all have at least its priority."""
    core = WinnerTakeAll(parameters)

    def properties(m):
        request, won = answered_request(m, core), core.winners.payload.mask
        excuses = [[] for _ in range(parameters.ports)]
        with m.If(core.winners.valid):
            m.d.comb += Assert(won & ~request.mask == 0)
            for members, k in parameters.constraints:
                m.d.comb += Assert(sum(won[i] for i in members) <= k)
                for i in members:
                    peers = (won[j] & (request.priority[j] >= request.priority[i]) for j in members)
                    excuses[i].append(sum(peers) == k)
            for i, excused in enumerate(excuses):
                m.d.comb += Assert(won[i] | ~request.mask[i] | Cat(excused).any())

    assert holds(core, properties, tmp_path)


def loses_at_most(parameters, bound, folder):
    core = WinnerTakeAll(parameters)

    def properties(m):
        request, won = answered_request(m, core), core.winners.payload.mask
        for i in range(parameters.ports):
            rivals = {j for members, _ in parameters.constraints if i in members for j in members}
            outranked = Cat(
                request.mask[j] & (request.priority[j] > request.priority[i]) for j in rivals
            )
            losses = Signal(range(bound + 2))
            m.d.comb += Assert(losses <= bound)
            # Turns in which it does not request, or is outranked, do not restart the count.
            with m.If(core.winners.valid):
                m.d.sync += losses.eq(Mux(won[i], 0, losses + (request.mask[i] & ~outranked.any())))

    return holds(core, properties, folder)


@CORES
def test_the_wait_among_equals_is_bounded(parameters, tmp_path):
    assert loses_at_most(parameters, parameters.most_losses, tmp_path)


def test_that_bound_is_reached(tmp_path):
    assert not loses_at_most(ONE, ONE.most_losses - 1, tmp_path)


@pytest.mark.parametrize(
    "sets", [[[0, 1]], [[0, 1], [1, 2], [2, 3]]], ids=["disjoint", "overlapping"]
)
def test_each_request_gets_one_answer_in_time_and_it_holds_still(sets, tmp_path):
    """Under any stalls. The last input is in no set, so it wins if it asks, and marks the order."""
    parameters = WtaParameters(sets=sets, ports=sets[-1][-1] + 2, priority_bits=0)
    core, longest = WinnerTakeAll(parameters), parameters.timing["longest_decision"]

    def properties(m):
        request, winners = core.request, core.winners
        before = register(m, winners.payload, "before")
        with m.If(delay_flag(m, winners.valid & ~winners.ready, 1, "stalled")):
            m.d.comb += Assert(winners.valid & (winners.payload == before))

        accepted, answered = request.valid & request.ready, winners.valid & winners.ready
        marks, waiting = Signal(parameters.room), Signal(range(parameters.room + 1))
        m.d.sync += waiting.eq(waiting + accepted - answered)
        with m.If(accepted):
            m.d.sync += marks.eq(Cat(request.payload.mask[-1], marks))
        oldest = Cat(0, marks).bit_select(waiting, 1)
        m.d.comb += Assert(~winners.valid | (waiting > 0) & (winners.payload.mask[-1] == oldest))

        silence = Signal(range(longest + 1))
        m.d.sync += silence.eq(Mux((waiting > 0) & ~winners.valid, silence + 1, 0))
        m.d.comb += Assert(silence < longest)

    assert holds(core, properties, tmp_path)
