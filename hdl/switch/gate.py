"""The way into an input's buffer, where each frame is admitted or dropped."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import at_least
from ..pipeline import delay_flag, named, register
from ..streams import Stream, stream_of
from .parameters import SwitchParameters


class FrameGate(wiring.Component):
    """Passes on the beats of good frames, two cycles later, each with its queue.

    A frame's first beat gives its queue, and it is dropped if that does not exist or its bit of
    `admits` is low. One that proves too long gets `abort` in place of its last allowed beat.
    With `drop_bad_frames`, one that is marked as bad gets `bad` in place of its last beat.
    """

    frames: Stream
    open: Signal
    admits: Signal
    valid: Signal
    first: Signal
    queue: Signal
    beat: Any
    abort: Signal
    misaddressed: Signal
    refused: Signal
    bad: Signal

    def __init__(self, parameters: SwitchParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "frames": In(stream_of(parameters.input_layout)),
                "open": In(1),
                "admits": In(parameters.queues),
                "valid": Out(1),
                "first": Out(1),
                "queue": Out(parameters.queue_bits),
                "beat": Out(parameters.beat_layout),
                "abort": Out(1),
                "misaddressed": Out(1),
                "refused": Out(1),
                "bad": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        m.d.comb += self.frames.ready.eq(self.open)
        valid = delay_flag(m, self.frames.valid & self.open, 1, "accepted")
        beat = register(m, self.frames.payload, "arrived")

        first, discarding, at_limit = Signal(init=1), Signal(), Signal()
        count = Signal(range(parameters.max_frame_beats), reset_less=True)
        priority = beat.tuser[-1] if parameters.classes > 1 else Cat()
        queue = named(m, Cat(priority, beat.tdest[: parameters.port_bits]), "wanted")
        misaddressed = first & at_least(beat.tdest, parameters.ports)
        refused = first & ~misaddressed & ~self.admits.bit_select(queue, 1) & parameters.drops
        oversize = at_limit & ~beat.tlast & ~discarding
        drop = named(m, discarding | misaddressed | refused | oversize, "drop")
        if parameters.drop_bad_frames:
            bad = beat.tlast & beat.tuser[0]
            m.d.sync += self.bad.eq(valid & bad & ~drop)
            drop = named(m, drop | bad, "drop_or_bad")
        with m.If(valid):
            m.d.sync += [
                first.eq(beat.tlast),
                discarding.eq(drop & ~beat.tlast),
                count.eq(Mux(first, 1, count + 1)),
                at_limit.eq(~first & ~beat.tlast & (count == parameters.max_frame_beats - 2)),
            ]
        with m.If(valid & first):
            m.d.sync += self.queue.eq(queue)
        m.d.sync += [
            self.valid.eq(valid & ~drop),
            self.first.eq(first),
            self.abort.eq(valid & oversize),
            self.misaddressed.eq(valid & misaddressed),
            self.refused.eq(valid & refused),
        ]
        stored = Cat(beat[field] for field in parameters.beat_fields)
        m.d.comb += self.beat.eq(register(m, stored, "stored"))
        return m
