"""The hybrid switch, put together."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import select_one
from ...counters import count_many
from ...pipeline import register
from ...streams import stream_of
from .banyan import Banyan
from .intake import Intake
from .parameters import FETCH_LATENCY, HybridParameters
from .shared_memory import SharedMemory

_NOTES = {
    "s": {
        "tvalid": "A cell is offered.",
        "tready": "High once a slot, unless the last cell awaits room; always high when dropping.",
        "tdata": "The whole cell.",
        "tdest": "Its output.",
    },
    "m": {
        "tvalid": "A cell is offered.",
        "tready": "The cell is taken.",
        "tdata": "The whole cell.",
        "tid": "Its input.",
        "tdest": "This output's number.",
    },
}
_COUNTERS = {
    "misaddressed_frames": "Cells dropped because their tdest is no output.",
    "refused_frames": "Cells dropped for want of room, or as an input's second in one slot. "
    "That happens only when dropping.",
}


class Hybrid(wiring.Component):
    """A cell switch of two stages: shared memories, and Banyans that each have an arbiter.

    Each port carries one cell a slot, and a cell is one beat. Cells leave in order for each input
    and output. A stalled output holds up only the inputs whose next cell is for it, while the
    memories have room.
    """

    misaddressed_frames: Signal
    refused_frames: Signal

    def __init__(self, parameters: HybridParameters) -> None:
        self.parameters = parameters
        members: dict[str, wiring.Member] = {}
        for side, flow, layout in [
            ("s", In, parameters.input_layout),
            ("m", Out, parameters.output_layout),
        ]:
            members |= {
                _name(side, port): flow(stream_of(layout)) for port in range(parameters.ports)
            }
        super().__init__(members | {name: Out(parameters.counter_bits) for name in _COUNTERS})

    @property
    def PORT_NOTES(self) -> dict[str, str]:
        return _COUNTERS | {
            f"{_name(side, port)}_{field}": note
            for side, notes in _NOTES.items()
            for port in range(self.parameters.ports)
            for field, note in notes.items()
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        # Bit c is high in cycle c of a slot. Reset ends just before the inputs are taken.
        cycle = Signal(parameters.slot_cycles, init=1 << parameters.intake_cycle - 1)
        m.d.sync += cycle.eq(cycle.rotate_left(1))

        banyans = [Banyan(parameters, number) for number in range(parameters.banyans)]
        for number, banyan in enumerate(banyans):
            m.submodules[f"banyan_{number}"] = banyan
            crossing = (parameters.first_read + number + 1 + FETCH_LATENCY) % len(cycle)
            m.d.comb += [banyan.ask.eq(cycle[0]), banyan.cross.eq(cycle[crossing])]
            for port, output in enumerate(banyan.outputs):
                wiring.connect(m, output, self._inside("m", port * len(banyans) + number))

        intakes = [
            self._first_stage(m, number, cycle, banyans)
            for number in range(parameters.banyan_ports)
        ]
        count_many(m, self.misaddressed_frames, Cat(each.misaddressed for each in intakes))
        count_many(m, self.refused_frames, Cat((each.refused, each.overrun) for each in intakes))
        return m

    def _first_stage(self, m: Module, number: int, cycle: Value, banyans: list[Banyan]) -> Intake:
        """One shared-memory switch, joined to its inputs and to every Banyan."""
        parameters = self.parameters
        m.submodules[f"intake_{number}"] = intake = Intake(parameters)
        m.submodules[f"memory_{number}"] = memory = SharedMemory(parameters)
        for inlet, stream in enumerate(intake.inputs):
            wiring.connect(m, self._inside("s", number * len(banyans) + inlet), stream)

        granted = []
        for place, banyan in enumerate(banyans):
            queue = Cat(Const(place, parameters.banyan_bits), banyan.grant.port[number])
            granted.append(Cat(banyan.grant.send[number], queue))
            m.d.comb += [
                banyan.levels[number].eq(memory.levels[place :: len(banyans)]),
                banyan.backlogs[number].eq(memory.backlogs[place]),
                banyan.cells[number].eq(memory.fetched),
            ]
        turn = cycle[parameters.first_read :][: len(banyans)]
        read = register(m, select_one(turn, granted), f"read_{number}", reset=True)
        m.d.comb += [
            intake.prepare.eq(cycle[parameters.intake_cycle - 1]),
            intake.length.eq(memory.length),
            intake.freed.eq(memory.freed),
            memory.probed.eq(intake.probed),
            memory.store.eq(intake.store),
            memory.stored.eq(intake.cell),
            memory.fetch.eq(read[0]),
            memory.queue.eq(Mux(read[0], read[1:], intake.queue)),
        ]
        return intake

    def _inside(self, side: str, port: int) -> Any:
        return wiring.flipped(getattr(self, _name(side, port)))


def _name(side: str, port: int) -> str:
    return f"{side}{port:02}_axis"
