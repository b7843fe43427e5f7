"""Takes the entries of the neighbours' advertisements into the router's tables."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from ...arithmetic import select_one, select_one_later
from ...pipeline import delay, delay_flag, latch, named, register, stage
from ...wta.round_robin import RoundRobin
from ..parameters import RouterParameters
from .formats import FIFO_WORDS
from .packet import SEQUENCE_BITS, UNREACHABLE
from .schedule import DIRECTORY_LATENCY


class EntryIntake(wiring.Component):
    """Finds each entry's slot in the directory, one a clock, and writes it to the link's column.

    Bit i of `entered` pulses with `entries[i]`. An entry is ignored unless its link is `up`, and it
    pulses `overflow` if the link's FIFO is full. `query`, `creates` and `answer` go to the
    directory, which may be asked in the cycle after `directory_free`. `write` goes to the
    neighbours' table.

    An entry for the router's own address is not stored, but may raise its `sequence` number, which
    pulses `renewed`.

    The sweep pulses `evictable` with the address of a destination that it has `forgotten`, whose
    slot is then freed if no entry could have revived it meanwhile. `made_room` pulses if an entry
    has been refused since the last time, because the neighbours must then send theirs again.

    A link that stops being `alive` has its column cleared, and is not `clean` until that is done.
    """

    alive: Signal
    clean: Signal
    up: Signal
    entered: Signal
    entries: Any
    overflow: Signal
    directory_free: Signal
    query: Any
    creates: Signal
    answer: Any
    write: Any
    sequence: Signal
    renewed: Signal
    evictable: Signal
    forgotten: Signal
    made_room: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats, links = parameters, parameters.formats, parameters.ports
        super().__init__(
            {
                "alive": In(links),
                "clean": Out(links),
                "up": In(links),
                "entered": In(links),
                "entries": In(data.ArrayLayout(formats.entry, links)),
                "overflow": Out(links),
                "directory_free": In(1),
                "query": Out(formats.query),
                "creates": Out(1),
                "answer": In(formats.answer),
                "write": Out(formats.entry_write),
                "sequence": Out(SEQUENCE_BITS),
                "renewed": Out(1),
                "evictable": In(1),
                "forgotten": In(parameters.address_bits),
                "made_room": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, links = self.parameters.formats, range(self.parameters.ports)
        m.submodules.arbiter = arbiter = RoundRobin(len(links) + 1)
        served, removes = arbiter.grant[:-1], arbiter.grant[-1]
        fifos = [self._fifo(m, link, served[link]) for link in links]
        evicting, evicted = self._evict(m, arbiter.grant.any())
        m.d.comb += [
            arbiter.requests.eq(Cat(*(fifo.r_rdy for fifo in fifos), evicting)),
            arbiter.enable.eq(self.directory_free),
        ]

        # A link that has fallen since its grant may have nothing left in its FIFO.
        served = named(m, served & self.up, "served")
        oldest = [formats.entry(fifo.r_data) for fifo in fifos]
        addresses = [*(entry.address for entry in oldest), evicted]
        taken = select_one_later(m, served, [fifo.r_data for fifo in fifos], "taken")
        entry = formats.entry(register(m, taken, "entry"))
        m.d.comb += [
            self.query.valid.eq(served.any() | removes),
            self.query.address.eq(select_one(Cat(served, removes), addresses)),
            self.query.removes.eq(removes),
        ]
        finite = named(m, entry.distance != UNREACHABLE, "finite")
        m.d.comb += self.creates.eq(finite & delay_flag(m, served.any(), 2, "is_entry"))

        entry = delay(m, entry, DIRECTORY_LATENCY - 2, "entry")
        link = named(m, delay_flag(m, served, DIRECTORY_LATENCY, "link") & self.up, "link")
        self._renew(m, link.any(), entry, delay(m, finite, DIRECTORY_LATENCY - 2, "finite"))
        self._store(m, link, entry)
        return m

    def _fifo(self, m: Module, link: int, read: Value) -> SyncFIFO:
        fifo = SyncFIFO(width=self.parameters.formats.entry.size, depth=FIFO_WORDS)
        m.submodules[f"fifo_{link}"] = ResetInserter(~self.up[link])(fifo)
        m.d.comb += [
            fifo.w_en.eq(self.entered[link]),
            fifo.w_data.eq(self.entries[link]),
            fifo.r_en.eq(read),
        ]
        m.d.sync += self.overflow[link].eq(self.entered[link] & ~fifo.w_rdy)
        return fifo

    def _evict(self, m: Module, granted: Value) -> tuple[Value, Value]:
        """Return the request to remove a forgotten destination, and that destination's address."""
        schedule = self.parameters.schedule
        # The sweep's view is up to date only if nothing has been taken in for so long.
        unseen = schedule.entry_write + schedule.visit + 2
        quiet_for, evicting = Signal(unseen.bit_length() + 1), Signal()
        quiet = quiet_for[-1]
        m.d.sync += [
            quiet_for.eq(Mux(granted, 0, quiet_for + ~quiet)),
            evicting.eq(~granted & (evicting | self.evictable & quiet)),
        ]
        refused = Signal()
        m.d.sync += [
            refused.eq(self.answer.refused | refused & ~self.answer.removed),
            self.made_room.eq(refused & self.answer.removed),
        ]
        return evicting & ~granted, latch(m, self.forgotten, ~evicting, "evicted")

    def _renew(self, m: Module, valid: Value, entry: Any, finite: Value) -> None:
        """Raise the router's own sequence number, as the kernel `renew_own_route` does."""
        speaks = valid & self.answer.own & (entry.request | finite)
        speaks = delay_flag(m, speaks, 1, "speaks")
        said = stage(m, "own", request=entry.request, next=(entry.sequence + 1)[:SEQUENCE_BITS])
        # This is one more than the lead of the entry's number over the router's own.
        lead = named(m, (said.next - self.sequence)[:SEQUENCE_BITS], "lead")
        renews = speaks & Mux(lead[-1], lead[1:-1] == 0, lead[1:].any() | lead[0] & said.request)
        m.d.sync += self.renewed.eq(renews)
        with m.If(renews):
            m.d.sync += self.sequence.eq(said.next)

    def _store(self, m: Module, link: Value, entry: Any) -> None:
        """Write each entry that has a slot, and clear fallen links' columns in the other cycles."""
        answer, write = self.answer, self.write
        stores = named(m, answer.created | answer.removed | answer.found & link.any(), "stores")
        cleared = Signal(self.parameters.formats.row_bits)
        fell = register(m, self.alive, "was_alive", reset=True) & ~self.alive & self.clean
        fell = register(m, fell, "fell", reset=True)
        with m.If(fell.any()):
            m.d.sync += [cleared.eq(0), self.clean.eq(self.clean & ~fell)]
        with m.Elif(~stores):
            m.d.sync += cleared.eq(cleared + 1)
            with m.If(cleared.all()):
                m.d.sync += self.clean.eq(-1)

        # A new destination's slot may hold old entries, so every column is written.
        links = Mux(answer.created, -1, Mux(stores, link, ~self.clean))
        m.d.sync += [
            write.slot.eq(Mux(stores, answer.slot, cleared)),
            write.links.eq(links),
            write.spoken.eq(Mux(stores, link, 0)),
            write.changes_tenant.eq(answer.created | answer.removed),
            write.tenant.address.eq(entry.address),
            write.tenant.listed.eq(answer.created),
        ]
        said = [name for name, _ in entry.shape() if name != "address"]
        m.d.sync += [write.heard[name].eq(entry[name]) for name in said]
