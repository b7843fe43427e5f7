"""Long runs of the compiled RTL, against the golden model and through the driver."""

import numpy as np
import pytest

from neuroswitch.hdl.balancer import Balancer, BalancerParameters
from neuroswitch.hdl.balancer.formats import STAMP_BITS
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.sim.balancer import BalancerModel, Split
from neuroswitch.sim.balancer.run import taken
from neuroswitch.sim.balancer.scoreboard import check_trace
from neuroswitch.sim.balancer.stimulus import Script, random_stimulus
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.registers import BalancerDriver, driver_for
from neuroswitch.sim.registers.compiled import CompiledBus

pytestmark = pytest.mark.long

SMALL = BalancerParameters(ports=3, destinations=2, flowlets=16, gap_cycles=40, registers=True)


@pytest.mark.parametrize(
    "parameters",
    [
        pytest.param(SMALL, id="small"),
        pytest.param(BalancerParameters(), id="default"),
        pytest.param(BalancerParameters(destinations=256, flowlets=0), id="hash"),
        pytest.param(BalancerParameters(ports=8, flowlets=0, registers=True), id="8-ports"),
        pytest.param(BalancerParameters(ports=16, flowlets=512, gap_cycles=200), id="16-ports"),
        pytest.param(BalancerParameters(ports=64, flowlets=256, gap_cycles=64), id="64-ports"),
    ],
)
def test_a_long_random_run_matches_the_model(parameters):
    stimulus = random_stimulus(parameters, np.random.default_rng(3), 100_000, resets=4)
    assert check_trace(parameters, CompiledRtl(Balancer(parameters)).run(stimulus)) > 30_000


def test_a_wrapped_timestamp_can_only_hold_a_stream_back():
    """One stream is active as the clock wraps. It then pauses for a whole turn, and for a gap."""
    script, turn = Script(SMALL), 1 << STAMP_BITS
    script.wait(turn - 200)
    script.link_up = 0b001
    script.lookup(0, 0)
    script.link_up, script.queue_depth = 0b111, [255, 0, 0]
    for pause in [SMALL.gap_cycles] * 10 + [turn + 20, SMALL.gap_cycles + 1]:
        script.wait(pause - 1)
        script.lookup(0, 0)
    trace = CompiledRtl(Balancer(SMALL)).run(script.stimulus())
    check_trace(SMALL, trace)
    *held, freed = taken(trace, "route", "port")
    assert held == [0] * 12 and freed != 0


def test_the_driver_has_the_controls_of_the_model():
    bus = CompiledBus(CompiledRtl(Balancer(SMALL)), levels={"link_up": 0b011})
    bus.reset()
    driver, model = driver_for(SMALL, bus), BalancerModel(SMALL)
    assert isinstance(driver, BalancerDriver)
    for each in (driver, model):
        each.load(1, Split.weighted([3, 0, 1]))
        each.force_down = 0b001
        with pytest.raises(NeuroswitchError, match="a bucket's port"):
            each.load(0, Split.weighted([1, 1, 1, 1]))
    assert [driver.split(d) for d in (0, 1)] == [model.split(d) for d in (0, 1)]
    assert (driver.frozen, driver.gap_cycles) == (model.frozen, model.gap_cycles)
    assert driver.links_alive == 0b010
