from concurrent.futures import ThreadPoolExecutor
from time import sleep

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from neuroswitch.api.check import passing_trace
from neuroswitch.fpga.cache import cached_file
from neuroswitch.fpga.trace import to_column, to_integers
from neuroswitch.sim import cxxrtl, cxxrtl_pieces
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.stimulus import StimulusError
from tests.simulators import amaranth_trace, as_lists
from tests.toy import Accumulator, ToyParameters
from tests.toy.awkward import Awkward, awkward_stimulus
from tests.toy.bench import compare, traffic

WIDE = ToyParameters(data_bits=70)


def test_matches_amaranth_across_calls():
    stimulus = awkward_stimulus(np.random.default_rng(1), 600)
    rtl = CompiledRtl(Awkward())
    parts = [
        rtl.run({name: column[start:stop] for name, column in stimulus.items()})
        for start, stop in [(0, 150), (150, 150), (150, 600)]
    ]
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    assert as_lists(joined) == as_lists(amaranth_trace(Awkward(), stimulus))


def test_matches_amaranth_with_a_piece_for_each_cell(monkeypatch):
    # The flag gives this build a place of its own in the cache.
    monkeypatch.setattr(cxxrtl, "_FLAGS", [*cxxrtl._FLAGS, "-DSMALLEST_PIECES"])
    monkeypatch.setattr(cxxrtl_pieces, "_PIECE_CHARACTERS", 0)
    stimulus = awkward_stimulus(np.random.default_rng(1), 600)
    trace = CompiledRtl(Awkward()).run(stimulus)
    assert as_lists(trace) == as_lists(amaranth_trace(Awkward(), stimulus))


def test_matches_the_model_with_wide_ports():
    stimulus = traffic(WIDE, np.random.default_rng(1), 5000)
    compare(WIDE, CompiledRtl(Accumulator(WIDE)).run(stimulus))


def test_reproduces_a_cocotb_run(toy):
    played = passing_trace(WIDE, 300)
    rtl = CompiledRtl(Accumulator(WIDE))
    stimulus = {name: played[name] for name in rtl.pinout.inputs}
    # A stalled row was recorded once for each cycle in which it waited.
    stalled = (played["item_valid"] & ~played["item_ready"] & ~played["rst"])[:, 0] == 1
    for name in ["item_valid", "item_value", "item_first"]:
        repeats = np.append(False, stalled[:-1])
        stimulus[name] = np.concatenate([played[name][~repeats], played[name][repeats]])
    assert as_lists(rtl.run(stimulus)) == as_lists(played)


class TwoSinks(wiring.Component):
    a: In(stream.Signature(4))
    b: In(stream.Signature(4))
    take_a: In(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.a.ready.eq(self.take_a), self.b.ready.eq(~self.take_a & self.b.valid)]
        return m


def test_each_input_stream_waits_on_its_own():
    stimulus = {
        "rst": [1, 0, 0, 0, 0, 0],
        "take_a": [0, 0, 0, 1, 1, 0],
        "a_valid": [1, 1, 1, 1, 1, 1],
        "b_valid": [1, 1, 1, 0, 1, 1],
        "a_data": range(6),
        "b_data": range(6),
    }
    trace = CompiledRtl(TwoSinks()).run({k: to_column(v, 4) for k, v in stimulus.items()})
    assert to_integers(trace["a_data"]) == [0, 1, 1, 1, 2, 3]
    assert to_integers(trace["b_data"]) == [0, 1, 2, 3, 4, 4]


def test_instances_are_independent_and_missing_inputs_are_zero():
    used, fresh = CompiledRtl(Accumulator(WIDE)), CompiledRtl(Accumulator(WIDE))
    used.run(traffic(WIDE, np.random.default_rng(1), 50))
    idle = {"rst": to_column([0, 0], 1)}
    assert used.run(idle)["total_data"].any()
    assert as_lists(fresh.run(idle))["total_data"] == as_lists(used.run(idle))["bias"] == [0, 0]


@pytest.mark.parametrize(
    ("stimulus", "message"),
    [
        ({"total_data": to_column([0, 0], 70)}, "drives total_data"),
        ({"bias": to_column([0], 70)}, r"shape \(2, 3\)"),
        ({"bias": to_column([0, 0], 8)}, r"shape \(2, 3\)"),
        ({"item_valid": np.zeros((2, 1), np.int64)}, "give uint32"),
        ({"bias": to_column([0, 2**70], 70)}, "more than 70 bits"),
    ],
)
def test_a_bad_stimulus_is_refused(stimulus, message):
    rtl = CompiledRtl(Accumulator(WIDE))
    with pytest.raises(StimulusError, match=message):
        rtl.run({"rst": to_column([1, 0], 1)} | stimulus)
    with pytest.raises(StimulusError, match="rst"):
        rtl.run({})


def test_concurrent_callers_share_one_build(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROSWITCH_CACHE", str(tmp_path))
    builds = []

    def fetch(source):
        def make(folder):
            builds.append(source)
            sleep(0.1)
            return source.encode()

        return cached_file("test", ".txt", [source], make).read_text()

    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(fetch, "abab")) == "abab"
    assert sorted(builds) == ["a", "b"]
