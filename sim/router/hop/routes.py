"""What the sweep decides about one destination, from what each neighbour has advertised.

There are two layers. The base route follows the distance, which is the delay of an idle network. It
is kept free of loops by Babel's feasibility condition and sequence numbers (RFC 8966). Prices play
no part in it, so their constant movement cannot disturb it. The balancer then spreads the traffic
over all the allowed ports by their full costs.
"""

from ....hdl.balancer.rules import COST_BITS, NO_ROUTE, TIE
from ....hdl.router.hop.packet import SEQUENCE_BITS, SURCHARGE_BITS, UNREACHABLE
from ....hdl.router.hop.rules import CALM, FORGET_PERIODS, STRAY_PERIODS
from ...kernels import Integers, kernel
from ..records import NONE, Record, Records, mixed_record_type
from .meter import has_changed

ENTRY = mixed_record_type(
    16, int32="address distance", int16="surcharge", int8="sequence request via_you"
)
"""An entry of an advertisement, with the fields of the packet format."""

ROUTE = mixed_record_type(
    64,
    int8="known base_port open balanced sequence request age restart",
    int64="allowed feasible used shortest",
    int32="distance least_distance surcharge reported_sum unsettled",
)
"""A router's knowledge of one destination. Its 64-bit fields have a bit for each port.

Packets are forwarded by `open`, `base_port`, `allowed`, `feasible` and `balanced`, which is set
once the balancer has had a report. `least_distance` is Babel's feasibility distance. `age` counts
the hello periods for which it has been unreachable, and `used` has the ports of its buckets.
"""

MAX_SURCHARGE = 2**SURCHARGE_BITS - 1
_SEQUENCES = 1 << SEQUENCE_BITS
_INFEASIBLE, _VIA_ME = 1 << 32, 1 << 31
"""Added to a port's distance to rank it behind the ports that are preferred."""


@kernel
def start_route(route: Record) -> None:
    """Make `route` that of a destination which has just been heard of."""
    route.allowed = route.feasible = route.used = route.shortest = 0
    route.distance = route.least_distance = UNREACHABLE
    route.surcharge = route.reported_sum = route.sequence = route.request = route.age = 0
    route.base_port = route.open = route.balanced = route.restart = route.unsettled = 0
    route.known = 1


@kernel
def clear_entry(entry: Record) -> None:
    """Make `entry` that of a neighbour which has said nothing about the destination."""
    entry.distance = UNREACHABLE
    entry.surcharge = entry.sequence = entry.request = entry.via_you = 0


