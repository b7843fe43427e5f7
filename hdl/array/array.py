"""The neural array core."""

from typing import Any, ClassVar

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import latch
from ..streams import Stream, stream_of
from .formats import Op
from .parameters import ArrayParameters
from .settler import Settler
from .synapses import Synapses


class NeuralArray(wiring.Component):
    """Fully connected neurons that settle by mean-field annealing, and learn by Boltzmann's rule.

    Each command gets one answer, and the next is accepted once that is taken.

    - 0, solve: settle with `mask` as the inputs. The answer's `mask` has the neurons that are on.
    - 1, learn: settle again with the same inputs, and the clamped neurons held as in `mask`. Each
      synapse that learns then gains `value` if its two neurons are on together only now, and
      loses it if they were only after the last solve.
    - 2, clamp: `mask` has the neurons that learning holds. After reset, all.
    - 3, read: the weight from `source` to `neuron`.
    - 4, write: set that weight to `value`, and whether it `learns`. It is answered as a read.

    With n neurons, source n is a neuron's bias while its input is low, and n + 1 while it is high.
    Reset brings back the built-in weights.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {
        "command_valid": "A command is offered.",
        "command_ready": "High once the last answer is taken.",
        "command_op": "0 solve, 1 learn, 2 clamp, 3 read, 4 write.",
        "command_source": "Read and write: the neuron that the weight comes from, or a bias.",
        "command_neuron": "Read and write: the neuron that the weight leads to.",
        "command_value": "Signed, in 32nds. Write: the weight, which saturates. Learn: the step.",
        "command_learns": "Write: whether learning may change this weight.",
        "command_mask": "A bit for each neuron. Solve: inputs. Learn: targets. Clamp: who is held.",
        "answer_valid": "An answer is offered.",
        "answer_ready": "The answer is taken.",
        "answer_refused": "There is no such op, source or neuron, and nothing was done.",
        "answer_value": "The weight last read or written: signed, in 32nds.",
        "answer_learns": "Whether that weight learns.",
        "answer_mask": "The neurons that were on after the last solve or learn.",
    }

    command: Stream
    answer: Stream

    def __init__(self, parameters: ArrayParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "command": In(stream_of(parameters.command_layout)),
                "answer": Out(stream_of(parameters.answer_layout)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        size = self.parameters.neurons
        m.submodules.synapses = synapses = Synapses(self.parameters)
        m.submodules.settler = settler = Settler(self.parameters)
        command = latch(m, self.command.payload, self.command.ready, "latched")
        answer = self.answer.payload
        clamps, teaching = Signal(size, init=2**size - 1), Signal()
        m.d.comb += [
            synapses.command.eq(command),
            synapses.clamped.eq(settler.on),
            synapses.visited.eq(settler.visited),
            synapses.visited_index.eq(settler.visited_index),
            settler.start.eq(synapses.done & synapses.loads),
            settler.bias.eq(synapses.bias),
            settler.bias_valid.eq(synapses.bias_valid),
            settler.row.eq(synapses.row),
            settler.target.eq(command.mask),
            answer.value.eq(synapses.entry.value),
            answer.learns.eq(synapses.entry.learns),
            answer.mask.eq(settler.on),
        ]

        settles = (command.op == Op.SOLVE) | (command.op == Op.LEARN)
        accesses = (command.op == Op.READ) | (command.op == Op.WRITE)
        exists = (command.source < size + 2) & (command.neuron < size)
        passes = settles | accesses & exists
        decoding, solved = Signal(), Signal()
        m.d.sync += [
            decoding.eq(self.command.valid & self.command.ready),
            solved.eq(settler.done & ~teaching),
            synapses.start.eq(decoding & passes | settler.done & teaching),
        ]
        with m.If(decoding):
            m.d.sync += [
                teaching.eq(command.op == Op.LEARN),
                settler.held.eq(Mux(command.op == Op.LEARN, clamps, 0)),
                synapses.loads.eq(settles),
                synapses.learns.eq(0),
                synapses.writes.eq(command.op == Op.WRITE),
                answer.refused.eq(~passes & (command.op != Op.CLAMP)),
            ]
            with m.If(command.op == Op.SOLVE):
                m.d.sync += synapses.inputs.eq(command.mask)
            with m.If(command.op == Op.CLAMP):
                m.d.sync += clamps.eq(command.mask)
        with m.If(settler.done):
            m.d.sync += [synapses.loads.eq(0), synapses.learns.eq(teaching)]
        with m.If(solved):
            m.d.sync += synapses.free.eq(settler.on)

        finished = decoding & ~passes | settler.done & ~teaching | synapses.done & ~synapses.loads
        idle = Signal(init=1)
        m.d.comb += self.command.ready.eq(idle)
        m.d.sync += [
            self.answer.valid.eq(finished | self.answer.valid & ~self.answer.ready),
            idle.eq(self.answer.valid & self.answer.ready | idle & ~self.command.valid),
        ]
        return m
