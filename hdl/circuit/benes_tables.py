"""Where a Beneš controller looks up the other end of a call."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout

from ..pipeline import register
from ..ram import Ram, SmallRam
from .benes_half import other_line
from .benes_parameters import BenesParameters

_FEWEST_PORTS_IN_BLOCK_RAM = 64


class _LutRam(SmallRam):
    """Read as `Ram` is, but with the register on the address, whose logic is the longer."""

    def read(self, address: Value) -> Value:
        return super().read(register(self._m, address, "read_address"))


class Tables:
    """A call is a pair of lines of one level, and either line gives the other.

    There is a page for each level, and a spare one for the outermost, in which a load is gathered.
    Entries are never erased: `Half` knows which lines have calls.
    """

    def __init__(self, m: Module, parameters: BenesParameters) -> None:
        self._m, bits = m, parameters.port_bits
        ram: Any = Ram if parameters.ports >= _FEWEST_PORTS_IN_BLOCK_RAM else _LutRam
        self._outlet_of, self._inlet_of = (
            ram(m, bits, bits * parameters.ports, name) for name in ("outlet_of", "inlet_of")
        )
        self.outermost = Signal(range(bits))
        """That level's page: 0, or the number of levels."""
        self.found = Signal(bits)
        """The outlet line of the call beside the inlet line of `ahead`."""

        call = StructLayout({"inlet": bits, "outlet": bits})
        self.ahead: Any = Signal(call, name="ahead", reset_less=True)
        """The call that a walk has come to."""
        self.entry: Any = Signal(call, name="entry", reset_less=True)
        """The call last entered."""
        self._page = Signal(range(bits), name="entry_page", reset_less=True)
        self._entering = Signal(name="entering")
        entry: Any = self.entry
        m.d.sync += self._entering.eq(0)
        self._outlet_of.write(Cat(entry.inlet, self._page), entry.outlet, self._entering)
        self._inlet_of.write(Cat(entry.outlet, self._page), entry.inlet, self._entering)

    def enter(self, inlet: Value, outlet: Value, page: Value, keep: Any = 1) -> None:
        self._m.d.sync += [
            self.entry.eq(Cat(inlet, outlet)),
            self._page.eq(page),
            self._entering.eq(keep),
        ]

    def step(self, page: Value, jump: Any, jumping: Value, outward: Value, inward: Value) -> None:
        """Unless `jumping`, go to the call beside the outlet line, or the inlet line, or each."""
        m, then = self._m, Signal.like(self.ahead, name="then")
        inlet = self._inlet_of.read(Cat(other_line(then["outlet"]), page))
        outlet = self._outlet_of.read(Cat(other_line(then["inlet"]), page))
        m.d.comb += self.found.eq(outlet)
        for end, looked_up, follow in (("inlet", inlet, outward), ("outlet", outlet, inward)):
            # The tables answer late in the cycle. Keeping these wires leaves one LUT after them,
            # and the address gets a LUT of its own, which can then lie beside the tables.
            otherwise = Mux(jumping, jump[end], other_line(self.ahead[end]))
            otherwise = _kept(m, otherwise, f"{end}_otherwise")
            following = _kept(m, follow & ~jumping, f"{end}_following")
            leaving = _kept(m, ~follow | jumping, f"{end}_leaving")
            m.d.comb += then[end].eq(Mux(following, looked_up, otherwise))
            m.d.sync += self.ahead[end].eq(Mux(leaving, otherwise, looked_up))


def _kept(m: Module, value: Value, name: str) -> Value:
    wire = Signal(len(value), name=name, attrs={"keep": 1})
    m.d.comb += wire.eq(value)
    return wire
