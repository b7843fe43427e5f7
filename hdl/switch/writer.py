"""Appends frames to an input's queues."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay, delay_flag, latch, named, register, stage
from ..ram import SmallRam
from .parameters import OFFSET_BITS, SwitchParameters

TAKE_CYCLES = 2
"""A beat that fills a page takes the next one so many cycles after it is `valid`."""


class QueueWriter(wiring.Component):
    """Finds each beat's address, a beat a cycle whatever its queue.

    A queue always owns the page that its next beat will go in; at first, the page of its own
    number. The beat that fills a page takes and links the next. A queue's tail moves only with a
    frame's last beat, so an aborted frame leaves no trace. `ended` comes once the frame is in RAM.

    A frame's last beat writes the link of the last page that the frame filled once more, with a
    mark that tells the reader where the frame ends.
    """

    valid: Signal
    first: Signal
    queue: Signal
    beat: Any
    abort: Signal
    new_page: Signal
    take: Signal
    commit: Signal
    write: Signal
    address: Signal
    word: Any
    write_link: Signal
    link_address: Signal
    link: Any
    ended: Signal
    ended_queue: Signal
    tail: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "valid": In(1),
                "first": In(1),
                "queue": In(parameters.queue_bits),
                "beat": In(parameters.beat_layout),
                "abort": In(1),
                "new_page": In(parameters.page_bits),
                "take": Out(1),
                "commit": Out(1),
                "write": Out(1),
                "address": Out(parameters.position_bits),
                "word": Out(parameters.beat_layout),
                "write_link": Out(1),
                "link_address": Out(parameters.page_bits),
                "link": Out(parameters.link_layout),
                "ended": Out(1),
                "ended_queue": Out(parameters.queue_bits),
                "tail": Out(parameters.position_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        valid, ends = self.valid, self.valid & self.beat.tlast
        used = Signal(parameters.queues)
        with m.If(ends):
            m.d.sync += used.bit_select(self.queue, 1).eq(1)
        unused = ~used.bit_select(self.queue, 1)
        now = stage(m, "placing", queue=self.queue, first=self.first, unused=unused)
        valid, ends = delay_flag(m, valid, 1, "placing"), delay_flag(m, ends, 1, "placing_end")

        positions = SmallRam(m, parameters.position_bits, 1 << len(self.queue), "positions")
        following = Signal(parameters.position_bits, reset_less=True)
        position = Mux(now.first, Mux(now.unused, 0, positions.read(now.queue)), following)
        position = named(m, position, "position")
        advanced = named(m, (position + 1)[: len(position)], "advanced")
        positions.write(now.queue, advanced, ends)
        with m.If(valid):
            m.d.sync += following.eq(advanced)
        offset = position[:OFFSET_BITS]
        m.d.sync += self.take.eq(valid & offset.all() & ~self.abort)
        now = stage(m, "paging", **vars(now), offset=offset)
        valid, ends = delay_flag(m, valid, 1, "paging"), delay_flag(m, ends, 1, "paging_end")

        pages = SmallRam(m, parameters.page_bits, 1 << len(self.queue), "pages")
        open_page = Signal(parameters.page_bits)
        page = Mux(now.first, Mux(now.unused, now.queue, pages.read(now.queue)), open_page)
        next_page = named(m, Mux(self.take, self.new_page, page), "next_page")
        pages.write(now.queue, next_page, ends)
        # This says whether the frame has filled a page, whose link is then its own to mark.
        has_link = Signal(reset_less=True)
        keeps_link = named(m, self.take | has_link & ~now.first, "keeps_link")
        with m.If(valid):
            m.d.sync += has_link.eq(keeps_link)
        written_to = register(m, following, "written_to")
        m.d.comb += [
            open_page.eq(latch(m, next_page, valid, "last_page")),
            self.address.eq(register(m, Cat(now.offset, page), "at")),
            self.word.eq(delay(m, self.beat, 3, "beat")),
            self.link_address.eq(latch(m, page, self.take, "filled_page")),
            self.link.page.eq(open_page),
            self.link.end.eq(written_to[:OFFSET_BITS]),
            self.link.marked.eq(self.commit),
            self.ended_queue.eq(delay(m, now.queue, 2, "ended_queue")),
            self.tail.eq(register(m, written_to, "tail")),
        ]
        m.d.sync += [
            self.write.eq(valid),
            self.write_link.eq(self.take | ends & keeps_link),
            self.commit.eq(ends),
            self.ended.eq(self.commit),
        ]
        return m