@kernel
def renew_own_route(route: Record, heard: Records, up: int) -> bool:
    """Raise this router's sequence number if a neighbour asks, and return whether it has risen.

    A neighbour may also know a later number, from before this router's reset.
    """
    for port in range(len(heard)):
        entry = heard[port]
        lead = (int(entry.sequence) - int(route.sequence)) % _SEQUENCES
        spoken = up >> port & 1 and (entry.request or entry.distance != UNREACHABLE)
        if spoken and (0 < lead <= _SEQUENCES // 2 or (lead == 0 and entry.request)):
            route.sequence = (int(entry.sequence) + 1) % _SEQUENCES
            return True
    return False


@kernel
def choose_route(route: Record, heard: Records, links: Records, up: int) -> bool:
    """Choose the base port and the allowed ones. `heard` and `links` have a record for each port.

    Returns whether the distance, the sequence number or the request has changed, which every
    neighbour must hear at once.
    """
    reaching = feasible = via_me = asked = 0
    best_rank, best = 2 * _INFEASIBLE, NONE
    for port in range(len(heard)):
        entry = heard[port]
        if not up >> port & 1:
            continue
        lead = (int(entry.sequence) - int(route.sequence)) % _SEQUENCES
        asked |= int(entry.request != 0 and lead == 0)
        rank = int(entry.distance) + int(links[port].distance)
        if rank >= UNREACHABLE:
            continue
        reaching |= 1 << port
        via_me |= int(entry.via_you) << port
        nearer = lead == 0 and entry.distance < route.least_distance
        # When a request goes unanswered, the destination may have been reset and be counting anew.
        renewed = lead > 0 and (lead < _SEQUENCES // 2 or route.age >= STRAY_PERIODS)
        if nearer or renewed or route.least_distance == UNREACHABLE:
            feasible |= 1 << port
        else:
            rank += _INFEASIBLE + _VIA_ME * int(entry.via_you)
        if rank < best_rank:
            best_rank, best = rank, port

    before = (int(route.distance), int(route.sequence), int(route.request))
    route.distance, route.feasible, route.allowed = min(best_rank, UNREACHABLE), feasible, 0
    if best != NONE:
        route.base_port = best
    if feasible:
        if heard[best].sequence != route.sequence:
            route.sequence, route.least_distance, asked = heard[best].sequence, UNREACHABLE, 0
        route.least_distance, route.age = min(route.least_distance, route.distance), 0
        # When two routers send to each other, only the one that is farther away may go on.
        allowed = reaching & (~via_me | feasible & route.used)
        route.allowed = allowed if allowed else 1 << best
    route.request = asked or route.distance > route.least_distance
    route.open = best != NONE or route.age < STRAY_PERIODS
    return before != (int(route.distance), int(route.sequence), int(route.request))


@kernel
def price_ports(route: Record, heard: Records, links: Records, costs: Integers) -> int:
    """Fill `costs` with the balancer's cost of each port, and return a checksum of the costs.

    A cost is what the port would add to the base route's distance. This also notes a change in the
    shortest paths, over which a calm destination's traffic is then spread as ECMP would spread it.
    """
    checksum = shortest = 0
    for port in range(len(heard)):
        costs[port] = NO_ROUTE
        if route.allowed >> port & 1:
            detour = max(0, int(heard[port].distance) + int(links[port].distance) - route.distance)
            shortest |= int(detour < TIE) << port
            cost = detour + int(links[port].price) + int(heard[port].surcharge)
            costs[port] = min(cost, NO_ROUTE - 1)
        # The odd ports count double, so that a rise on one port and a fall on the next both show.
        checksum += int(costs[port]) << port % 2
    if shortest != route.shortest and route.surcharge < CALM:
        route.restart = 1
    route.shortest = shortest
    return checksum % (1 << COST_BITS)


@kernel
def needs_report(route: Record, checksum: int) -> bool:
    """Return whether the balancer has anything to learn about this destination."""
    stale = not route.balanced or route.unsettled or checksum != route.reported_sum
    return route.allowed != 0 and (stale or route.restart != 0)


@kernel
def take_summary(route: Record, checksum: int, cost: int, used: int, unsettled: bool) -> int:
    """Note the result of the balancer's round, and return the ports whose entry is now out of date.

    A neighbour that carries some of the traffic will not send it back, so it needs no surcharge.
    """
    outdated, cost = used ^ route.used, min(cost, MAX_SURCHARGE)
    if has_changed(int(route.surcharge), cost):
        route.surcharge = cost
        outdated |= ~used
    route.used, route.unsettled, route.reported_sum = used, unsettled, checksum
    route.balanced, route.restart = 1, 0
    return outdated


@kernel
def grow_older(route: Record) -> None:
    """Count the end of a hello period against an unreachable destination, and in time forget it."""
    if route.distance == UNREACHABLE:
        route.age += 1
        route.known = route.age < FORGET_PERIODS


@kernel
def write_entry(entry: Record, route: Record, address: int, port: int) -> None:
    """Fill in what the neighbour on this port is told about the destination."""
    entry.address, entry.distance, entry.surcharge = address, route.distance, route.surcharge
    entry.sequence, entry.request = route.sequence, route.request
    entry.via_you = route.used >> port & 1
