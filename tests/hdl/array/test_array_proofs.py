"""Formal proofs, for every reachable state of tiny arrays, resets included."""

from pathlib import Path
from types import ModuleType

import pytest
from amaranth.hdl import Assert, Mux, Signal

from neuroswitch.hdl.array import ArrayParameters, Op, array, synapses
from neuroswitch.hdl.array.formats import ONE
from neuroswitch.hdl.pipeline import delay, delay_flag, register
from tests.formal import held_while_stalled, holds
from tests.marks import slow

LEAST = ArrayParameters(rows=1, weight_bits=4, anneal_steps=2)
PAIR = ArrayParameters(rows=2, weight_bits=4, anneal_steps=2)


def with_fault(module, old, new):
    source = Path(module.__file__).read_text(encoding="utf-8")
    assert source.count(old) == 1
    mutant = ModuleType(module.__name__)
    mutant.__package__ = module.__package__
    exec(source.replace(old, new), vars(mutant))
    return mutant


def keeps_the_stream_rules(module, folder):
    """No answer comes unasked or twice, it holds still, and then the next command is accepted.

    Answers that need no settling come on time, whether or not the receiver is ready.
    """
    core = module.NeuralArray(LEAST)

    def properties(m):
        command, answer, owed = core.command, core.answer, Signal()
        accepted, asked = command.valid & command.ready, command.payload
        exists = (asked.source < LEAST.neurons + 2) & (asked.neuron < LEAST.neurons)
        accesses = asked.op.matches(Op.READ, Op.WRITE) & exists
        at_once = ~asked.op.matches(Op.SOLVE, Op.LEARN) & ~accesses
        for name, kind in ("clamp", at_once), ("access", accesses):
            due = delay_flag(m, accepted & kind, LEAST.timing[name], f"{name}_due")
            m.d.comb += Assert(answer.valid | ~due)
        with m.If(accepted):
            m.d.sync += owed.eq(1)
        with m.Elif(answer.valid & answer.ready):
            m.d.sync += owed.eq(0)
        m.d.comb += [
            Assert(command.ready == ~owed),
            Assert(owed | ~answer.valid),
            Assert(held_while_stalled(m, answer, "answer")),
        ]

    return holds(core, properties, folder)


def saturates(module, folder):
    """Whatever word is read, the one written back is the nearest in range to the exact result."""

    class Watched(module.Synapses):
        def _change(self, m, asked, word):
            new, command = super()._change(m, asked, word), self.command
            step = Mux(asked.moves, Mux(asked.up, command.value, -command.value), 0)
            step = Mux(register(m, word[-1], "may_learn"), register(m, step, "step"), 0)
            stepped = register(m, word[:-1].as_signed(), "before") + step
            replaced = self.writes & register(m, asked.neuron == command.neuron, "addressed")
            exact = register(m, Mux(replaced, command.value, stepped), "exact")
            is_bias = delay(m, asked.source >= PAIR.neurons, 2, "is_bias")
            limit = Mux(is_bias, PAIR.bias_limit * ONE, PAIR.weight_limit * ONE)
            nearest = Mux(exact > limit, limit, Mux(exact < -limit, -limit, exact))
            m.d.comb += Assert(new.value == register(m, nearest, "nearest"))
            return new

    unit = Watched(PAIR)

    def properties(m):
        m.d.comb += Assert(abs(unit.entry.value) <= PAIR.bias_limit * ONE)

    return holds(unit, properties, folder)


def test_the_streams_keep_their_rules(tmp_path):
    assert keeps_the_stream_rules(array, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" | self.answer.valid & ~self.answer.ready", ""),
        slow("idle & ~self.command.valid", "idle"),
        slow("synapses.done & ~synapses.loads", "synapses.done"),
        slow("decoding & ~passes | settler.done", "settler.done"),
        slow("| synapses.done & ~synapses.loads", "| synapses.done & synapses.learns"),
    ],
)
def test_a_planted_fault_breaks_the_stream_rules(old, new, tmp_path):
    assert not keeps_the_stream_rules(with_fault(array, old, new), tmp_path)


def test_weights_saturate_and_never_wrap(tmp_path):
    assert saturates(synapses, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("old.step, 0))", "old.step, 0))[: len(command.value)].as_signed()"),
        slow("Mux(value > limit, limit,", "Mux(0, limit,"),
        slow("Mux(value < -limit, -limit, value)", "value"),
        slow("old.source >= parameters", "old.source > parameters"),
    ],
)
def test_a_planted_fault_breaks_saturation(old, new, tmp_path):
    assert not saturates(with_fault(synapses, old, new), tmp_path)
