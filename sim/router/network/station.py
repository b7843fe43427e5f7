"""A router as a network's simulation sees it: a few wide ports, each a NumPy record a cycle."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....hdl.router import Router, RouterParameters
from ....hdl.router.drops import DROP_NOTES
from ....hdl.streams import stream_of

VALID, LAST = 1, 2
_BEAT_FIELDS = [("tdata", "<u8"), ("tkeep", "u1"), ("flags", "u1"), ("qos", "<u2")]
BEAT = np.dtype([*_BEAT_FIELDS, ("address", "<u4")])
"""`flags` has VALID and LAST. Only the local port has `qos`, and the far end's `address`."""
OFFER = np.dtype([*BEAT.descr, ("due", "<u8")])
COUNTS = np.dtype([(name, "<u4") for name in (*DROP_NOTES, "beats_taken", "updates", "evictions")])

LOOKUP, ROUTE, REWARD = 1, 2, 4
TAP = np.dtype(
    [
        *((name, "<u4", 3) for name in ("lookup_key", "reward_key")),
        *((name, "<u4") for name in ("lookup_avoid", "link_up")),
        ("reward_value", "<u2"),
        *((name, "u1") for name in ("lookup_in_port", "reward_port", "transfers")),
        *((name, "u1") for name in ("route_port", "route_hit", "route_none")),
    ]
)
"""The processor's ports. `transfers` has LOOKUP, ROUTE and REWARD."""


class Station(wiring.Component):
    """A router whose outputs never stall. A beat of `offers` reaches it once its cycle is due."""

    address: Signal
    link_up: Signal
    offers: Any
    deliveries: Signal
    counts: Signal
    tap: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.router, links = Router(parameters), range(parameters.ports)
        super().__init__(
            {
                "address": In(parameters.address_bits),
                "link_up": In(parameters.ports),
                "offers": In(stream_of(8 * OFFER.itemsize)),
                **{f"arriving{link}": In(8 * BEAT.itemsize) for link in links},
                **{f"leaving{link}": Out(8 * BEAT.itemsize) for link in links},
                "deliveries": Out(8 * BEAT.itemsize),
                "counts": Out(8 * COUNTS.itemsize),
                "tap": Out(8 * TAP.itemsize),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.router = router = self.router
        m.d.comb += [router.address.eq(self.address), router.link_up.eq(self.link_up)]
        for link in range(router.parameters.ports):
            arriving = _view(BEAT, getattr(self, f"arriving{link}"))
            _feed(m, getattr(router, f"s{link:02}_axis"), arriving, 1)
            _drain(m, getattr(router, f"m{link:02}_axis"), getattr(self, f"leaving{link}"))

        cycle, taken = Signal(64), Signal(32)
        offer, source, sink = (
            _view(OFFER, self.offers.payload),
            router.s_local_axis,
            router.m_local_axis,
        )
        _feed(m, source, offer, self.offers.valid & (cycle >= offer.due))
        delivery = _drain(m, sink, self.deliveries)
        m.d.comb += [
            source.payload.tdest.eq(offer.address),
            source.payload.tuser.eq(offer.qos),
            self.offers.ready.eq(source.valid & source.ready),
            delivery.address.eq(sink.payload.tid),
            delivery.qos.eq(sink.payload.tuser),
        ]
        m.d.sync += [cycle.eq(cycle + 1), taken.eq(taken + self.offers.ready)]

        counts, spp = _view(COUNTS, self.counts), router.forwarder.spp
        m.d.comb += [counts[name].eq(getattr(router, name)) for name in DROP_NOTES]
        m.d.comb += [counts[name].eq(getattr(spp, name)) for name in ("updates", "evictions")]
        m.d.comb += counts.beats_taken.eq(taken + self.offers.ready)
        self._tap_processor(m)
        return m

    def _tap_processor(self, m: Module) -> None:
        spp, tap = self.router.forwarder.spp, _view(TAP, self.tap)
        streams = {name: getattr(spp, name) for name in ("lookup", "route", "reward")}
        for name, stream in streams.items():
            for field, _ in stream.payload.shape():
                m.d.comb += tap[f"{name}_{field}"].eq(stream.payload[field])
        m.d.comb += tap.transfers.eq(Cat(each.valid & each.ready for each in streams.values()))
        m.d.comb += tap.link_up.eq(spp.link_up)


def _view(record: np.dtype[Any], port: Any) -> Any:
    return data.StructLayout({name: 8 * record[name].itemsize for name in record.names or ()})(port)


def _feed(m: Module, stream: Any, beat: Any, allowed: Any) -> None:
    m.d.comb += [
        stream.valid.eq(beat.flags[0] & allowed),
        stream.payload.tlast.eq(beat.flags[1]),
        stream.payload.tdata.eq(beat.tdata),
        stream.payload.tkeep.eq(beat.tkeep),
    ]


def _drain(m: Module, stream: Any, port: Signal) -> Any:
    beat = _view(BEAT, port)
    m.d.comb += [
        stream.ready.eq(1),
        beat.flags.eq(Cat(stream.valid, stream.valid & stream.payload.tlast)),
        beat.tdata.eq(stream.payload.tdata),
        beat.tkeep.eq(stream.payload.tkeep),
    ]
    return beat
