"""The source agent's memory: its flows, and each flow's routes."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2, exact_log2

from ....arithmetic import select_one
from ....pipeline import register
from ....ram import Ram
from ...parameters import RouterParameters
from ...rules import ROUTE_SLOTS
from ..mailbox import COST_BITS

SLOT_BITS = exact_log2(ROUTE_SLOTS)


class Table:
    """Words of one layout in RAM. `word` is what was at `address` two cycles ago."""

    def __init__(self, m: Module, layout: Any, address: Value, name: str) -> None:
        ram = Ram(m, layout.size, 1 << len(address), name)
        self.word = register(m, layout(ram.read(address)), f"{name}_word")
        self.storing = Signal(name=f"{name}_storing")
        self.new: Any = Signal(layout, name=f"{name}_new")
        ram.write(address, self.new, self.storing)

    def store(self, word: Any) -> list[Any]:
        return [self.storing.eq(1), self.new.eq(word)]


class FlowKeys:
    """Finds a key's flow two cycles after it is given. New flows replace old ones in rotation."""

    def __init__(self, m: Module, flows: int, key: Value) -> None:
        keys = [Signal(len(key), name=f"key_{i}", reset_less=True) for i in range(flows)]
        used, victim = Signal(flows), Signal(flows, init=1)
        matches = register(m, used & Cat(each == key for each in keys), "matches")
        numbers = [Const(i, max(1, ceil_log2(flows))) for i in range(flows)]
        self.found = register(m, matches.any(), "found")
        place = Mux(matches.any(), matches, victim)
        self.number = register(m, select_one(place, numbers), "flow")
        self.claim = Signal()
        with m.If(self.claim):
            m.d.sync += [used.eq(used | victim), victim.eq(victim.rotate_left(1))]
            for i, each in enumerate(keys):
                with m.If(victim[i]):
                    m.d.sync += each.eq(key)


def slot_layout(parameters: RouterParameters) -> StructLayout:
    """A route's cost, its number of links, and the neighbour that it starts with."""
    hops = parameters.hop_limit.bit_length()
    return StructLayout({"cost": COST_BITS, "hops": hops, "first": parameters.address_bits})
