"""What the switch's registers measure."""

from collections.abc import Sequence

from amaranth.hdl import Array, Module, Mux, Signal, Value

from ..arithmetic import one_hot
from ..counters import count_events
from ..pipeline import register, stage
from ..ram import SmallRam
from ..registers import RegisterFile
from ..streams import Stream
from .backlog import Backlog


def count_frames(m: Module, file: RegisterFile, name: str, streams: Sequence[Stream]) -> None:
    for count, stream in zip(file[name], streams, strict=True):
        ends = stream.valid & stream.ready & stream.payload.tlast
        count_events(m, count, ends, file.pulse["clear_counters"])


def measure_depth(m: Module, file: RegisterFile, backlogs: Sequence[Backlog]) -> None:
    """Give the depth of the queue that is asked for, `DEPTH_CYCLES` later."""
    port, queue = file.index("queue_depth")
    depths = []
    for number, backlog in enumerate(backlogs):
        # Synthesis would merge plain copies of `queue` into one register, far from most inputs.
        asked = register(m, port == number, f"depth_{number}_asked")
        depths.append(_depth(m, backlog, Mux(asked, queue, 0), f"depth_{number}"))
    m.d.sync += file["queue_depth"].eq(Array(depths)[port])


def _depth(m: Module, backlog: Backlog, queue: Value, name: str) -> Value:
    """It keeps its own copy of each queue's ends, in beats, and so stays off the switch's paths."""
    queue = register(m, queue, f"{name}_queue")
    tail = _latest(m, backlog.ended, backlog.ended_queue, backlog.new_tail, queue, f"{name}_tails")
    head = _latest(m, backlog.sent, backlog.sent_queue, backlog.head, queue, f"{name}_heads")
    ends = stage(m, name, tail=tail, head=head)
    return register(m, (ends.tail - ends.head)[: len(tail)], name)


def _latest(
    m: Module, write: Value, queue: Value, position: Value, wanted: Value, name: str
) -> Value:
    """The position last written for the `wanted` queue, which after reset is 0."""
    queues = 1 << len(queue)
    ram, written = SmallRam(m, len(position), queues, name), Signal(queues, name=f"{name}_written")
    write = register(m, write, f"{name}_write", reset=True)
    new = stage(m, name, queue=queue, position=position)
    ram.write(new.queue, new.position, write)
    with m.If(write):
        m.d.sync += written.eq(written | one_hot(new.queue, queues))
    return Mux(written.bit_select(wanted, 1), ram.read(wanted), 0)
