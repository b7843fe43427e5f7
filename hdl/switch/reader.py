"""Sends frames from one of an input's virtual output queues."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import one_hot
from ..pipeline import delay, delay_flag, latch, named, register, stage
from ..ram import SmallRam
from .parameters import CLOSING_BEATS, OFFSET_BITS, PAGE_BEATS, SwitchParameters


def control_signature(parameters: SwitchParameters) -> wiring.Signature:
    """Return the signals by which a scheduler watches and controls one input."""
    return wiring.Signature(
        {
            "waiting": In(parameters.queues),  # The queue holds a whole frame, or a frame's rest.
            "long": In(parameters.queues),
            "suspended": In(parameters.queues),  # Its output stalled in the middle of a frame.
            "arrived": In(parameters.queues),  # A frame has just joined the queue.
            "busy": In(1),  # The input holds its route through the fabric.
            "ready": In(1),  # The input can start a connection.
            "start": Out(1),  # This is allowed only while `ready`, and for a `waiting` queue.
            "queue": Out(parameters.queue_bits),
            "stop": Out(1),  # End the connection at the end of a frame.
        }
    )


class QueueReader(wiring.Component):
    """After `start`, sends a queue's frames back to back, until it is empty or told to `stop`.

    The first read comes two cycles after `start`, and each beat is `valid` two cycles after its
    read. Reading pauses while the output has no `room`. A connection ends in one of three ways:

    - It is released early, if `stop` is high and a page's link has announced the frame's end. The
      last `CLOSING_BEATS` are then read whatever `room` says. That lets the scheduler start the
      next connections of this input and this output in time for them to follow with no gap.
    - It finishes late, when the beat that comes out of RAM proves to be the last. The two reads
      that have run past it are thrown away. This serves short frames and queues that run empty.
    - It is abandoned, even in mid-frame, if the output is `stalled`, so that the input can serve
      other outputs.

    After an early release two connections are in the pipeline at once, so each stage has its own
    queue number: `read_queue` goes with `address`, and `sent_queue` with `valid` and `head`.
    """

    start: Signal
    next_queue: Signal
    stop: Signal
    busy: Signal
    ready: Signal
    suspended: Signal
    room: Signal
    stalled: Signal
    read_queue: Signal
    tail: Signal
    address: Signal
    link_address: Signal
    link: Any
    beat: Any
    valid: Signal
    sent_queue: Signal
    head: Signal
    drained: Signal
    give: Signal
    given: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "start": In(1),
                "next_queue": In(parameters.queue_bits),
                "stop": In(1),
                "busy": Out(1),
                "ready": Out(1, init=1),
                "suspended": Out(parameters.queues),
                "room": In(parameters.ports),
                "stalled": In(parameters.ports),
                "read_queue": Out(parameters.queue_bits),
                "tail": In(parameters.position_bits),
                "address": Out(parameters.position_bits),
                "link_address": Out(parameters.page_bits),
                "link": In(parameters.link_layout),
                "beat": In(parameters.beat_layout),
                "valid": Out(1),
                "sent_queue": Out(parameters.queue_bits),
                "head": Out(parameters.position_bits),
                "drained": Out(1),
                "give": Out(1),
                "given": Out(parameters.page_bits),
            }
        )
        self._loading = Signal(name="loading")
        self._reads = Signal(name="reads")
        self._queue = Signal(parameters.queue_bits, name="queue", reset_less=True)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        loading, reads, queue = self._loading, self._reads, self._queue
        m.d.sync += loading.eq(self.start)
        with m.If(self.ready):
            m.d.sync += queue.eq(self.next_queue)
        m.d.comb += [
            self.read_queue.eq(register(m, queue, "queue_read")),
            self.sent_queue.eq(delay(m, self.read_queue, 2, "queue_sent")),
        ]
        awaits_link, at_tail, link_is_final = self._walk_queue(m)

        # `own_beat` is `valid` without the beats of a connection that has been released.
        streaming, closing, fetching, own_beat = (Signal() for _ in range(4))
        room = self._of_output(m, self.room, "has_room")
        m.d.comb += reads.eq(streaming & room & ~awaits_link | closing)
        abandons, resumed = self._abandon_if_stalled(m, streaming & ~fetching & ~room, own_beat)

        # A resumed connection ends with its frame, or it would keep a slow output for ever.
        stop = named(m, self.stop | resumed & ~loading, "must_stop")
        nears_end = named(m, streaming & room & self._nears_end(m, link_is_final), "nears_end")
        # A `stop` that just misses an announced end waits for the next, and so leaves no gap.
        missed = delay_flag(m, nears_end, CLOSING_BEATS + 1, "missed")
        stops = stage(m, "stops", early=stop, late=stop & ~missed)
        finishes = named(m, own_beat & (at_tail | self.beat.tlast & stops.late), "finishes")
        releases = named(m, nears_end & stops.early & ~finishes, "releases")
        released = Signal(CLOSING_BEATS + 1)
        # The scheduler needs time to see that the output is locked, before it sees it free.
        ends = finishes | delay_flag(m, abandons, 3, "abandoned")
        m.d.sync += [
            released.eq(Cat(releases, released)),
            closing.eq(releases | released[: CLOSING_BEATS - 1].any()),
            streaming.eq(loading | streaming & ~finishes & ~releases & ~abandons),
            fetching.eq(reads & ~finishes),
            self.valid.eq(fetching & ~finishes),
            own_beat.eq(fetching & ~finishes & ~releases & ~closing & ~released[-1]),
            self.drained.eq(self.valid & at_tail),
            # Other inputs learn of a release a cycle after this one could, so it waits for them.
            self.busy.eq(self.start | self.busy & ~ends & ~releases),
            self.ready.eq(~self.start & (self.ready | ends | released[0])),
        ]
        return m

    def _walk_queue(self, m: Module) -> tuple[Value, Value, Value]:
        """Follow the queue's pages, a beat for each read, and free those that have been sent.

        Return three flags: the first read must wait for its page's link; the `valid` beat is the
        queue's last; and the writer had finished with `link` when it was read.
        """
        parameters, loading = self.parameters, self._loading
        position = Signal(parameters.position_bits, reset_less=True)
        page = Signal(parameters.page_bits, reset_less=True)
        next_page = Mux(position[:OFFSET_BITS].all(), self.link.page, page)
        following = named(m, Cat((position + 1)[: len(position)], next_page), "following")
        fetched = register(m, following, "after_fetched")
        sent = register(m, fetched, "after_sent")
        head = self._saved_head(m, sent)
        with m.If(loading | self._reads):
            m.d.sync += Cat(position, page).eq(Mux(loading, head, following))
        m.d.comb += [
            self.address.eq(Cat(position[:OFFSET_BITS], page)),
            self.link_address.eq(Mux(loading, head[len(position) :], page)),
            self.head.eq(sent),
            self.given.eq(delay(m, page, 3, "read_page")),
        ]
        m.d.sync += self.give.eq(self.valid & (sent[:OFFSET_BITS] == 0))

        same = stage(
            m,
            "tail",
            offset=fetched[:OFFSET_BITS] == self.tail[:OFFSET_BITS],
            page=fetched[OFFSET_BITS : len(position)] == self.tail[OFFSET_BITS:],
        )
        # For two cycles after loading, that comparison is still the previous connection's.
        stale = register(m, loading | register(m, loading, "loaded"), "comparison_stale")
        awaits_link = register(m, loading & head[:OFFSET_BITS].all(), "awaits_link")
        return awaits_link, same.page & same.offset, ~same.page & ~stale

    def _saved_head(self, m: Module, sent: Value) -> Value:
        """Return, a cycle later, the position and the page at which `next_queue` goes on."""
        parameters = self.parameters
        heads = SmallRam(m, len(sent), 1 << parameters.queue_bits, "heads")
        heads.write(self.sent_queue, sent, self.valid)
        used = Signal(parameters.queues)
        with m.If(self.valid):
            m.d.sync += used.eq(used | one_hot(self.sent_queue, parameters.queues))
        queue = self.next_queue
        first_head = queue.shift_left(parameters.position_bits)
        return register(m, Mux(used.bit_select(queue, 1), heads.read(queue), first_head), "saved")

    def _nears_end(self, m: Module, link_is_final: Value) -> Value:
        """Return whether exactly `CLOSING_BEATS` of a frame are known to follow `address`."""
        if self.parameters.cells:  # A cell keeps to its slot, which has time for a late finish.
            return Cat(0)
        # An end at the very start of the next page must be known so far ahead. The mark is taken
        # with the read before that, and then serves for one page's worth of reads.
        offset, lead = self.address[:OFFSET_BITS], CLOSING_BEATS + 1
        marked, end = Signal(reset_less=True), Signal(OFFSET_BITS, reset_less=True)
        with m.If(self._reads & (offset == PAGE_BEATS - lead - 1)):
            m.d.sync += [marked.eq(self.link.marked & link_is_final), end.eq(self.link.end - lead)]
        with m.If(self._loading):
            m.d.sync += marked.eq(0)
        return marked & (offset == end)

    def _abandon_if_stalled(self, m: Module, paused: Value, own_beat: Value) -> tuple[Value, Value]:
        """Return whether the connection is abandoned now, and whether it began in mid-frame."""
        stalled = self._of_output(m, self.stalled, "is_stalled")
        abandons = named(m, paused & ~self.valid & stalled, "abandons")
        mine = named(m, one_hot(self._queue, self.parameters.queues), "mine")
        resumes = named(m, (self.suspended & mine).any(), "resumes")
        frame_open = Signal(reset_less=True)
        with m.If(self._loading):
            m.d.sync += [frame_open.eq(resumes), self.suspended.eq(self.suspended & ~mine)]
        with m.If(own_beat):
            m.d.sync += frame_open.eq(~self.beat.tlast)
        with m.If(abandons & frame_open):
            m.d.sync += self.suspended.eq(self.suspended | mine)
        return abandons, latch(m, resumes, self._loading, "resumed")

    def _of_output(self, m: Module, flags: Value, name: str) -> Value:
        """Return, a cycle later, the flag that belongs to this connection's output."""
        return register(m, flags.bit_select(self._queue[self.parameters.classes - 1 :], 1), name)
