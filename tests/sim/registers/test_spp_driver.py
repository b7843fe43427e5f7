"""The driver and the golden model's controls, against the compiled RTL."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from neuroswitch.api.table_file import load_table, save_table
from neuroswitch.fpga.trace import to_integers
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters
from neuroswitch.hdl.switch import SwitchParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.registers import BusError, RegisterError, RouterDriver, SppDriver, driver_for
from neuroswitch.sim.registers.compiled import CompiledBus
from neuroswitch.sim.spp import Learned, SppModel
from neuroswitch.sim.spp.controls import TableError
from neuroswitch.sim.spp.scoreboard import check_trace
from neuroswitch.sim.spp.stimulus import Script, random_stimulus
from neuroswitch.sim.streams import transfers

HASHED = SppParameters(ports=3, lanes=2, entries=8, key_bits=36, table="hashed", registers=True)
CAM = SppParameters(ports=3, entries=4, key_bits=20, counter_bits=5, registers=True)
BOTH = [pytest.param(HASHED, id="hashed"), pytest.param(CAM, id="cam", marks=pytest.mark.long)]


@cache
def _built(parameters):
    return CompiledRtl(SmartPacketProcessor(parameters))


class Core:
    def __init__(self, parameters):
        self.parameters, self.rtl = parameters, _built(parameters).fresh()
        self.bus = CompiledBus(self.rtl, {"link_up": 0b111})
        self.bus.reset()
        self.driver = driver_for(parameters, self.bus)

    def play(self, rewards=(), keys=()):
        """The routes of `keys`, after `rewards`."""
        script = Script(self.parameters)
        for reward in rewards:
            script.reward(*reward)
        script.settle(len(rewards))
        for key in keys:
            script.lookup(key)
        script.settle()
        trace = self.rtl.run({name: rows[1:] for name, rows in script.stimulus().items()})
        taken = transfers(trace, "route")
        return [to_integers(trace[f"route_{field}"][taken]) for field in ("port", "hit")]


def some_rewards(rng, keys, count):
    return rng.integers([keys, 3, 2**16], size=(count, 3)).tolist()


def agree(parameters, cycles):
    stimulus = random_stimulus(parameters, np.random.default_rng(1), cycles, resets=4)
    trace = _built(parameters).fresh().run(stimulus)
    assert check_trace(parameters, trace) > cycles // 2
    assert (trace["s_axil_bvalid"] & trace["s_axil_bready"]).sum() > cycles // 200


@pytest.mark.parametrize("parameters", BOTH)
def test_random_accesses_in_random_traffic_match_the_model_on_every_cycle(parameters):
    agree(parameters, 100_000)


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [
        {"ports": 5, "lanes": 2, "entries": 5, "key_bits": 9, "rule": "paper", "iterations": 2},
        {"ports": 1, "entries": 1, "key_bits": 1},
        {"ports": 2, "entries": 64, "key_bits": 8, "table": "cam"},
        {"ports": 2, "entries": 256, "key_bits": 12},
    ],
    ids=str,
)
def test_other_sizes_match_the_model(options):
    agree(SppParameters(**options, registers=True), 200_000)


@pytest.mark.parametrize("parameters", BOTH)
def test_the_driver_and_the_model_answer_alike(parameters):
    core, model, rng = Core(parameters), SppModel(parameters), np.random.default_rng(2)
    keys = 2 * parameters.entries
    for _ in range(60):
        settings = {"frozen": rng.random() < 0.2, "exploration": int(rng.integers(257))}
        settings |= {"force_down": int(rng.integers(8)), "force_up": int(rng.integers(8))}
        for name, value in settings.items():
            setattr(core.driver, name, value)
            setattr(model, name, value)
            assert getattr(core.driver, name) == getattr(model, name) == value
        assert core.driver.links_alive == 7 & ~model.force_down

        rewards, asked = some_rewards(rng, keys, 3), rng.integers(keys, size=8).tolist()
        for reward in rewards:
            model.reward(*reward)
        routes = [model.lookup(key) for key in asked]
        assert core.play(rewards, asked) == [[r.port for r in routes], [r.hit for r in routes]]

        weights = rng.choice([0, 1, 5000, 3 << 15], (2, 3)).tolist()
        entry = Learned(asked[1], int(rng.integers(2**24)), *map(tuple, weights))
        answers = [
            (each.flush(asked[0]), each.preload(entry), each.read_key(asked[2]), each.entries())
            for each in (core.driver, model)
        ]
        assert answers[0] == answers[1]


@pytest.mark.parametrize("parameters", BOTH)
def test_a_table_saved_reset_and_reloaded_routes_and_learns_as_before(parameters, tmp_path):
    rng, keys = np.random.default_rng(3), list(range(2 * parameters.entries))
    lessons, later = (some_rewards(rng, len(keys), count) for count in (200, 3))
    warm, original = Core(parameters), Core(parameters)
    for core in (warm, original):
        core.play(lessons)
    assert save_table(warm.driver, tmp_path / "table.json") == parameters.entries
    warm.bus.reset()
    assert warm.driver.entries() == []
    assert load_table(warm.driver, tmp_path / "table.json") == parameters.entries

    routes = original.play(keys=keys * 20)
    assert sum(routes[1]) == 20 * parameters.entries
    assert warm.play(keys=keys * 20) == routes
    assert warm.play(later, keys * 20) == original.play(later, keys * 20)
    assert warm.driver.entries() == original.driver.entries()


def test_a_table_learned_by_the_model_runs_in_hardware_of_another_kind(tmp_path):
    model, core = SppModel(replace(HASHED, table="cam", entries=3, registers=False)), Core(HASHED)
    for key in range(3):
        model.reward(key << 33, key, 0x4000)
    save_table(model, tmp_path / "table.json")
    load_table(core.driver, tmp_path / "table.json")
    core.driver.exploration = 0
    assert core.play(keys=[0, 1 << 33, 2 << 33]) == [[0, 1, 2], [1, 1, 1]]


@pytest.mark.parametrize("rate", [0, 32, 128, 256])
def test_exploration_takes_its_share_of_lookups(rate):
    core = Core(HASHED)
    core.driver.exploration = rate
    ports, _ = core.play([(1, 2, 0x4000)], [1] * 6000)
    assert np.mean(np.not_equal(ports, 2)) == pytest.approx(
        rate / 256 * 2 / 3, abs=0.02 * bool(rate)
    )


def test_a_flushed_slot_is_used_before_any_key_is_evicted():
    core = Core(HASHED)
    core.play([(key, 0, 100) for key in range(8)])
    assert core.driver.flush(6) and not core.driver.flush(6)
    core.play([(10, 0, 100)])
    assert {entry.key for entry in core.driver.entries()} == {0, 1, 2, 3, 4, 5, 7, 10}
    assert core.driver.counters()["evictions"] == 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (replace(HASHED, registers=False), "no registers; add --registers"),
        (replace(HASHED, entries=16), "layout reads 0x.*other parameters"),
        (SwitchParameters(registers=True), "identity reads 0x4e535050, which is not NSWI"),
    ],
)
def test_a_driver_refuses_another_core(parameters, message):
    with pytest.raises(RegisterError, match=message):
        driver_for(parameters, Core(HASHED).bus)


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda d: d.read("hit"), RegisterError, "no register 'hit'; give one of: identity"),
        (lambda d: d.write("hits", 0), RegisterError, "can only be read"),
        (lambda d: d.write("exploration", 257), RegisterError, "from 0 to 256"),
        (lambda d: d.write("exploration", 0.5), RegisterError, "is 0.5"),
        (lambda d: d.read("entry_plus", 3), RegisterError, "an index from 0 to 2, not .3."),
        (lambda d: d.read("entry_plus"), RegisterError, "an index from 0 to 2"),
        (lambda d: d.write_fields("exploration"), RegisterError, "has no fields"),
        (lambda d: RouterDriver(HASHED, d.bus), RegisterError, "use driver_for"),
        (lambda d: d.read_key(1 << 36), RegisterError, "entry_key is"),
        (lambda d: d.read_slot(8), RegisterError, "from 0 to 7"),
        (lambda d: d.preload(Learned(0, 0, (0,), (0,))), TableError, "each of the 3 ports"),
        (lambda d: d.bus.read(0xFFC), BusError, "refused a read of 0xffc"),
        (lambda d: d.bus.write(0, 1), BusError, "refused a write of 0x1 to 0x0"),
        (lambda d: d.bus.read(0x1000), BusError, "not from 0 to 0xfff"),
        (lambda d: d.bus.write(12, 1 << 32), BusError, "does not fit"),
    ],
)
def test_misuse_gets_a_message_and_leaves_the_bus_working(misuse, error, message):
    core = Core(HASHED)
    with pytest.raises(error, match=message):
        misuse(core.driver)
    assert SppDriver(HASHED, core.bus).exploration == 32


def test_a_core_that_never_answers_gives_a_time_out():
    with pytest.raises(BusError, match="no answer"):
        CompiledBus(_built(HASHED).fresh(), {"rst": 1}).read(0)


def test_the_model_checks_its_controls():
    model = SppModel(HASHED)
    with pytest.raises(NeuroswitchError, match="exploration is 257"):
        model.exploration = 257
    model.force_down = 8
    with pytest.raises(NeuroswitchError, match="force_down is 8"):
        model.lookup(0)
