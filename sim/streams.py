"""Reading streams out of a trace, and checking that they kept their rules."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from neuroswitch.fpga.trace import Trace, to_integers
from neuroswitch.hdl.ports import StreamPorts


def sender_ports(stream: StreamPorts) -> tuple[str, ...]:
    """The ports that the sender drives, and must hold still while stalled."""
    return (stream.valid, *stream.payload)


def transfers(trace: Trace, stream: StreamPorts | str) -> NDArray[np.intp]:
    """The cycles in which a stream moved an item: valid and ready high, outside reset."""
    if isinstance(stream, str):
        valid, ready = f"{stream}_valid", f"{stream}_ready"
    else:
        valid, ready = stream.valid, stream.ready
    return np.flatnonzero(_high(trace, valid) & _high(trace, ready) & ~_high(trace, "rst"))


def reset_spans(trace: Trace) -> list[range]:
    """The cycles after each reset. Outputs answer to one a cycle late, so a span ends with it."""
    resets = np.flatnonzero(_high(trace, "rst")).tolist()
    ends = pairwise([*resets, len(trace["rst"]) - 1])
    return [range(reset + 1, last + 1) for reset, last in ends]


def check_stream_rules(trace: Trace, streams: Iterable[StreamPorts]) -> None:
    """Raise AssertionError if a stalled stream dropped valid or changed its payload."""
    running = ~_high(trace, "rst")
    for stream in streams:
        stalled = _high(trace, stream.valid) & ~_high(trace, stream.ready) & running
        held = np.flatnonzero(stalled[:-1] & running[1:]) + 1
        for name in sender_ports(stream):
            column = trace[name]
            changed = held[(column[held] != column[held - 1]).any(axis=1)]
            if len(changed):
                cycle = changed[0]
                before, after = to_integers(column[cycle - 1 : cycle + 1])
                raise AssertionError(
                    f"{name} changed from {before:#x} to {after:#x} in cycle {cycle}, "
                    f"while the stream {stream.name} was stalled."
                )


def _high(trace: Trace, name: str) -> NDArray[np.bool_]:
    return trace[name][:, 0] != 0
