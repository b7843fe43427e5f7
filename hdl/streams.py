"""Streams, and their joins to pipelines that never stall."""

from typing import Any, Protocol

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import stream
from amaranth.lib.fifo import SyncFIFO


class Stream(Protocol):
    """A stream whose payload is a struct. Amaranth's own type hides the fields from mypy."""

    valid: Signal
    ready: Signal
    payload: Any


def stream_of(layout: Any) -> stream.Signature:
    return stream.Signature(layout)


def send_results(m: Module, output: Stream, valid: Value, result: Any, room: int) -> None:
    """Send a pipeline's results on a registered stream, a cycle later at the earliest.

    The caller keeps at most `room` results unsent, those still in its pipeline included.
    """
    m.submodules.unsent = unsent = SyncFIFO(width=len(Value.cast(result)), depth=room - 1)
    free = ~output.valid | output.ready
    m.d.comb += [
        unsent.w_data.eq(result),
        unsent.w_en.eq(valid & (unsent.r_rdy | ~free)),
        unsent.r_en.eq(free),
    ]
    with m.If(free):
        m.d.sync += output.valid.eq(unsent.r_rdy | valid)
        with m.If(unsent.r_rdy):
            m.d.sync += output.payload.eq(unsent.r_data)
        with m.Elif(valid):
            m.d.sync += output.payload.eq(result)
