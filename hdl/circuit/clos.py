"""The Clos controller core."""

from typing import Any, ClassVar

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2

from ..arithmetic import fit, look_up, one_hot
from ..pipeline import named
from ..streams import Stream, send_results
from .answers import Kind
from .clos_parameters import ClosParameters
from .clos_rearranger import Rearranger
from .controller import COMMON_NOTES, Controller
from .desk import Desk
from .words import written_words


class Clos(Controller):
    """Controls a three-stage switch, and moves calls in progress so that none is ever blocked.

    A new call takes the lowest centre switch that is free at both ends. If there is none, let A be
    the lowest that is free at its inlet switch and B the lowest at its outlet switch. The two
    chains of calls that alternate between them are followed together, and the shorter changes over.

    Requests are served one at a time. A connect is answered 5 cycles after acceptance, or 6 + 2k if
    k calls move; all settings change in that one cycle. An illegal request is refused in 3.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = COMMON_NOTES | {
        "answer_centre": "The centre switch of the call that was made or ended. Otherwise 0.",
        "answer_moved": "How many calls were moved to make room.",
        "moved_valid": "A call will move when the answer is offered.",
        "moved_ready": "The next request waits until every report is taken. Tie it high if unused.",
        "moved_inlet": "Where that call enters.",
        "moved_outlet": "Where it leaves.",
        "moved_old_centre": "The centre switch that it gives up.",
        "moved_new_centre": "The one that it takes.",
        "settings": "The input that feeds each output of the inlet, centre and outlet switches.",
    }

    parameters: ClosParameters
    moved: Stream

    def __init__(self, parameters: ClosParameters) -> None:
        super().__init__(parameters, moved=parameters.moved_layout)
        pins, switches = parameters.edge_ports, parameters.edge_switches
        self._end = StructLayout({"pin": ceil_log2(pins), "switch": ceil_log2(switches)})

    def _control(self, m: Module) -> Desk:
        parameters, answer = self.parameters, self.answer.payload
        requests = [self.connect, self.disconnect]
        desk = Desk(m, requests, self.answer, parameters.ports, held=self.moved.valid)
        legal = desk.judge()
        asked: Any = Signal(StructLayout({"inlet": self._end, "outlet": self._end}), name="asked")
        m.d.comb += asked.eq(Cat(self._split(desk.inlet), self._split(desk.outlet)))
        paull = Rearranger(m, parameters, asked, legal[Kind.CONNECT], legal[Kind.DISCONNECT])

        with m.If(desk.idle):
            m.d.sync += [answer.centre.eq(0), answer.moved.eq(0)]
        with m.Elif(paull.placing & ~paull.displaced | paull.releasing):
            m.d.sync += [answer.centre.eq(paull.centre), answer.moved.eq(paull.moves)]
        with m.If(legal[Kind.DISCONNECT]):
            m.d.sync += desk.outlet.eq(self._joined(paull.known.outlet))
        desk.conclude(paull.placed | paull.releasing)

        planned = self._planned_settings(m, paull.call, paull.centre, paull.placing)
        with m.If(paull.placed):
            m.d.sync += self.settings.eq(planned)
        ports = self._joined(paull.call.inlet), self._joined(paull.call.outlet)
        report = Cat(*ports, paull.old_centre, paull.centre)
        send_results(m, self.moved, paull.displaced, report, max(2, parameters.most_moved))
        return desk

    def _split(self, port: Value) -> Value:
        """A port as its place on its edge switch, and that switch."""
        pins, ports = self.parameters.edge_ports, range(self.parameters.ports)
        if pins.bit_count() > 1:
            port = look_up([i // pins << ceil_log2(pins) | i % pins for i in ports], port)
        return fit(port, self._end.size)

    def _joined(self, end: Any) -> Value:
        parameters = self.parameters
        if parameters.edge_ports.bit_count() == 1:
            return fit(Value.cast(end), parameters.port_bits)
        firsts = range(0, parameters.ports, parameters.edge_ports)
        return fit(look_up(firsts, end.switch) + end.pin, parameters.port_bits)

    def _planned_settings(self, m: Module, call: Any, centre: Value, placing: Value) -> Value:
        """A second copy of the settings, which changes call by call."""
        parameters, edges = self.parameters, self.parameters.edge_switches
        centres = named(m, one_hot(centre, parameters.centres), "centres")
        pins = named(m, one_hot(call.outlet.pin, parameters.edge_ports), "pins")
        rows = named(m, Mux(placing, one_hot(call.inlet.switch, edges), 0), "rows")
        columns = named(m, Mux(placing, one_hot(call.outlet.switch, edges), 0), "columns")

        def grid(switches: Value, places: Value) -> list[Value]:
            return [switches[i] & places[k] for i in range(edges) for k in range(len(places))]

        return Cat(
            written_words(m, grid(rows, centres), call.inlet.pin, "plan_inlet"),
            written_words(m, grid(columns, centres), call.inlet.switch, "plan_centre"),
            written_words(m, grid(columns, pins)[: parameters.ports], centre, "plan_outlet"),
        )
