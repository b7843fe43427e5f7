"""Sends a link's advertisements."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...arithmetic import at_least, exceeds, saturate
from ...pipeline import latch, register
from ...streams import Stream, stream_of
from ..control_queue import WORD
from ..parameters import RouterParameters
from .formats import FIFO_WORDS
from .packet import (
    ADVERTISEMENT_HEADER,
    ENTRY,
    LOSS_BITS,
    MAX_ENTRIES,
    NUMBER_BITS,
    PACE_CYCLES,
    VERSION,
    Kind,
)

_ON_THEIR_WAY = 3
"""The entries that can still come after `has_room` or `has_budget` has been worked out."""
_DEBT_BITS = 10
"""The debt of link time stops at 2^this cycles, which only a stalled link can reach."""


class Advertiser(wiring.Component):
    """Gathers the entries for one neighbour, and sends them on `words` with no gaps.

    `sends` pulses with each `entry`. An advertisement goes when it is full, after `pass_ended` if
    it has any entry, and after `period` in any case, but never sooner than the neighbour's pace
    allows. Its header has the `number`, `missing` and `loss` of the moment in which it leaves,
    when `advertised` is high. Nothing is sent or kept unless the link is `up`.

    `has_room` allows urgent entries. `has_budget` allows routine ones, and is low until every cycle
    with `on_link` high, in which an advertisement held the link, has had a pulse of `credit`.

    `reported` pulses with the `report` in each of the neighbour's advertisements. `resend` or
    `resend_urgently` pulses when that asks for all entries, and the latter as the link comes up.
    """

    up: Signal
    sends: Signal
    entry: Any
    pass_ended: Signal
    period: Signal
    on_link: Signal
    credit: Signal
    has_room: Signal
    has_budget: Signal
    reported: Signal
    report: Any
    resend: Signal
    resend_urgently: Signal
    number: Signal
    missing: Signal
    loss: Signal
    words: Stream
    advertised: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats = parameters, parameters.formats
        super().__init__(
            {
                "up": In(1),
                "sends": In(1),
                "entry": In(formats.entry),
                "pass_ended": In(1),
                "period": In(1),
                "on_link": In(1),
                "credit": In(1),
                "has_room": Out(1),
                "has_budget": Out(1),
                "reported": In(1),
                "report": In(formats.link_report),
                "resend": Out(1),
                "resend_urgently": Out(1),
                "number": In(NUMBER_BITS),
                "missing": In(1),
                "loss": In(LOSS_BITS),
                "words": Out(stream_of(WORD)),
                "advertised": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words, layout = self.words, self.parameters.formats.entry
        fifo = SyncFIFO(width=layout.size, depth=FIFO_WORDS)
        # An advertisement that has begun is finished even if the link falls.
        m.submodules.fifo = ResetInserter(~self.up & ~words.valid)(fifo)
        at_header, left = Signal(init=1), Signal(range(MAX_ENTRIES + 1))
        moves = words.valid & words.ready
        m.d.comb += [
            fifo.w_en.eq(self.sends),
            fifo.w_data.eq(self.entry),
            fifo.r_en.eq(moves & ~at_header),
        ]
        m.d.comb += self.advertised.eq(moves & at_header)
        opened = register(m, self.advertised, "opened", reset=True)

        overdue, flushing = Signal(), Signal()
        waiting = fifo.r_rdy | self.sends
        m.d.sync += [
            overdue.eq(self.period | overdue & ~opened),
            flushing.eq(waiting & (self.pass_ended | flushing & ~opened)),
        ]
        full = at_least(fifo.level, MAX_ENTRIES)
        may_start = self.up & self._paced(m, opened) & ~opened
        with m.If(~words.valid):
            m.d.sync += [
                words.valid.eq(may_start & (full | flushing & fifo.r_rdy | overdue)),
                left.eq(saturate(fifo.level, len(left))),
                words.payload.last.eq(~fifo.r_rdy),
            ]
        with m.Elif(words.ready):
            m.d.sync += [
                words.valid.eq(~words.payload.last),
                at_header.eq(words.payload.last),
                left.eq(left - 1),
                words.payload.last.eq(left == 1),
            ]

        entry: Any = Signal(ENTRY)
        m.d.comb += [entry[name].eq(layout(fifo.r_data)[name]) for name, _ in layout]
        header = self._header(m)
        m.d.comb += words.payload.bits.eq(Mux(at_header, header, entry))

        m.d.sync += [
            self.has_room.eq(~at_least(fifo.level, FIFO_WORDS - _ON_THEIR_WAY + 1)),
            self.has_budget.eq(~self._in_debt(m) & ~words.valid & ~full),
        ]
        return m

    def _in_debt(self, m: Module) -> Value:
        """Return whether the link time of the latest advertisements has yet to be paid for."""
        owed = Signal(_DEBT_BITS + 1)
        # An empty one is free. Otherwise, on a slow link, those alone could use up the budget.
        charged = latch(m, ~self.words.payload.last, self.advertised, "charged")
        spent, repaid = self.on_link & charged & ~owed[-1], self.credit & owed.any()
        step = register(m, Cat(spent ^ repaid, repaid & ~spent), "debt_step", reset=True)
        m.d.sync += owed.eq(owed + step.as_signed())
        # A flood of urgent entries must not silence the routine ones for long after it.
        with m.If(self.sends & ~register(m, self.has_budget, "had_budget")):
            m.d.sync += [owed.eq(0), step.eq(0)]
        return owed.any() | step[0] | self.on_link | register(m, self.words.valid, "was_sending")

    def _paced(self, m: Module, opened: Value) -> Value:
        """Return whether the neighbour's pace allows another advertisement."""
        pace = Signal.like(self.report.pace, init=self.parameters.pace)
        with m.If(self.reported):
            m.d.sync += pace.eq(self.report.pace)
        low_bits = exact_log2(PACE_CYCLES)
        since, paced = Signal(low_bits + len(pace)), Signal(init=1)
        # The count starts from the cycles that it takes to notice one header and offer the next.
        m.d.sync += [
            since.eq(Mux(opened, 4, since + 1)),
            paced.eq(~opened & (paced | ~exceeds(pace, since[low_bits:]))),
        ]
        return paced

    def _header(self, m: Module) -> Any:
        """Return the header as it stands, and answer the neighbour's requests."""
        header: Any = Signal(ADVERTISEMENT_HEADER)
        asked = self.reported & self.report.missing
        came_up = self.up & ~register(m, self.up, "was_up", reset=True)
        resending, restarted = Signal(), Signal()
        m.d.sync += [
            self.resend.eq(asked),
            self.resend_urgently.eq(asked & self.report.restarted | came_up),
            resending.eq(asked | came_up | resending & ~self.advertised),
            restarted.eq(~self.up | restarted & ~self.advertised),
        ]
        m.d.comb += [
            header.version.eq(VERSION),
            header.kind.eq(Kind.ADVERTISEMENT),
            header.missing.eq(self.missing),
            header.resending.eq(resending),
            header.restarted.eq(restarted),
            header.number.eq(self.number),
            header.pace.eq(self.parameters.pace),
            header.loss.eq(self.loss),
        ]
        return header
