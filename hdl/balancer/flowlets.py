"""The flowlet table, which keeps a stream on its port until it has been idle for the gap."""

from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..arithmetic import exceeds
from ..pipeline import delay, delay_flag, named, register
from ..ram import Ram
from .counting import count_after_reset
from .formats import FLOWLET_BANKS, STAMP_BITS
from .parameters import BalancerParameters
from .schedule import FLOWLET_READ, FLOWLET_WINDOW


class FlowletTable(wiring.Component):
    """Chooses between the port that a stream last took and the port `offered` for a new flowlet.

    A lookup gives `valid` and `index`, and `FLOWLET_READ` cycles later `allowed` and `offered`.
    Its `choice` comes a cycle after that. No lookup may come while `clearing` is high after reset.

    An entry holds a port and the time of its last use, but no key. Streams that share an entry
    count as one stream, which moves only when all of them have been idle. A timestamp that has
    wrapped can only make an idle entry look active. So neither can reorder a stream.
    """

    gap_cycles: Signal
    clearing: Signal
    valid: Signal
    index: Signal
    allowed: Signal
    offered: Signal
    choice: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        self._pin = data.StructLayout({"port": formats.port_bits, "live": 1})
        self._entry = data.StructLayout({"pin": self._pin, "stamp": STAMP_BITS})
        super().__init__(
            {
                "gap_cycles": In(formats.gap_bits),
                "clearing": Out(1),
                "valid": In(1),
                "index": In(range(parameters.flowlets)),
                "allowed": In(parameters.ports),
                "offered": In(formats.port_bits),
                "choice": Out(formats.choice),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        tick_shift = self.parameters.formats.tick_shift
        # The clock starts behind, so that it shows the cycle in which a lookup was accepted.
        clock_bits = tick_shift + STAMP_BITS
        cycles = Signal(clock_bits, init=-self.parameters.schedule.gap_read % 2**clock_bits)
        m.d.sync += cycles.eq(cycles + 1)
        now = cycles[tick_shift:]

        written: Any = Signal(self._entry)
        m.d.comb += [
            written.pin.port.eq(self.choice.port),
            written.pin.live.eq(~self.choice.none),
            written.stamp.eq(delay(m, now, 3, "stamp")),
        ]
        stored = self._read(m, written)
        elapsed = register(m, (now - stored.stamp)[:STAMP_BITS], "elapsed")
        # Two uses in successive ticks may be one cycle apart, so the gap must be exceeded.
        gap_ticks = (self.gap_cycles + (2**tick_shift - 1))[tick_shift:]
        idle = exceeds(elapsed, register(m, gap_ticks, "gap_ticks"))
        pin = self._latest_pin(m, register(m, stored.pin, "stored_pin"), idle, written.pin)

        routable = self.allowed.any()
        stays = named(m, pin.live & self.allowed.bit_select(pin.port, 1), "stays")
        m.d.sync += [
            self.choice.port.eq(Mux(stays, pin.port, Mux(routable, self.offered, 0))),
            self.choice.none.eq(~routable),
            self.choice.diverted.eq(routable & pin.live & ~stays),
            self.choice.new_flowlet.eq(routable & ~pin.live),
        ]
        return m

    def _read(self, m: Module, written: Any) -> Any:
        """Return the entry at `index` three cycles later, and store `written` there in its turn."""
        rows, bank_bits = self.parameters.schedule.clearing_flowlets, exact_log2(FLOWLET_BANKS)
        clearing, cleared = count_after_reset(m, rows, "cleared")
        m.d.comb += self.clearing.eq(clearing)
        index = delay(m, self.index, FLOWLET_WINDOW, "write_index")
        writing = delay_flag(m, self.valid, FLOWLET_WINDOW, "writing")
        row = named(m, Mux(clearing, cleared, index[bank_bits:]), "row")
        # Only the `live` bit needs clearing, because nothing else of a dead entry is used.
        word: Any = Signal(self._entry)
        m.d.comb += [word.eq(written), word.pin.live.eq(written.pin.live & ~clearing)]

        words = []
        for bank in range(FLOWLET_BANKS):
            ram = Ram(m, self._entry.size, rows, f"bank_{bank}")
            ram.write(row, word, clearing | writing & (index[:bank_bits] == bank))
            words.append(register(m, ram.read(self.index[bank_bits:]), f"word_{bank}"))
        read_bank = delay(m, self.index[:bank_bits], 2, "read_bank")
        return self._entry(register(m, Value.cast(Array(words)[read_bank]), "stored"))

    def _latest_pin(self, m: Module, stored: Any, idle: Value, chosen: Any) -> Any:
        """Return the entry's port, and whether its flowlet is still live, as the choice is made.

        The RAM does not yet show the choices of the last `FLOWLET_WINDOW` cycles, so the latest of
        those for the same entry takes its place. `chosen` is the choice that is now being written.
        """
        index, valid, matches = self.index, self.valid, []
        for distance in range(1, FLOWLET_WINDOW + 1):
            index = register(m, index, f"earlier_index_{distance}")
            valid = delay_flag(m, valid, 1, f"earlier_valid_{distance}")
            matches.append(valid & (index == self.index))
        match = delay(m, Cat(matches), FLOWLET_READ - 1, "match")

        pin: Any = Signal(self._pin, reset_less=True)
        m.d.sync += [pin.port.eq(stored.port), pin.live.eq(stored.live & ~idle)]
        for distance in range(FLOWLET_WINDOW, 1, -1):
            earlier = delay(m, chosen, distance - 2, f"earlier_pin_{distance}")
            with m.If(match[distance - 1]):
                m.d.sync += pin.eq(earlier)
        # The lookup just before this one is decided a cycle too late for that register.
        return self._pin(named(m, Mux(register(m, match[0], "adjacent"), chosen, pin), "latest"))
