"""What the source agent's states share."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib.data import StructLayout

from ....pipeline import register
from ...packet import HEADER
from ...parameters import RouterParameters
from ..states import States
from .flow import FLOW, Flow
from .head_writer import HeadWriter
from .route_store import SLOT_BITS, FlowKeys, Table, slot_layout

READ_CYCLES = 2
"""From a key to its flow's number, and from an address to a table's word."""


class Desk(States):
    """The state, the flow in hand, and the tables, which are read at its `number` and `slot`."""

    def __init__(self, m: Module, parameters: RouterParameters, status: Any) -> None:
        super().__init__(m, "idle")
        self.parameters, self.status = parameters, status
        key = StructLayout({"address": parameters.address_bits, "qos": parameters.qos_bits})
        self.key: Any = Signal(key, name="key")
        self.keys = FlowKeys(m, parameters.destinations, Cat(self.key))
        self.number = Signal.like(self.keys.number, name="number")
        self.slot = Signal(SLOT_BITS, name="slot")
        # The router's clock is also read at every link, so the agent keeps a copy nearby.
        self.now = register(m, status.now, "now", reset=True)
        self.flow = Flow(m, self.now, parameters.timeout_cycles)
        self.smart_due, self.guided_due = Signal(name="smart_due"), Signal(name="guided_due")

        m.submodules.head = self.head = HeadWriter(parameters)
        self.for_ack = Signal(name="for_ack")
        self.ack: Any = Signal(HEADER, name="ack")
        self.index = Signal.like(self.head.index, name="index")

        route = Cat(self.slot, self.number)
        index = Mux(self.for_ack, self.index, self.head.index)
        hop = StructLayout({"address": parameters.address_bits})
        self.flows = Table(m, FLOW, self.number, "flows")
        self.slots = Table(m, slot_layout(parameters), route, "slots")
        self.hops = Table(m, hop, Cat(index, route), "hops")

        self._pause, self.ready = Signal(2, name="pause"), Signal(init=1, name="ready")
        m.d.sync += self._pause.eq(self._pause - self._pause.any())
        m.d.sync += self.ready.eq(~self._pause[1])

    def go(self, state: str, pause: int = 0) -> None:
        """To `state`, where `ready` is low for so many cycles."""
        if pause:
            self._m.d.sync += [self._pause.eq(pause), self.ready.eq(0)]
        super().go(state)

    def save_flow(self) -> None:
        self._m.d.comb += self.flows.store(self.flow.record)
