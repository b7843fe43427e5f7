"""The AXI4-Stream switch, put together."""

from typing import Any

from amaranth.hdl import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..counters import count_many
from ..registers import RegisterFile
from ..registers.bus import BUS_NOTES, bus_members
from ..streams import stream_of
from .cell_scheduler import CellScheduler
from .data_path import DataPath
from .frame_scheduler import FrameScheduler
from .input_port import InputPort
from .meters import count_frames, measure_depth
from .output_port import OutputPort
from .parameters import SwitchParameters

_INPUT_NOTES = {
    "tvalid": "A beat is offered. It may fall in mid-frame.",
    "tready": "Low while the buffer is full; always high when dropping.",
    "tdata": "Passed through.",
    "tkeep": "Passed through.",
    "tlast": "The last beat of a frame.",
    "tuser": "Passed through. With two classes, its top bit on a first beat means high priority.",
    "tid": "Passed through.",
    "tdest": "The output, read from a frame's first beat.",
}
_OUTPUT_NOTES = {
    "tvalid": "A beat is offered. Frames are never interleaved.",
    "tready": "The beat is taken.",
    "tid": "The input's number, above the input's own tid.",
    "tdest": "This output's number.",
}


class Switch(wiring.Component):
    """A store-and-forward packet switch with virtual output queues.

    Frames leave whole, and in order for each input, output and class. No queue starves. A stalled
    output or a paused sender holds up no other traffic while the buffers have room.
    """

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters, ports = parameters, range(parameters.ports)
        self.input_names = [f"s{port:02}_axis" for port in ports]
        self.output_names = [f"m{port:02}_axis" for port in ports]
        super().__init__(
            {name: In(stream_of(parameters.input_layout)) for name in self.input_names}
            | {name: Out(stream_of(parameters.output_layout)) for name in self.output_names}
            | {name: Out(parameters.counter_bits) for name in parameters.drop_notes}
            | (bus_members(parameters.register_map) if parameters.registers else {})
        )
        self.inputs = [InputPort(parameters) for _ in ports]
        self.scheduler = (CellScheduler if parameters.cells else FrameScheduler)(parameters)

    @property
    def PORT_NOTES(self) -> dict[str, str]:
        sides = [(self.input_names, {}), (self.output_names, _OUTPUT_NOTES)]
        return {
            f"{name}_{field}": note
            for names, notes in sides
            for name in names
            for field, note in (_INPUT_NOTES | notes).items()
        } | {**self.parameters.drop_notes, **BUS_NOTES}

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        m.submodules.scheduler = scheduler = self.scheduler
        m.submodules.fabric = fabric = DataPath(parameters.arbiter.switch, parameters.beat_layout)

        for port, name in enumerate(self.output_names):
            m.submodules[f"output_{port}"] = output = OutputPort(parameters, port)
            wiring.connect(m, output.frames, wiring.flipped(getattr(self, name)))
            m.d.comb += [
                Cat(output.valid, output.source, output.beat).eq(fabric.outputs[port]),
                scheduler.room[port].eq(output.room),
                scheduler.stalled[port].eq(output.stalled),
            ]

        drops = []
        for port, name in enumerate(self.input_names):
            m.submodules[f"input_{port}"] = input_ = self.inputs[port]
            wiring.connect(m, wiring.flipped(getattr(self, name)), input_.frames)
            wiring.connect(m, scheduler.inputs[port], input_.control)
            m.d.comb += fabric.inputs[port].eq(Cat(input_.valid, input_.port, input_.beat))
            # A cell is asked for only if it has room, and then keeps to its slot.
            m.d.comb += [
                input_.room.eq(-1 if parameters.cells else scheduler.room),
                input_.stalled.eq(0 if parameters.cells else scheduler.stalled),
            ]
            drops.append(input_.drops)
        clear = self._serve_registers(m) if parameters.registers else None
        for cause, name in enumerate(parameters.drop_notes):
            count_many(m, getattr(self, name), Cat(each[cause] for each in drops), clear)
        return m

    def _serve_registers(self, m: Module) -> Value:
        """Returns the pulse that clears the counters."""
        file = RegisterFile(self.parameters.register_map)
        file.serve(m, self)
        m.d.comb += [file[name].eq(getattr(self, name)) for name in self.parameters.drop_notes]
        count_frames(m, file, "frames_in", [getattr(self, name) for name in self.input_names])
        count_frames(m, file, "frames_out", [getattr(self, name) for name in self.output_names])
        measure_depth(m, file, [each.backlog for each in self.inputs])
        return file.pulse["clear_counters"]
