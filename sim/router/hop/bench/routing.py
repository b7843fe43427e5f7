"""The bench's tests of how routes are learned, chosen, advertised and forgotten."""

from typing import Any

import cocotb

from .....hdl.router.hop.packet import SEQUENCE_BITS, UNREACHABLE
from .....hdl.router.hop.rules import (
    FORGET_PERIODS,
    MAX_DETOURS,
    MAX_STRAY_HOPS,
    STARTING_PERIODS,
    STRAY_PERIODS,
)
from ..packets import Entry
from .oracle import Claim
from .rig import LINK_DELAY, Rig

_SEQUENCES = 1 << SEQUENCE_BITS
_DETOURS = (0, 0, MAX_DETOURS - 1, MAX_DETOURS, MAX_STRAY_HOPS - 1, MAX_STRAY_HOPS)


def _borderline_entry(rig: Rig, to: int) -> Entry:
    """Return an entry that is close to some boundary of the feasibility condition."""
    pick, route = rig.dice.pick, rig.oracle.routes.get(to)
    if route is None:
        return Entry(to, pick(range(1000)), sequence=pick([0, _SEQUENCES - 1]))
    least, half = min(int(route.least_distance), UNREACHABLE - 1), _SEQUENCES // 2
    farthest = UNREACHABLE - int(rig.oracle.meters[0].distance)
    near = [least - 1, least - 1, least, least + 1, least // 2, pick(range(1000))]
    distance = pick([*near, UNREACHABLE, UNREACHABLE, farthest - pick([0, 1])])
    # A newer number revives a destination before the router can come to forget it.
    is_old = route.age > FORGET_PERIODS // 2
    lead = 1 if is_old else pick([0, 0, 0, 0, 0, 1, 1, -1, half - 1, half])
    return Entry(
        to,
        0 if is_old else min(max(0, distance), UNREACHABLE),
        sequence=(int(route.sequence) + lead) % _SEQUENCES,
        request=pick([0, 0, 0, 1]),
        via_you=pick([0, 0, 1]),
    )


@cocotb.test()
async def routes_follow_the_kernels(dut: Any) -> None:
    """Random entries and carriers change the routes, and data shows which links each one allows."""
    rig = await Rig.start(dut)
    dice, destinations, end = rig.dice, rig.far[:7], rig.cycle + 3 * rig.cycles
    while rig.cycle < end:
        link = dice.pick(rig.links)
        is_up = bool(rig.oracle.up >> link & 1)
        if not is_up or rig.rng.random() < 0.08:
            await rig.set_carrier(link, up=not is_up)
        else:
            await rig.teach(link, *(_borderline_entry(rig, to) for to in destinations))
        if inputs := [link for link in rig.links if rig.oracle.up >> link & 1]:
            for to in filter(rig.is_sure_of, 2 * destinations):
                packet = rig.packet(to, rig.unhurried_beats, detours=dice.pick(_DETOURS))
                rig.put(dice.pick(inputs), packet)
            await rig.check()


@cocotb.test()
async def a_longer_route_waits_for_a_new_sequence_number(dut: Any) -> None:
    """It might lead back through this router, so taking it at once could count to infinity."""
    rig = await Rig.start(dut)
    to, last, own = rig.far[0], rig.links[-1], rig.distance_of(rig.neighbours[0].delay)
    await rig.teach(0, Entry(to, 100, sequence=_SEQUENCES - 1))
    assert Claim.of(rig.neighbours[last].told[to]) == (100 + own, _SEQUENCES - 1, 0)
    await rig.teach(last, Entry(to, 100 + own, sequence=_SEQUENCES - 1))
    await rig.teach(0, Entry(to, 100 + own if last == 0 else UNREACHABLE, sequence=_SEQUENCES - 1))
    assert Claim.of(rig.neighbours[last].told[to]) == (UNREACHABLE, _SEQUENCES - 1, 1)
    await rig.teach(last, Entry(to, 100 + own, sequence=0))
    assert Claim.of(rig.neighbours[last].told[to]) == (100 + 2 * own, 0, 0)
    await rig.check()


@cocotb.test()
async def the_router_renews_its_own_sequence_number(dut: Any) -> None:
    """It does so when asked, and when a neighbour knows a later number from before a reset."""
    rig = await Rig.start(dut)
    half = _SEQUENCES // 2
    # A step is the entry's lead over the router's number, its request, and the rise that is due.
    steps = [(0, 0, 0), (0, 1, 1), (-1, 1, 0), (5, 0, 6), (half + 1, 0, 0), (half, 0, half + 1)]
    for lead, request, rise in [*steps, (half, 1, half + 1)]:
        link = rig.dice.pick(rig.links)
        before = rig.neighbours[link].told[rig.address].sequence
        sequence = (before + lead) % _SEQUENCES
        distance = UNREACHABLE if request else 50
        await rig.teach(link, Entry(rig.address, distance, sequence=sequence, request=request))
        assert rig.neighbours[link].told[rig.address].sequence == (before + rise) % _SEQUENCES
    await rig.check()


@cocotb.test()
async def hops_are_limited(dut: Any) -> None:
    """A packet that has crossed the most links can be delivered, but not sent on."""
    rig = await Rig.start(dut)
    to, limit = rig.far[0], rig.router.hop_limit
    await rig.teach(0, Entry(to, 10))
    for hops in (limit - 1, limit):
        for destination in (to, rig.address):
            rig.put(0, rig.packet(destination, rig.unhurried_beats, hops=hops))
    await rig.check()
    assert (rig.drops["expired"], rig.scoreboard.departures) == (1, 3)


@cocotb.test()
async def detours_are_limited(dut: Any) -> None:
    """The last link is the least costly, but it leads no nearer, so taking it is a detour."""
    rig = await Rig.start(dut)
    to, last, far = rig.far[0], rig.links[-1], rig.distance_of(LINK_DELAY)
    if last == 0:
        return
    await rig.teach(last, Entry(to, far))
    await rig.until(
        lambda: rig.neighbours[last].told[to].via_you,
        rig.patience + rig.budget_cycles,
        "The neighbour has not been told that it carries traffic.",
    )
    await rig.teach(0, Entry(to, 0, surcharge=8000))

    async def output(detours: int) -> int | None:
        journey = rig.put(0, rig.packet(to, detours=detours))
        await rig.check()
        return journey.output

    assert await output(MAX_DETOURS - 1) == last
    assert await output(MAX_DETOURS) == 0
    # The neighbour would send the packet straight back.
    await rig.teach(last, Entry(to, far, via_you=1))
    assert await output(0) == 0


async def _fill_the_table(rig: Rig) -> bool:
    """Return False if there are too few addresses or too few `cycles` for that."""
    destinations = rig.router.destinations
    if len(rig.others) <= destinations or not rig.has_time_for(16 * destinations):
        return False
    for link in rig.links:
        share = rig.far[link :: rig.router.ports]
        rig.tell(link, *(Entry(to, 1 + rig.dice.bits(10)) for to in share))
    await rig.settle()
    return True


@cocotb.test()
async def a_destination_that_does_not_fit_is_counted(dut: Any) -> None:
    """The table is filled with arbitrary addresses, over all links at once. All of them work."""
    rig = await Rig.start(dut)
    if not await _fill_the_table(rig):
        return
    extra = rig.others[rig.router.destinations]
    await rig.teach(0, Entry(extra, 5), Entry(rig.far[0], 0))
    for number, to in enumerate([extra, *rig.far, extra]):
        rig.put(number % rig.router.ports, rig.packet(to, rig.unhurried_beats))
    await rig.check()
    assert (rig.drops["table_drops"], rig.drops["route_drops"]) == (1, 2)


@cocotb.test()
async def an_unreachable_destination_is_forgotten(dut: Any) -> None:
    """Given the `cycles`, its slot goes to a new destination, which inherits nothing from it."""
    rig = await Rig.start(dut)
    period = rig.router.hello_cycles
    if not (rig.has_time_for(FORGET_PERIODS * period) and await _fill_the_table(rig)):
        return
    gone, new, last = rig.far[0], rig.others[rig.router.destinations], rig.links[-1]
    await rig.teach(0, Entry(gone))
    await rig.run((FORGET_PERIODS - 4) * period - rig.patience)
    await rig.teach(last, Entry(new, 5000, sequence=100))
    await rig.until(lambda: gone not in rig.oracle.routes, 6 * period + rig.patience, "Not gone.")
    await rig.run(2 * period + rig.patience)
    await rig.teach(last, Entry(new, 5000, sequence=100))
    for to in (gone, new, *rig.far[1:8]):
        rig.put(0, rig.packet(to, rig.unhurried_beats))
    await rig.check()
    assert (rig.drops["table_drops"], rig.drops["route_drops"]) == (1, 1)


@cocotb.test()
async def a_lost_route_is_followed_only_briefly(dut: Any) -> None:
    """Packets stray along it while a new route may be on its way. Given the `cycles`, that ends."""
    rig = await Rig.start(dut)
    to, period = rig.far[0], rig.router.hello_cycles
    await rig.teach(0, Entry(to, 10))
    await rig.teach(0, Entry(to))
    if rig.is_sure_of(to):
        stray = rig.put(0, rig.packet(to, rig.unhurried_beats, detours=MAX_STRAY_HOPS - 1))
        rig.put(0, rig.packet(to, rig.unhurried_beats, detours=MAX_STRAY_HOPS))
        await rig.check()
        assert (stray.output, rig.drops["route_drops"]) == (0, 1)
    if rig.has_time_for((STRAY_PERIODS + 1) * period):
        await rig.run((STRAY_PERIODS + 1) * period)
        assert not rig.put(0, rig.packet(to)).outputs
        await rig.check()
        # By now even an older number is taken, since the destination may have been reset.
        await rig.teach(0, Entry(to, 500, sequence=_SEQUENCES - 5))
        assert rig.neighbours[0].told[to].sequence == _SEQUENCES - 5
        await rig.check()


@cocotb.test()
async def a_payload_with_no_route_holds_up_no_other(dut: Any) -> None:
    """Just after reset it waits for its route. Given the `cycles`, later it is dropped at once."""
    rig = await Rig.start(dut)
    to, absent, local = rig.far[0], rig.others[-1], rig.router.ports
    early = rig.packet(to, 1)
    rig.oracle.hear(0, Entry(to, 10))
    rig.put(local, early)
    await rig.run(100)
    assert rig.scoreboard.departures == 0
    await rig.teach(0, Entry(to, 10))
    await rig.check()

    starting = (STARTING_PERIODS + 1) * rig.router.hello_cycles
    if absent == to or not rig.has_time_for(starting):
        return
    await rig.run(starting)
    began = rig.cycle
    journeys = [rig.put(local, rig.packet(each, 1)) for each in 4 * [absent, to]]
    await rig.check()
    assert rig.drops["route_drops"] == 4
    last = journeys[-1].frame
    assert last and last.first - began < 64 * len(journeys), "Payloads were held up."
