"""Formal proofs, for every reachable state of small arbiters, resets included."""

from itertools import combinations, product

import pytest
from amaranth.hdl import Assert, Assume, Signal

from neuroswitch.hdl.pipeline import latch
from neuroswitch.hdl.wta.arbiter import Arbiter
from neuroswitch.hdl.wta.arbiter_parameters import ArbiterParameters, Level
from tests.formal import held_while_stalled, holds


def granted(arbiter, source, target):
    grant = arbiter.grant
    return grant.valid & grant.payload.send[source] & (grant.payload.port[source] == target)


def decided_on(m, arbiter, source, target):
    """The queue's level in the request that the grant on offer answers."""
    request = arbiter.request
    return latch(m, request.payload.level[source][target], request.ready, "asked")


@pytest.mark.parametrize(
    "options",
    [
        {"ports": 4},
        {"ports": 3, "rounds": 1},
        {"ports": 2, "policy": "proposing", "rounds": 1},
        {"ports": 3, "policy": "islip"},
        pytest.param({"ports": 4, "policy": "proposing", "rounds": 1}, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_grants_were_requested_share_no_link_and_hold_still(options, tmp_path):
    parameters = ArbiterParameters(**options)
    arbiter = Arbiter(parameters)

    def properties(m):
        m.d.comb += Assume(held_while_stalled(m, arbiter.request, "request"))
        m.d.comb += Assert(held_while_stalled(m, arbiter.grant, "grant"))
        for cell in product(range(parameters.ports), repeat=2):
            m.d.comb += Assert(~granted(arbiter, *cell) | decided_on(m, arbiter, *cell).any())
        for rivals in parameters.switch.constraint_sets:
            for one, other in combinations(rivals, 2):
                m.d.comb += Assert(~(granted(arbiter, *one) & granted(arbiter, *other)))

    assert holds(arbiter, properties, tmp_path)


def waits_at_most(parameters, priority, bound, folder):
    """Whether a cell of input 1 for output 0 is sent by one of the next `bound` grants."""
    arbiter = Arbiter(parameters)

    def properties(m):
        m.d.comb += Assume(held_while_stalled(m, arbiter.request, "request"))
        m.d.comb += Assume(arbiter.grant.ready)
        level, low = decided_on(m, arbiter, 1, 0), arbiter.grant.payload.low[1]
        waiting, its_turn = {
            "high": (level == Level.URGENT, ~low),
            "low": (level.any(), low | (level != Level.URGENT)),
            "any": (level.any(), 1),
        }[priority]
        passed_over = Signal(range(bound + 1))
        with m.If(arbiter.grant.valid):
            m.d.sync += passed_over.eq(0)
            with m.If(waiting & ~(granted(arbiter, 1, 0) & its_turn)):
                m.d.sync += passed_over.eq(passed_over + 1)
        m.d.comb += Assert(passed_over < bound)

    return holds(arbiter, properties, folder)


@pytest.mark.parametrize(
    ("options", "priority"),
    [
        ({"rounds": 2, "stages_per_clock": 2}, "low"),
        ({"rounds": 2, "stages_per_clock": 2}, "high"),
        ({"fabric": "crossbar", "rounds": 1}, "low"),
        ({"fabric": "crossbar", "rounds": 1}, "high"),
        ({"policy": "proposing", "rounds": 1}, "low"),
        ({"policy": "proposing", "rounds": 1}, "high"),
        ({"policy": "islip"}, "any"),
    ],
    ids=str,
)
def test_the_waiting_bound_holds(options, priority, tmp_path, monkeypatch):
    # The guards' period only scales the bound, and the time that its proof takes.
    for module in ("arbiter_parameters", "flipping_guard", "contest"):
        monkeypatch.setattr(f"neuroswitch.hdl.wta.{module}.GUARD_PERIOD", 2)
    parameters = ArbiterParameters(ports=2, **options)
    assert waits_at_most(parameters, priority, parameters.wait_bound, tmp_path)


def test_that_proof_fails_for_too_small_a_bound(tmp_path):
    assert not waits_at_most(ArbiterParameters(ports=2, rounds=2), "low", 4, tmp_path)
