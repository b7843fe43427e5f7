"""A router as a network's simulation sees it: a few wide ports, each a NumPy record a cycle."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....fpga.trace import LIMB_BITS
from ....hdl.arithmetic import fit
from ....hdl.router import Router, RouterParameters
from ....hdl.streams import stream_of
from .beats import BEAT, OFFER
from .modes import MODES
from .tap import tap_record, tap_value

_COUNT_BITS = 32


class Station(wiring.Component):
    """A router whose outputs never stall.

    Link n has `arriving<n>` and `leaving<n>`. Local port n has `offers<n>`, whose beats reach it
    once they are due, the count `taken<n>` of those beats, and `deliveries<n>`. `counts` has 32
    bits for each of `counters`, and `tap` shows the core that takes the router's decisions.
    """

    address: Signal
    link_up: Signal
    counts: Signal
    tap: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.router, mode = Router(parameters), MODES[parameters.forwarding]
        core = getattr(self.router.forwarder, mode.core)
        self.counters = {name: getattr(self.router, name) for name in parameters.drop_notes}
        self.counters |= {name: getattr(core, name) for name in mode.counters}
        self.tap_record, self._tapped = (
            tap_record(core, mode.streams),
            tap_value(core, mode.streams),
        )
        links, local_ports = range(parameters.ports), range(parameters.local_ports)
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "link_up": In(parameters.ports),
                **{f"arriving{link}": In(8 * BEAT.itemsize) for link in links},
                **{f"leaving{link}": Out(8 * BEAT.itemsize) for link in links},
                **{f"offers{port}": In(stream_of(8 * OFFER.itemsize)) for port in local_ports},
                **{f"taken{port}": Out(_COUNT_BITS) for port in local_ports},
                **{f"deliveries{port}": Out(8 * BEAT.itemsize) for port in local_ports},
                "counts": Out(_COUNT_BITS * len(self.counters)),
                "tap": Out(len(self._tapped)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.router = router = self.router
        m.d.comb += [
            router.address.eq(self.address),
            router.link_up.eq(self.link_up),
            self.counts.eq(Cat(fit(count, _COUNT_BITS) for count in self.counters.values())),
            self.tap.eq(_blank_unless(self._tapped[:LIMB_BITS].any(), self._tapped)),
        ]
        for link in range(router.parameters.ports):
            arriving = _view(BEAT, getattr(self, f"arriving{link}"))
            _feed(m, getattr(router, f"s{link:02}_axis"), arriving, 1)
            _drain(m, getattr(router, f"m{link:02}_axis"), getattr(self, f"leaving{link}"))
        cycle = Signal(64)
        m.d.sync += cycle.eq(cycle + 1)
        for port, name in enumerate(router.parameters.local_names):
            self._local_input(m, port, getattr(router, f"s_{name}"), cycle)
            sink = getattr(router, f"m_{name}")
            delivery = _drain(m, sink, getattr(self, f"deliveries{port}"))
            m.d.comb += [delivery.address.eq(sink.payload.tid), delivery.qos.eq(sink.payload.tuser)]
        return m

    def _local_input(self, m: Module, port: int, source: Any, cycle: Signal) -> None:
        offers, taken = getattr(self, f"offers{port}"), getattr(self, f"taken{port}")
        offer, taken_before = _view(OFFER, offers.payload), Signal.like(taken)
        _feed(m, source, offer, offers.valid & (cycle >= offer.due))
        m.d.comb += [
            source.payload.tdest.eq(offer.address),
            source.payload.tuser.eq(offer.qos),
            offers.ready.eq(source.valid & source.ready),
            taken.eq(taken_before + offers.ready),
        ]
        m.d.sync += taken_before.eq(taken)
        if "tid" in source.payload.shape().members:
            m.d.comb += source.payload.tid.eq(offer.stream)


def _view(record: np.dtype[Any], port: Any) -> Any:
    return data.StructLayout({name: 8 * record[name].itemsize for name in record.names or ()})(port)


def _feed(m: Module, stream: Any, beat: Any, allowed: Any) -> None:
    m.d.comb += [
        stream.valid.eq(beat.flags[0] & allowed),
        stream.payload.tlast.eq(beat.flags[1]),
        stream.payload.tdata.eq(beat.tdata),
        stream.payload.tkeep.eq(beat.tkeep),
    ]


def _blank_unless(shown: Value, record: Value) -> Value:
    """Return the record, or zeros.

    This also keeps registers from driving part of a port directly. CXXRTL would then need several
    passes to settle each cycle, and would run at a third of the speed.
    """
    return Mux(shown, record, 0)


def _drain(m: Module, stream: Any, port: Signal) -> Any:
    """Show every beat of `stream` on `port`, and return the record, for its other fields."""
    beat = _view(BEAT, Signal.like(port))
    m.d.comb += [
        port.eq(_blank_unless(stream.valid, beat.as_value())),
        stream.ready.eq(1),
        beat.flags.eq(Cat(stream.valid, stream.valid & stream.payload.tlast)),
        beat.tdata.eq(stream.payload.tdata),
        beat.tkeep.eq(stream.payload.tkeep),
    ]
    return beat
