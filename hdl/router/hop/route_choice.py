"""Chooses a destination's base route, and the links that its traffic may take."""

from types import SimpleNamespace
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...arithmetic import at_least, exceeds, one_hot
from ...pipeline import delay, named, register, stage
from ..parameters import RouterParameters
from .packet import DISTANCE_BITS, SEQUENCE_BITS, UNREACHABLE
from .rules import FORGET_PERIODS, STRAY_PERIODS


class RouteChoice(wiring.Component):
    """The kernels `grow_older` and `choose_route`, for one destination a clock.

    The inputs are the destination's `old` route, what has been `heard` on each link, the links'
    `distances`, the links that are `up`, those that its buckets have `used`, and whether it `ages`
    in this visit. All outputs come the schedule's `choose` cycles later.

    They are the `new` route, whether it has `changed` for the neighbours, the masks `feasible` and
    `allowed`, whether any link is `reaching` the destination, and the `totals`, which are the
    distances by way of each link.
    """

    old: Any
    heard: Any
    distances: Any
    up: Signal
    used: Signal
    ages: Signal
    new: Any
    changed: Signal
    feasible: Signal
    allowed: Signal
    reaching: Signal
    totals: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats, links = parameters, parameters.formats, parameters.ports
        super().__init__(
            {
                "old": In(formats.route),
                "heard": In(data.ArrayLayout(formats.heard, links)),
                "distances": In(formats.distances),
                "up": In(links),
                "used": In(links),
                "ages": In(1),
                "new": Out(formats.route),
                "changed": Out(1),
                "feasible": Out(links),
                "allowed": Out(links),
                "reaching": Out(1),
                "totals": Out(data.ArrayLayout(DISTANCE_BITS, links)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        links = [self._assess(m, link) for link in range(self.parameters.ports)]
        levels = ceil_log2(len(links))
        best = _least(m, [link.rank for link in links], [link.offer for link in links])
        rank, offer = links[0].rank.shape()(best[0]), links[0].offer.shape()(best[1])

        def with_best(value: Any, name: str) -> Any:
            return delay(m, value, levels, name)

        old = with_best(delay(m, self.old, 2, "old"), "old_later")
        feasible = with_best(Cat(~link.rank.infeasible for link in links), "feasible")
        reaching = with_best(Cat(~link.rank.unreaching for link in links), "reaching")
        via_me = with_best(Cat(link.via_me for link in links), "via_me")
        used = delay(m, self.used, 2 + levels, "used")
        ages = delay(m, self.ages, 2 + levels, "ages") & (old.distance == UNREACHABLE)

        distance = Mux(rank.infeasible, UNREACHABLE, rank.total)
        now = stage(
            m,
            "best",
            old=old,
            distance=distance,
            routed=~rank.infeasible,
            reached=~rank.unreaching,
            renewed=~rank.infeasible & offer.other_sequence,
            sequence=offer.sequence,
            base_port=Mux(rank.unreaching, old.base_port, offer.link),
            # With no route the distance is all ones, which exceeds any other.
            farther=exceeds(Cat(rank.total, rank.infeasible), old.least_distance),
            never_routed=old.least_distance == UNREACHABLE,
            asked=with_best(Cat(link.asked for link in links).any(), "asked"),
            age=Mux(rank.infeasible, old.age + (ages & (old.age != FORGET_PERIODS)), 0),
            feasible=feasible,
            # When two routers send to each other, only the one that is farther away may go on.
            allowed=reaching & (~via_me | feasible & used),
        )

        old, new = now.old, self.new
        farther = now.farther & ~now.never_routed
        request = named(m, ~now.renewed & (now.asked | farther), "request")
        nearest = now.renewed | ~now.farther
        allowed = Mux(now.allowed.any(), now.allowed, one_hot(now.base_port, len(links)))
        outputs = stage(
            m,
            "chosen",
            distance=now.distance,
            least_distance=Mux(nearest, now.distance, old.least_distance),
            sequence=Mux(now.renewed, now.sequence, old.sequence),
            request=request,
            age=now.age,
            base_port=now.base_port,
            changed=(now.distance != old.distance) | now.renewed | (request != old.request),
            feasible=now.feasible,
            allowed=Mux(now.routed, allowed, 0),
            reaching=now.reached,
        )
        m.d.comb += [new[name].eq(getattr(outputs, name)) for name, _ in new.shape()]
        for name in ("changed", "feasible", "allowed", "reaching"):
            m.d.comb += getattr(self, name).eq(getattr(outputs, name))
        totals = Cat(link.rank.total for link in links)
        m.d.comb += self.totals.eq(delay(m, totals, levels + 2, "totals"))
        return m

    def _assess(self, m: Module, link: int) -> SimpleNamespace:
        """Return, two cycles later, how one link's entry ranks and what it offers."""
        heard, old = self.heard[link], self.old
        now = stage(
            m,
            f"heard_{link}",
            counts=heard.spoken & self.up[link],
            lead=(heard.sequence - old.sequence)[:SEQUENCE_BITS],
            total=heard.distance + self.distances[link],
            nearer=exceeds(old.least_distance, heard.distance),
            never_routed=old.least_distance == UNREACHABLE,
            given_up=at_least(old.age, STRAY_PERIODS),
            sequence=heard.sequence,
            request=heard.request,
            via_me=heard.via_you,
        )
        same = named(m, now.lead == 0, f"same_{link}")
        reaching = now.counts & ~now.total[DISTANCE_BITS] & ~now.total[:DISTANCE_BITS].all()
        feasible = reaching & (
            Mux(same, now.nearer, ~now.lead[-1] | now.given_up) | now.never_routed
        )
        rank = _packed(
            total=now.total[:DISTANCE_BITS],
            returns=now.via_me & ~feasible,
            infeasible=~feasible,
            unreaching=~reaching,
        )
        number = Const(link, self.parameters.formats.link_bits)
        return stage(
            m,
            f"assessed_{link}",
            rank=rank,
            offer=_packed(link=number, sequence=now.sequence, other_sequence=~same),
            asked=now.counts & now.request & same,
            via_me=now.via_me,
        )


def is_open(route: Any, reaching: Value) -> Value:
    """Return whether packets may be sent toward a destination, if only the last way known."""
    return reaching | ~at_least(route.age, STRAY_PERIODS)


def _packed(**fields: Value) -> Any:
    """Return the values side by side as a struct, with the last the most significant."""
    layout = data.StructLayout({name: len(value) for name, value in fields.items()})
    return layout(Cat(fields.values()))


def _least(m: Module, ranks: list[Any], offers: list[Any]) -> tuple[Value, Value]:
    """Return the first of the least ranks and its offer, after a cycle for each level of a tree."""
    rivals = [
        (rank.as_value(), offer.as_value()) for rank, offer in zip(ranks, offers, strict=True)
    ]
    for level in range(ceil_log2(len(rivals))):
        pairs, rivals = [rivals[i : i + 2] for i in range(0, len(rivals), 2)], []
        for place, ((rank, offer), *others) in enumerate(pairs):
            name = f"least_{level}_{place}"
            for other_rank, other_offer in others:
                beaten = named(m, exceeds(rank, other_rank), f"{name}_beaten")
                rank, offer = Mux(beaten, other_rank, rank), Mux(beaten, other_offer, offer)
            rivals.append((register(m, rank, f"{name}_rank"), register(m, offer, f"{name}_offer")))
    return rivals[0]
