"""The one pipeline that reads, writes and teaches the weights."""

from types import SimpleNamespace
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from ..pipeline import delay_flag, register, stage
from .felt import FeltRows, felt_bias, offset_of
from .formats import ONE, PASS_CYCLES
from .parameters import ArrayParameters
from .scan import Scan, scan
from .store import Store


class Synapses(wiring.Component):
    """Keeps each weight twice: with its fraction, and in a row as the neurons feel it.

    Both memories have a bank of built-in rows, which is never written, and a working bank. A job
    copies a whole row into the working bank and marks it. So reset only has to clear the marks.

    `start` begins a job, whose inputs hold still until `done`. With `loads` it sends out the
    biases, with `learns` it applies the learning rule, and otherwise it gives `entry`, after
    changing it if `writes`. `row` follows the one-hot `visited` by three cycles, and
    `visited_index` by two.
    """

    start: Signal
    loads: Signal
    learns: Signal
    writes: Signal
    command: Any
    inputs: Signal
    free: Signal
    clamped: Signal
    done: Signal
    entry: Any
    bias_valid: Signal
    bias: Signal
    visited: Signal
    visited_index: Signal
    row: Any

    def __init__(self, parameters: ArrayParameters) -> None:
        self.parameters = parameters
        size = parameters.neurons
        super().__init__(
            {
                **dict.fromkeys(["start", "loads", "learns", "writes"], In(1)),
                "command": In(parameters.command_layout),
                **dict.fromkeys(["inputs", "free", "clamped", "visited"], In(size)),
                "visited_index": In(parameters.command_layout["neuron"].shape),
                **dict.fromkeys(["done", "bias_valid"], Out(1)),
                "entry": Out(parameters.entry_layout),
                "bias": Out(parameters.field_shape),
                "row": Out(ArrayLayout(parameters.felt_shape, size)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        size = self.parameters.neurons
        involved = Cat(register(m, self.free | self.clamped, "involved"), 1, 1)
        row = Mux(self.loads, 0, self.command.source)
        at = scan(m, self.start, row, self.learns, involved)
        m.d.comb += self.done.eq(delay_flag(m, at.last, PASS_CYCLES - 1, "last"))
        copied = Signal(size + 2)

        store, rows = Store(m, self.parameters), FeltRows(m, self.parameters)
        found = self._find(m, at, copied)
        word = store.read(found.source, found.neuron, found.working)
        new = self._change(m, self._judge(m, found), word)
        valid = delay_flag(m, at.valid, PASS_CYCLES - 2, "valid")
        storing = valid & ~self.loads
        store.write(new.source, new.neuron, Cat(new.value, new.learns), storing)
        rows.write(new, storing & ~new.is_bias)
        with m.If(storing & (new.neuron == size - 1)):
            m.d.sync += copied.eq(copied | 1 << new.source)
        with m.If(storing & new.chosen & ~self.learns):
            m.d.sync += self.entry.eq(Cat(new.value, new.learns))

        m.d.sync += [
            self.bias_valid.eq(valid & self.loads),
            self.bias.eq(felt_bias(self.parameters, new)),
        ]
        working = register(m, (self.visited & copied[:size]).any(), "visited_working")
        m.d.comb += self.row.eq(rows.read(self.visited_index, working))
        return m

    def _find(self, m: Module, at: Scan, copied: Value) -> SimpleNamespace:
        """One stage: which word to read, and what its neuron did in each phase."""
        size = self.parameters.neurons
        # A row is scanned in order from neuron 0, so the input can be fetched a cycle ahead.
        following = self.inputs.rotate_right(1).bit_select(at.neuron, 1)
        high = register(m, Mux(at.valid, following, self.inputs[0]), "high")
        bias_copied = Mux(high, copied[size + 1], copied[size])
        return stage(
            m,
            "found",
            source=Mux(self.loads, Mux(high, size + 1, size), at.source),
            neuron=at.neuron,
            working=Mux(self.loads, bias_copied, copied.bit_select(at.source, 1)),
            high=high,
            free=self.free.bit_select(at.neuron, 1),
            clamped=self.clamped.bit_select(at.neuron, 1),
        )

    def _judge(self, m: Module, found: SimpleNamespace) -> SimpleNamespace:
        """Two stages, while the word is read: in which phases both its neurons were on."""
        biases = Cat(~found.high, found.high)
        both = _onward(
            m,
            "both",
            found,
            free=found.free & Cat(self.free, biases).bit_select(found.source, 1),
            clamped=found.clamped & Cat(self.clamped, biases).bit_select(found.source, 1),
        )
        moves = self.learns & (both.clamped ^ both.free)
        return _onward(m, "asked", both, moves=moves, up=both.clamped)

    def _change(self, m: Module, asked: SimpleNamespace, word: Value) -> SimpleNamespace:
        """Three stages: take the word, add the step or replace it, and saturate."""
        parameters, command = self.parameters, self.command
        old = _onward(
            m,
            "old",
            asked,
            value=word[:-1].as_signed(),
            learns=word[-1],
            step=Mux(asked.moves, Mux(asked.up, command.value, -command.value), 0),
            chosen=asked.neuron == command.neuron,
        )
        replaced = old.chosen & self.writes
        summed = _onward(
            m,
            "summed",
            old,
            value=Mux(replaced, command.value, old.value + Mux(old.learns, old.step, 0)),
            learns=Mux(replaced, command.learns, old.learns),
            chosen=old.chosen,
            is_bias=old.source >= parameters.neurons,
        )
        as_bias = _saturated(summed.value, parameters.bias_limit * ONE)
        as_weight = _saturated(summed.value, parameters.weight_limit * ONE)
        return _onward(
            m,
            "new",
            summed,
            value=Mux(summed.is_bias, as_bias, as_weight)[: len(command.value)].as_signed(),
            learns=summed.learns,
            chosen=summed.chosen,
            is_bias=summed.is_bias,
            offset=offset_of(m, parameters, old.source, old.neuron),
        )


def _onward(m: Module, name: str, before: SimpleNamespace, **values: Any) -> SimpleNamespace:
    """The next stage, for the same weight."""
    return stage(m, name, source=before.source, neuron=before.neuron, **values)


def _saturated(value: Value, limit: int) -> Value:
    return Mux(value > limit, limit, Mux(value < -limit, -limit, value))
