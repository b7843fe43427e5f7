"""The hash that keeps a stream on one link, and spreads different streams over the links."""

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...arithmetic import fit
from ...pipeline import register
from ..parameters import RouterParameters
from .packet import STREAM_BITS


class StreamHash(wiring.Component):
    """Mixes a packet's `source` and `stream` with this `router`'s address, one packet a clock.

    `mixed` comes `DIRECTORY_LATENCY` cycles later. It matches `stream_hash` in
    `sim.router.hop.forwarding`, which explains the choice of hash.
    """

    source: Signal
    stream: Signal
    router: Signal
    mixed: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        address = In(parameters.address_bits)
        super().__init__(
            {
                "source": address,
                "stream": In(STREAM_BITS),
                "router": address,
                "mixed": Out(STREAM_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        def step(value: Value, name: str) -> Value:
            return register(m, fit(value, STREAM_BITS), name)

        source, stream = step(folded(self.source), "source"), step(self.stream, "stream")
        router = step(folded(self.router), "router")
        mixed = step(_plus_shifted(source, source, 7) + stream, "mixed_1")
        mixed = step(_stirred(mixed, 7) + router, "mixed_2")
        mixed = step(_plus_shifted(mixed, mixed, 5), "mixed_3")
        mixed = step(_plus_shifted(_stirred(mixed, 9), router, 8), "mixed_4")
        mixed = _stirred(step(_plus_shifted(mixed, mixed, 3), "mixed_5"), 5)
        mixed = step(_plus_shifted(mixed, mixed, 7), "mixed_6")
        m.d.comb += self.mixed.eq(_stirred(mixed, 10))
        return m


def folded(address: Value) -> Value:
    """Return an address of any width folded into the width of a stream."""
    return fit(address, STREAM_BITS) ^ fit(address[STREAM_BITS:], STREAM_BITS)


def _stirred(value: Value, shift: int) -> Value:
    return value ^ value[shift:]


def _plus_shifted(value: Value, other: Value, shift: int) -> Value:
    return fit(value + other.shift_left(shift), STREAM_BITS)
