"""The bench on the real RTL, and on RTL with a planted fault."""

import numpy as np
import pytest

from neuroswitch.api import check
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.array import ArrayParameters, NeuralArray
from neuroswitch.sim.array.scoreboard import check_trace
from neuroswitch.sim.array.stimulus import random_stimulus
from neuroswitch.sim.compiled import CompiledRtl
from tests.faults import assert_bench_fails
from tests.marks import slow
from tests.simulators import assert_lint_free

PERFECT = ArrayParameters(rows=3, cols=2, anneal_steps=6)
FLAWED = ArrayParameters(
    rows=2, cols=2, anneal_steps=4, weight_error=6, gain_error=40, output_noise=3, error_seed=9
)
WIDE = ArrayParameters(rows=7, weight_bits=8, weight_error=100, output_noise=16, anneal_steps=2)
NARROW = ArrayParameters(rows=3, cols=3, weight_bits=4, gain_error=50, anneal_steps=128)
IN_PIECES = ArrayParameters(rows=31, anneal_steps=2)
"""Its weights take three block RAMs, and the two rows of biases lie in different ones."""
BUILT_IN = ArrayParameters(rows=2, weights=[[3.5, -15], [0, -0.25], [-63, 2], [63, 5.03125]])


@pytest.mark.parametrize(
    "parameters",
    [
        PERFECT,
        FLAWED,
        slow(BUILT_IN),
        slow(ArrayParameters(rows=1)),
        slow(WIDE),
        slow(NARROW),
        slow(IN_PIECES),
        slow(ArrayParameters(rows=8, cols=8, weight_error=4)),
    ],
    ids=["perfect", "flawed", "built in", "least", "wide", "narrow", "in pieces", "largest"],
)
def test_the_bench_passes(parameters):
    result = check(parameters)
    assert (result.passed, result.failed) == (9, 0), result


@pytest.mark.parametrize(
    "parameters",
    [PERFECT, FLAWED, slow(ArrayParameters(rows=1))],
    ids=["perfect", "flawed", "least"],
)
def test_the_verilog_is_lint_free(parameters, tmp_path):
    assert_lint_free(tmp_path, export_verilog(NeuralArray(parameters), "linted"))


@pytest.mark.long
@pytest.mark.parametrize("parameters", [PERFECT, FLAWED, WIDE], ids=["perfect", "flawed", "wide"])
def test_a_long_run_matches_the_model(parameters):
    stimulus = random_stimulus(parameters, np.random.default_rng(4), 400_000, resets=100)
    trace = CompiledRtl(NeuralArray(parameters)).run(stimulus)
    assert check_trace(parameters, trace, compiled=True) > 1000


@pytest.mark.parametrize(
    ("parameters", "module", "old", "new"),
    [
        (PERFECT, "synapses", "Mux(old.learns, old.step, 0)", "old.step"),
        slow(PERFECT, "synapses", "Mux(value > limit, limit,", "Mux(0, limit,"),
        slow(PERFECT, "synapses", "Mux(value < -limit, -limit, value)", "value"),
        slow(PERFECT, "synapses", "old.source >= parameters", "old.source > parameters"),
        slow(PERFECT, "synapses", "up=both.clamped", "up=both.free"),
        slow(PERFECT, "synapses", "Cat(~found.high, found.high)", "Cat(1, found.high)"),
        slow(PERFECT, "synapses", "self.free | self.clamped", "self.clamped"),
        slow(PERFECT, "synapses", "Signal(size + 2)", "Signal(size + 2, reset_less=True)"),
        # Only a row that is longer than the pipeline is still being read when its copy begins.
        slow(NARROW, "synapses", "(new.neuron == size - 1)", "(new.neuron == 0)"),
        slow(PERFECT, "synapses", "inputs.rotate_right(1)", "inputs"),
        slow(PERFECT, "synapses", "Mux(high, copied[size + 1], copied[size])", "copied[size]"),
        slow(IN_PIECES, "store", "enable & chosen[place]", "enable"),
        slow(IN_PIECES, "store", "(address), 2,", "(address), 1,"),
        slow(PERFECT, "felt", "Cat(working, source)", "Cat(0, source)"),
        slow(FLAWED, "felt", "offset_bits) + weight.offset)", "offset_bits))"),
        slow(FLAWED, "felt", "bias.offset << FRACTION_BITS", "bias.offset << 4"),
        slow(PERFECT, "scan", "source != rows - 1", "source < rows - 2"),
        slow(PERFECT, "fields", "Cat(1, field)", "Cat(0, field)"),
        slow(PERFECT, "fields", "parameters.change_bits - 1", "parameters.change_bits - 2"),
        slow(PERFECT, "parameters", "self.neurons * from_one + bias", "bias"),
        slow(PERFECT, "neuron", "~field[-1] & drive.any()", "~field[-1]"),
        slow(PERFECT, "neuron", " | drive[DRIVE_BITS:].any()", ""),
        slow(PERFECT, "neuron", "held | finishing |", "held |"),
        slow(
            FLAWED, "neuron", "gain_factors(parameters), index", "gain_factors(parameters), ~index"
        ),
        slow(FLAWED, "neuron", "(2 * most + 1)", "(2 * most)"),
        slow(PERFECT, "settler", "restless | changes | undecided", "restless | changes"),
        slow(PERFECT, "settler", "sweep >= parameters.anneal", "sweep > parameters.anneal"),
        slow(FLAWED, "settler", "!= parameters.most_sweeps", "!= parameters.most_sweeps - 1"),
        slow(PERFECT, "settler", "Mux(known, outputs", "Mux(1, outputs"),
        slow(PERFECT, "settler", "awake & ~self.held |", "awake |"),
        slow(PERFECT, "settler", "~rewind & ~interrupts", "~rewind"),
        slow(PERFECT, "settler", "m, under_way & ~rewind,", "m, under_way,"),
        slow(PERFECT, "settler", '{step}", reset=True', '{step}"'),
        slow(PERFECT, "turns", "waiting, distance,", "waiting, distance - 1,"),
        slow(PERFECT, "turns", "rewind | ~pause", "1"),
        slow(FLAWED, "array", "command.source < size + 2", "command.source <= size + 2"),
        slow(PERFECT, "array", "Op.LEARN, clamps, 0)", "Op.LEARN, -1, 0)"),
        slow(PERFECT, "array", "solved.eq(settler.done & ~teaching)", "solved.eq(settler.done)"),
        slow(PERFECT, "array", " | self.answer.valid & ~self.answer.ready", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_bench_catches_a_planted_fault(parameters, module, old, new):
    assert_bench_fails(parameters, f"neuroswitch.hdl.array.{module}", old, new)
