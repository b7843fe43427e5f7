"""The router's shell: its ports, and the parts that every forwarding mode shares."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..counters import count_many
from ..registers import RegisterFile
from ..registers.bus import BUS_NOTES, bus_members
from ..streams import stream_of
from ..switch import Switch
from .carrier import CarrierGuard
from .controls import forced_carrier, show_status
from .drops import DROP_NOTES, DROPS
from .link_output import LinkOutput
from .monitor import monitor_outputs
from .neighbour import Neighbour
from .parameters import RouterParameters
from .periods import every
from .registers import GOAL
from .source import SourceForwarder
from .status import status_layout

_NOTES = {
    "address": "This router's address, which must not be 0.",
    "link_up": "Bit i is high while link i has a carrier.",
    "neighbours": "Each link's neighbour. Leave 0 to learn it, and its silence, from hellos.",
    "goals": "For each class, 16 bits: a in the low 4 and b above. Leave 0 for the usual goal.",
    "s_local_axis_tdest": "The destination's address, read from a payload's first beat.",
    "s_local_axis_tuser": "The QoS class, likewise.",
    "m_local_axis_tid": "The source's address.",
    "m_local_axis_tuser": "The QoS class.",
    "links_alive": "Bit i is high while link i has a carrier and a neighbour.",
}


class Router(wiring.Component):
    """Carries payloads from its local port to other routers' by routes that it learns.

    A link's input never stalls, and whatever cannot be carried is dropped and counted. The local
    input stalls while a route is sought, and for some cycles before each payload.
    """

    address: Signal
    link_up: Signal
    neighbours: Any
    goals: Any
    links_alive: Signal
    s_local_axis: Any
    m_local_axis: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, links = parameters, parameters.ports
        link = stream_of(parameters.link_layout)
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "link_up": In(links),
                "neighbours": In(data.ArrayLayout(parameters.address_bits, links)),
                "goals": In(data.ArrayLayout(GOAL, parameters.qos_classes)),
                **{f"s{port:02}_axis": In(link) for port in range(links)},
                **{f"m{port:02}_axis": Out(link) for port in range(links)},
                "s_local_axis": In(stream_of(parameters.local_layout("tdest"))),
                "m_local_axis": Out(stream_of(parameters.local_layout("tid"))),
                "links_alive": Out(links),
                **{name: Out(parameters.counter_bits) for name in DROP_NOTES},
                **(bus_members(parameters.register_map) if parameters.registers else {}),
            }
        )
        self._file = RegisterFile(parameters.register_map) if parameters.registers else None
        self.switch = Switch(parameters.switch)
        self.forwarder = SourceForwarder(parameters, self._file)
        self._status: Any = Signal(status_layout(parameters), name="status")

    @property
    def PORT_NOTES(self) -> dict[str, str]:
        stream_notes = {
            f"{name}_{field}": f"Of {'the local port' if 'local' in name else 'a link'}."
            for name in self.signature.members
            if name.endswith("_axis")
            for field in ("tvalid", "tready", "tdata", "tkeep", "tlast")
        }
        return stream_notes | _NOTES | DROP_NOTES | BUS_NOTES

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.switch = switch = self.switch
        m.submodules.forwarder = forwarder = self.forwarder
        parameters, status = self.parameters, self._status
        m.d.sync += [status.now.eq(status.now + 1), status.address.eq(self.address)]
        period = every(m, parameters.hello_cycles, "period")
        m.d.comb += [
            forwarder.status.eq(status),
            forwarder.period.eq(period),
            forwarder.goals.eq(self.goals),
            self.links_alive.eq(status.up),
        ]

        delays = [self._link(m, link, period).delay for link in range(parameters.ports)]
        self._local_port(m)
        for packets, name in zip(forwarder.to_switch, switch.input_names, strict=True):
            wiring.connect(m, packets, getattr(switch, name))
        overflows = list(forwarder.overflows)
        monitor_outputs(m, parameters, status, switch.inputs, overflows, delays, period)

        elsewhere = {
            "malformed": [each.gate.bad for each in self.switch.inputs],
            "oversize": [each.gate.abort for each in self.switch.inputs],
            "queue_drops": [each.gate.refused for each in self.switch.inputs],
        }
        clear = None if self._file is None else self._serve_registers(m, self._file)
        for cause, _ in DROPS:
            pulses = [each[cause] for each in forwarder.drops]
            count_many(m, getattr(self, cause), Cat(pulses, elsewhere.get(cause, [])), clear)
        return m

    def _serve_registers(self, m: Module, file: RegisterFile) -> Value:
        """Returns the pulse that clears the counters."""
        file.serve(m, self)
        show_status(m, file, self._status)
        m.d.comb += [file[name].eq(getattr(self, name)) for name in DROP_NOTES]
        return file.pulse["clear_counters"]

    def _link(self, m: Module, link: int, period: Value) -> Neighbour:
        parameters, status, name = self.parameters, self._status, f"{link:02}_axis"
        forwarder = self.forwarder
        m.submodules[f"output_{link}"] = output = LinkOutput(parameters)
        m.submodules[f"neighbour_{link}"] = neighbour = Neighbour(parameters)
        m.submodules[f"guard_{link}"] = guard = CarrierGuard(parameters)
        wiring.connect(m, wiring.flipped(getattr(self, f"s{name}")), guard.link)
        wiring.connect(m, guard.packets, forwarder.links[link])
        wiring.connect(m, neighbour.hellos, output.hellos)
        wiring.connect(m, forwarder.control[link], output.control)
        wiring.connect(m, getattr(self.switch, f"m{name}"), output.data)
        wiring.connect(m, output.link, wiring.flipped(getattr(self, f"m{name}")))
        m.d.comb += [
            guard.carrier.eq(self.link_up[link]),
            forwarder.cut[link].eq(guard.cut),
            neighbour.carrier.eq(self.link_up[link]),
            neighbour.given_address.eq(self.neighbours[link]),
            neighbour.own_address.eq(self.address),
            neighbour.now.eq(status.now),
            neighbour.period.eq(period),
            neighbour.heard.eq(forwarder.heard[link]),
        ]
        if self._file is not None:
            m.d.comb += guard.carrier.eq(self.link_up[link] | self._file["force_up"][link])
            m.d.comb += neighbour.carrier.eq(forced_carrier(m, self._file, self.link_up, link))
            # With its hellos unanswered, the far end gives the link up too.
            with m.If(self._file["force_down"][link]):
                m.d.comb += neighbour.heard.valid.eq(0)
        m.d.sync += [status.neighbour[link].eq(neighbour.address), status.up[link].eq(neighbour.up)]
        return neighbour

    def _local_port(self, m: Module) -> None:
        forwarder, port = self.forwarder, self.parameters.ports
        wiring.connect(m, wiring.flipped(self.s_local_axis), forwarder.sent[0])
        wiring.connect(m, getattr(self.switch, f"m{port:02}_axis"), forwarder.from_switch[0])
        wiring.connect(m, forwarder.delivered[0], wiring.flipped(self.m_local_axis))
