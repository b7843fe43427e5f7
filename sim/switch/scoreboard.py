"""The per-flow scoreboard of a packet switch. A flow is an input, an output and a class."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...fpga.trace import Trace, to_integers
from ...hdl.switch.registers import BAD_FRAME_NOTES, DROP_NOTES
from ..stimulus import Pinout
from .taps import FRAME, Contract, Records, Tap

DELIVERY = np.dtype([*FRAME.descr, ("entered", np.int64), ("stored", np.int64)])
"""A frame as it left, and the cycles in which its first and last beats had gone in."""

_NO_FRAMES = np.zeros(0, FRAME)


class Scoreboard:
    """Checks successive traces of one run, and keeps only the frames that are still inside.

    Inputs and outputs are the `_axis` streams, in order. A fault raises AssertionError.
    """

    def __init__(self, contract: Contract, pinout: Pinout) -> None:
        self._contract = contract
        self._streams = [stream for stream in pinout.streams if stream.name.endswith("_axis")]
        self.cycle = 0
        """Rows fed so far."""
        self._reset()

    def _reset(self) -> None:
        self._inputs, self._outputs = (
            [
                Tap(stream, port, self._contract)
                for port, stream in enumerate(s for s in self._streams if s.is_input == is_input)
            ]
            for is_input in (True, False)
        )
        self._inside: dict[int, Records] = defaultdict(lambda: _NO_FRAMES)
        self.frames_in = self.frames_out = self._oversize = self._misaddressed = self._bad = 0
        self.counters = dict.fromkeys(DROP_NOTES | BAD_FRAME_NOTES, 0)
        """As the switch last showed them. Like the counts of frames, they restart at a reset."""

    def feed(self, trace: Trace) -> Records:
        """Check the next cycles. Returns a `DELIVERY` for each frame that left, flow by flow."""
        resets, deliveries = np.flatnonzero(trace["rst"]), [np.zeros(0, DELIVERY)]
        for before, end in pairwise([-1, *resets, len(trace["rst"])]):
            if before >= 0:
                self._reset()
            if end > before + 1:
                part = {name: column[before + 1 : end] for name, column in trace.items()}
                deliveries += self._follow(part, self.cycle + before + 1)
        self.cycle += len(trace["rst"])
        return np.concatenate(deliveries)

    def check_empty(self) -> None:
        """Once the switch has drained: frames in are frames out plus the right counters."""
        for tap in (*self._inputs, *self._outputs):
            assert not tap.open_beats, f"{tap.stream.name} is stuck in the middle of a frame."
        missing = self.frames_in - self.frames_out - self._oversize - self._misaddressed - self._bad
        if missing and not self._contract.may_refuse:
            oldest = min(np.concatenate([*self._inside.values()]), key=lambda frame: frame["first"])
            raise AssertionError(f"{missing} frames never left; the first is {_described(oldest)}.")
        most = 2**self._contract.counter_bits - 1
        due = {"oversize_frames": self._oversize, "bad_frames": self._bad}
        refused = missing
        if self._contract.may_refuse:
            # A frame is refused at its first beat, before it can prove too long or bad.
            for name, count in due.items():
                due[name] = min(count, self.counters[name])
                refused += count - due[name]
        if most in due.values():
            refused = min(refused, max(missing, self.counters["refused_frames"]))
        due |= {"misaddressed_frames": self._misaddressed, "refused_frames": refused}
        for name, count in due.items():
            shown = self.counters[name]
            assert shown == min(count, most), f"{name} is {shown}, not {min(count, most)}."

    def _follow(self, trace: Trace, start: int) -> Iterator[Records]:
        contract = self._contract
        entered = np.concatenate([tap.frames(trace, start) for tap in self._inputs])
        misaddressed = entered["target"] >= contract.ports
        oversize = (entered["beats"] > contract.max_frame_beats) & ~misaddressed
        bad = (entered["bad"] > 0) & ~oversize & ~misaddressed
        self._bad += int(bad.sum())
        self.frames_in += len(entered)
        self._misaddressed += int(misaddressed.sum())
        self._oversize += int(oversize.sum())
        for flow, frames in self._by_flow(entered[~misaddressed & ~oversize & ~bad]):
            self._inside[flow] = np.concatenate([self._inside[flow], frames])

        left = np.concatenate([tap.frames(trace, start) for tap in self._outputs])
        for tap in self._outputs:
            assert tap.open_beats < contract.max_frame_beats, f"{tap.stream.name} gives no tlast."
        self.frames_out += len(left)
        for flow, frames in self._by_flow(left):
            yield self._deliver(flow, frames)
        self.counters |= {
            name: to_integers(trace[name][-1:])[0] for name in self.counters if name in trace
        }

    def _by_flow(self, frames: Records) -> Iterator[tuple[int, Records]]:
        flows = (frames["source"] * self._contract.ports + frames["target"]) * 2 + frames["high"]
        order = np.argsort(flows, kind="stable")
        numbers, firsts = np.unique(flows[order], return_index=True)
        return zip(numbers.tolist(), np.split(frames[order], firsts)[1:], strict=True)

    def _deliver(self, flow: int, left: Records) -> Records:
        inside = self._inside[flow]
        places = np.arange(len(left))
        if not np.array_equal(inside["digest"][: len(left)], left["digest"]):
            places = np.array(self._search(inside, left))
        deliveries = np.zeros(len(left), DELIVERY)
        deliveries[list(FRAME.names or ())] = left
        deliveries["entered"], deliveries["stored"] = (
            inside["first"][places],
            inside["last"][places],
        )
        early = left[deliveries["stored"] > left["last"]]
        assert not len(early), f"Out came {_described(early[0])}, before any like it went in."
        self._inside[flow] = inside[places[-1] + 1 :]
        return deliveries

    def _search(self, inside: Records, left: Records) -> list[int]:
        """Where each frame that left is among those inside. Only refused ones may be skipped."""
        digests, places, place = inside["digest"].tolist(), [], 0
        for index, digest in enumerate(left["digest"].tolist()):
            end = len(digests) if self._contract.may_refuse else place + 1
            try:
                place = digests.index(digest, place, end) + 1
            except ValueError:
                due = _described(inside[place]) if place < len(inside) else "nothing"
                raise AssertionError(
                    f"Out came {_described(left[index])}, which differs from what was due: {due}."
                ) from None
            places.append(place - 1)
        return places


def _described(frame: Records) -> str:
    return (
        f"a{' high-priority' if frame['high'] else ''} frame of {frame['beats']} beats from input "
        f"{frame['source']} to output {frame['target']} in cycles {frame['first']}-{frame['last']}"
    )
