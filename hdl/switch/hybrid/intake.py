"""The way into a shared memory: its inputs take turns, and each cell is admitted or not."""

from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import one_hot
from ...pipeline import delay, delay_flag, latch, named, register
from ...streams import stream_of
from .parameters import HybridParameters


class Intake(wiring.Component):
    """Takes a cell from each input in the cycle after `prepare`, and offers them one a cycle.

    A cell is admitted only while its queue is shorter than the free space, so one output can take
    about half of the memory, two a third each, and so on. `length` must answer `probed` in the next
    cycle. `cell` follows `store` and `queue` by a cycle.
    """

    inputs: Any
    prepare: Signal
    probed: Signal
    length: Signal
    freed: Signal
    store: Signal
    queue: Signal
    cell: Any
    misaddressed: Signal
    refused: Signal
    overrun: Signal

    def __init__(self, parameters: HybridParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "inputs": In(stream_of(parameters.input_layout)).array(parameters.banyans),
                "prepare": In(1),
                "probed": Out(parameters.port_bits),
                "length": In(parameters.address_bits),
                "freed": In(1),
                "store": Out(1),
                "queue": Out(parameters.port_bits),
                "cell": Out(parameters.cell_layout),
                "misaddressed": Out(parameters.banyans),
                "refused": Out(1),
                "overrun": Out(parameters.banyans),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, inputs = self.parameters, len(self.inputs)
        start, held = delay_flag(m, self.prepare, 1, "start"), Signal(inputs)
        entering, cells = zip(
            *(self._catch(m, i, start, held[i]) for i in range(inputs)), strict=True
        )

        order = Signal(data.ArrayLayout(parameters.banyan_bits, inputs), init=range(inputs))
        turns, turns_left = Signal(parameters.banyan_bits * inputs), Signal(inputs)
        m.d.sync += [
            turns.eq(Mux(start, order, turns >> parameters.banyan_bits)),
            turns_left.eq(Mux(start, -1, turns_left >> 1)),
        ]
        inlet = turns[: parameters.banyan_bits]
        m.d.sync += self.probed.eq(Array(cell.tdest for cell in cells)[inlet])
        present = delay_flag(m, turns_left[0] & held.bit_select(inlet, 1), 2, "present")

        # `length` misses the three cells ahead, but `room` is exact.
        room = Signal(parameters.address_bits, init=parameters.usable_cells)
        admitted = named(m, present & (self.length < room), "admitted")
        with m.If(admitted | self.freed):  # They fall in different parts of the slot.
            m.d.sync += room.eq(room + Mux(self.freed, 1, -1))
        m.d.sync += [
            self.store.eq(admitted),
            self.queue.eq(register(m, self.probed, "probed_queue")),
            self.refused.eq(present & ~admitted & parameters.drops),
        ]

        judged = delay(m, inlet, 3, "judged")
        settled = Mux(self.store | self.refused, one_hot(judged, inputs), 0)
        m.d.sync += held.eq(held & ~settled | Cat(entering))
        tdata = Array(cell.tdata for cell in cells)[judged]
        m.d.comb += self.cell.eq(register(m, Cat(tdata, judged), "stored"))
        with m.If(self.store):
            _send_to_back(m, order, judged)
        return m

    def _catch(self, m: Module, inlet: int, start: Value, held: Value) -> tuple[Value, Any]:
        """Whether a cell enters the input's register, and that register."""
        stream = self.inputs[inlet]
        astray = stream.payload.tdest[self.parameters.port_bits :].any()
        m.d.sync += self.misaddressed[inlet].eq(stream.valid & stream.ready & astray)
        offered = stream.valid & ~astray
        valid, payload, takes = offered, stream.payload, stream.ready
        if self.parameters.drops:
            # One more register lets a cell come in any cycle of the slot.
            valid, takes = Signal(name=f"caught_{inlet}"), start
            is_free = start | ~valid
            payload = latch(m, payload, is_free, f"early_{inlet}")
            m.d.comb += stream.ready.eq(1)
            m.d.sync += [
                valid.eq(offered | ~is_free),
                self.overrun[inlet].eq(offered & ~is_free),
            ]
        else:
            m.d.sync += stream.ready.eq(self.prepare & ~held)
        return valid & takes, latch(m, payload, takes, f"cell_{inlet}")


def _send_to_back(m: Module, order: Any, inlet: Value) -> None:
    """The input served longest ago goes first. A plain rotation could beat time with an arbiter."""
    found = named(m, Cat(each == inlet for each in order), "found")
    for place, behind in enumerate([*order[1:], inlet]):
        with m.If(found[: place + 1].any()):
            m.d.sync += order[place].eq(behind)
