"""Real cores on the emulated board, through pyserial, against their golden models."""

from dataclasses import asdict

import numpy as np
import pytest

from neuroswitch.api import board_emulate, board_info, board_test, train
from neuroswitch.api.cores import CORES
from neuroswitch.fpga.host import MismatchError, connect
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.array.parameters import TrainParameters
from neuroswitch.sim.host.array import board_device
from neuroswitch.sim.host.bus import LinkBus
from neuroswitch.sim.registers import BusError, SppDriver
from neuroswitch.sim.spp import SppModel

pytestmark = pytest.mark.long

PATIENT = {"timeout": 120}
NOISY = {"drop": 0.001, "flip": 0.001}
SMALLER = {
    "switch": dict(ports=2, data_bits=8, registers=True),
    "hybrid": dict(ports=4, banyan_ports=2, data_bits=8),
    "router": dict(forwarding="source", ports=2, destinations=4, entries=4),
}


@pytest.mark.parametrize("core", CORES)
def test_each_core_is_identified_and_passes(core):
    parameters = CORES[core].parameter_class(**SMALLER.get(core, {}))
    cycles = 300 if core in SMALLER else 2000
    with board_emulate(parameters) as board:
        info = board_info(parameters, port=board.port, **PATIENT)
        assert (info.core, info.parameters) == (core, parameters.summary())
        # The second run finds the RAMs as the first left them.
        for asked in (None, parameters):
            result = board_test(asked, port=board.port, cycles=cycles, **PATIENT)
            assert result.difference is None
            assert result.cycles >= cycles


def test_lost_and_flipped_bytes_end_in_the_right_table():
    parameters, rng = SppParameters(registers=True), np.random.default_rng(5)
    keys = [int.from_bytes(rng.bytes(8)) << 4 for _ in range(20)]
    rewards = [
        {"key": keys[key], "port": port, "value": value}
        for key, port, value in rng.integers([20, 4, 2**16], size=(2000, 3))
    ]
    model = SppModel(parameters)
    evictions = sum(model.reward(**reward) for reward in rewards)

    with board_emulate(parameters, **NOISY) as board, connect(board.port, **PATIENT) as link:
        link.reset()
        link.set(link_up=0b1111)
        link.send("reward", rewards)
        link.run(1000)
        assert link.read("updates", "evictions") == {"updates": 2000, "evictions": evictions}

        driver = SppDriver(parameters, LinkBus(link))
        table = [driver.read_key(key) for key in keys]
        assert table == [model.read_key(key) for key in keys]
        assert sum(entry is not None for entry in table) == parameters.entries
        routes = link.ask("lookup", [{"key": key, "in_port": 4} for key in keys * 5], "route")
        assert routes == [asdict(model.lookup(key)) for key in keys * 5]
        with pytest.raises(BusError, match="refused a write"):
            driver.bus.write(0, 1)

    assert min(board.noise.dropped, board.noise.flipped, link.session.resent) > 20
    assert min(link.session.damaged, link.session.discarded) > 0


def test_a_training_run_over_a_noisy_line_ends_as_the_model_s():
    run = TrainParameters(rows=3, cols=2, weight_error=8, output_noise=2, cycles=400, tests=300)
    expected = train(run)
    assert expected.corrections > 10
    with board_emulate(run.chip, **NOISY) as board, connect(board.port, **PATIENT) as link:
        for _ in range(2):
            assert train(run, device=board_device(link, run.chip)) == expected
        with pytest.raises(MismatchError, match="--error-seed is 1, and you asked for 2"):
            board_device(link, TrainParameters(**asdict(run) | {"error_seed": 2}).chip)
        with pytest.raises(BusError, match="array has no registers"):
            LinkBus(link)
    assert link.session.resent > 0
