"""The hybrid's bench passes on the real RTL, and fails on RTL with a fault planted in it."""

import pytest

from neuroswitch.api import check
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.switch.hybrid import HybridParameters
from tests.faults import assert_bench_fails
from tests.marks import slow

SMALL = HybridParameters(ports=4, data_bits=16)
TIGHT = HybridParameters(ports=8, banyan_ports=2, buffer_cells=8, dest_bits=4, data_bits=16)
DROPPING = HybridParameters(ports=4, buffer_cells=8, when_full="drop", dest_bits=3, counter_bits=6)


@pytest.mark.parametrize(
    "parameters",
    [
        HybridParameters(),
        TIGHT,
        DROPPING,
        slow(HybridParameters(ports=8, data_bits=424, when_full="drop")),
        slow(HybridParameters(ports=16, banyan_ports=2)),
    ],
    ids=lambda p: f"{p.ports}-{p.banyan_ports}-{p.when_full}",
)
def test_the_bench_passes(parameters):
    result = check(parameters, cycles=800)
    assert (result.passed, result.failed) == (4, 0), result


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        # Every cell still arrives, so only the comparison with the model can tell.
        (SMALL, "shared_memory", "Mux(was_empty, Level.ONE.value,", "Mux(was_empty, 2,"),
        (DROPPING, "intake", "eq(offered & ~is_free)", "eq(0)"),
        slow(SMALL, "shared_memory", "stale=up & (self.queue == queue)", "stale=up & 0"),
        slow(TIGHT, "shared_memory", "storing & ~was_empty", "storing"),
        slow(SMALL, "shared_memory", "backlog + step", "backlog + 1"),
        slow(SMALL, "banyan", "_ON_THE_WAY = 2", "_ON_THE_WAY = 0"),
        slow(TIGHT, "intake", "(self.length < room)", "room.any()"),
        slow(TIGHT, "intake", "init=parameters.usable_cells", "init=parameters.usable_cells + 1"),
        slow(TIGHT, "intake", "self.prepare & ~held", "self.prepare"),
        slow(TIGHT, "intake", "stream.valid & ~astray", "stream.valid"),
    ],
    ids=lambda value: value if isinstance(value, str) else str(value.ports),
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.switch.hybrid.{module}", old, new)


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({"ports": 1024}, "from 4 to 64"),
        ({"ports": 12}, "give --ports 16"),
        ({"banyan_ports": 16}, "from 2 to 8"),
        ({"banyan_ports": 3}, "a power of two"),
        ({"buffer_cells": 100}, "a power of two"),
        ({"data_bits": 12}, "a multiple of 8"),
        ({"dest_bits": 3}, "4 or more"),
    ],
    ids=str,
)
def test_bad_parameters_are_refused_with_their_fix(options, fix):
    with pytest.raises(ParameterError, match=fix):
        HybridParameters(**options)
