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
from .controls import forced_carrier
from .forwarder import goal_members
from .hop.forwarder import HopForwarder
from .link_output import LinkOutput
from .monitor import monitor_outputs
from .neighbour import Neighbour
from .parameters import RouterParameters
from .periods import every
from .source import SourceForwarder
from .status import status_layout

_NOTES = {
    "address": "This router's address, which must not be 0.",
    "link_up": "Bit i is high while link i has a carrier.",
    "neighbours": "Each link's neighbour. Leave 0 to learn it, and its silence, from hellos.",
    "goals": "For each class, 16 bits: a in the low 4 and b above. Leave 0 for the usual goal.",
    "links_alive": "Bit i is high while link i has a carrier and a neighbour.",
}
_LOCAL_NOTES = {
    "s_{}_tdest": "The destination's address, read from a payload's first beat.",
    "s_{}_tuser": "The QoS class, likewise.",
    "s_{}_tid": "The stream, likewise. The payloads of a stream keep to one path.",
    "m_{}_tid": "The source's address.",
    "m_{}_tuser": "The QoS class.",
}


class Router(wiring.Component):
    """Carries payloads from its local ports to other routers' by routes that it learns.

    A link's input never stalls, and whatever cannot be carried is dropped and counted. A local
    input stalls while a route is sought, and while each payload's head is written. Only source
    forwarding has the ports `neighbours` and `goals`. `PORT_NOTES` describes every port.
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
        sent, delivered = (stream_of(parameters.local_layout(name)) for name in ("tdest", "tid"))
        neighbours = In(data.ArrayLayout(parameters.address_bits, links))
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "link_up": In(links),
                **({} if parameters.by_hop else {"neighbours": neighbours}),
                **goal_members(parameters),
                **{f"s{port:02}_axis": In(link) for port in range(links)},
                **{f"m{port:02}_axis": Out(link) for port in range(links)},
                **{f"s_{name}": In(sent) for name in parameters.local_names},
                **{f"m_{name}": Out(delivered) for name in parameters.local_names},
                "links_alive": Out(links),
                **{name: Out(parameters.counter_bits) for name in parameters.drop_notes},
                **(bus_members(parameters.register_map) if parameters.registers else {}),
            }
        )
        self._file = RegisterFile(parameters.register_map) if parameters.registers else None
        self.switch = Switch(parameters.switch)
        forwarder = HopForwarder if parameters.by_hop else SourceForwarder
        self.forwarder: Any = forwarder(parameters, self._file)
        self._status: Any = Signal(status_layout(parameters), name="status")

    @property
    def PORT_NOTES(self) -> dict[str, str]:
        stream_notes = {
            f"{name}_{field}": f"Of {'a local port' if 'local' in name else 'a link'}."
            for name in self.signature.members
            if name.endswith("_axis")
            for field in ("tvalid", "tready", "tdata", "tkeep", "tlast")
        }
        local_notes = {
            port.format(name): note
            for name in self.parameters.local_names
            for port, note in _LOCAL_NOTES.items()
        }
        return stream_notes | local_notes | _NOTES | self.parameters.drop_notes | BUS_NOTES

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
            self.links_alive.eq(forwarder.up),
        ]
        if not parameters.by_hop:
            m.d.comb += forwarder.goals.eq(self.goals)

        delays = [self._link(m, link, period).delay for link in range(parameters.ports)]
        for port, name in enumerate(parameters.local_names):
            wiring.connect(m, wiring.flipped(getattr(self, f"s_{name}")), forwarder.sent[port])
            wiring.connect(m, forwarder.delivered[port], wiring.flipped(getattr(self, f"m_{name}")))
        for packets, name in zip(forwarder.from_switch, switch.output_names, strict=True):
            wiring.connect(m, getattr(switch, name), packets)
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
        for cause in parameters.drop_notes:
            pulses = [each[cause] for each in forwarder.drops]
            count_many(m, getattr(self, cause), Cat(pulses, elsewhere.get(cause, [])), clear)
        return m

    def _serve_registers(self, m: Module, file: RegisterFile) -> Value:
        """Returns the pulse that clears the counters."""
        file.serve(m, self)
        m.d.comb += [
            file["links_alive"].eq(self.links_alive),
            file["own_address"].eq(self._status.address),
            Cat(file["neighbour"]).eq(self._status.neighbour),
            *(file[name].eq(getattr(self, name)) for name in self.parameters.drop_notes),
        ]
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
        wiring.connect(m, forwarder.to_links[link], output.data)
        wiring.connect(m, output.link, wiring.flipped(getattr(self, f"m{name}")))
        m.d.comb += [
            guard.carrier.eq(self.link_up[link]),
            forwarder.cut[link].eq(guard.cut),
            neighbour.carrier.eq(self.link_up[link]),
            neighbour.own_address.eq(self.address),
            neighbour.now.eq(status.now),
            neighbour.period.eq(period),
            neighbour.heard.eq(forwarder.heard[link]),
        ]
        if parameters.by_hop:
            m.d.sync += [
                status.busy[link].eq(output.link.valid),
                status.advertising[link].eq(output.offers_control),
            ]
        else:
            m.d.comb += neighbour.given_address.eq(self.neighbours[link])
        if self._file is not None:
            m.d.comb += guard.carrier.eq(self.link_up[link] | self._file["force_up"][link])
            m.d.comb += neighbour.carrier.eq(forced_carrier(m, self._file, self.link_up, link))
            # With its hellos unanswered, the far end gives the link up too.
            with m.If(self._file["force_down"][link]):
                m.d.comb += neighbour.heard.valid.eq(0)
        m.d.sync += [status.neighbour[link].eq(neighbour.address), status.up[link].eq(neighbour.up)]
        return neighbour
