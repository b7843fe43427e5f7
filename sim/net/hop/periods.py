"""What the routers of the learned routing do at regular times, and when a link comes or goes."""

from ....hdl.router.hop.rules import SAMPLE_TICKS
from ....hdl.router.packet import MAP_START
from ....hdl.router.rules import SILENT_PERIODS
from ...kernels import kernel
from ...router.hop.meter import measure_distance, take_sample
from ...router.hop.routes import clear_entry, grow_older
from ...router.records import NONE
from ..links import draw, waiting_beats
from ..packets import release
from ..state import FINE_BITS, State
from .advertisements import keep_alive
from .marks import CHANGED, REPRICED, URGENT, heard_at, mark, mark_all, tell_all

NEVER = 2**62
HELLO_BEATS = 2 * MAP_START
"""In each period a link carries a hello, and the reply to the far end's hello."""
_HELLO_HANDLING = 16
"""The cycles that the two routers add to the round trip of a hello and its reply."""


@kernel
def keep_time(state: State) -> None:
    run, settings = state.run[0], state.settings[0]
    now = run.slot * settings.slot_cycles
    if now >= run.period_ends_at:
        run.period_ends_at += settings.hello_cycles
        _end_period(state, now)
    if now >= run.reply_at:
        _take_replies(state, now)
    if now >= run.sample_at:
        run.sample_at += SAMPLE_TICKS << settings.tick_shift
        _sample_links(state, now)


@kernel
def sense_carrier(state: State, link_index: int) -> None:
    """Act on the carrier that a link now has. When it rises, a hello goes at once."""
    if state.links[link_index].up:
        _send_hello(state, link_index, state.run[0].slot * state.settings[0].slot_cycles)
    else:
        _lose_link(state, link_index)


@kernel
def _send_hello(state: State, link_index: int, now: int) -> None:
    """A hello is not a packet in the model. It only takes link time, and may bring a reply."""
    link, port, run = state.links[link_index], state.hop.ports[link_index], state.run[0]
    time = link.data_time * HELLO_BEATS // state.settings[0].slot_cycles
    link.free_at = max(link.free_at, now << FINE_BITS) + time
    link.busy_time += time
    link.control_busy_time += time
    if link.lossy and min(draw(state), draw(state)) < link.lossy:
        return
    port.reply_at = min(port.reply_at, now + 2 * link.delay + (time >> FINE_BITS) + _HELLO_HANDLING)
    run.reply_at = min(run.reply_at, port.reply_at)


@kernel
def _take_replies(state: State, now: int) -> None:
    """Measure each link whose hello has been answered, and start to use it if it is new."""
    run, settings = state.run[0], state.settings[0]
    run.reply_at = NEVER
    for link_index in range(len(state.links)):
        port = state.hop.ports[link_index]
        if port.reply_at > now:
            run.reply_at = min(run.reply_at, port.reply_at)
            continue
        link, meter = state.links[link_index], state.hop.meters[link_index]
        port.reply_at, port.silent_periods, distance = NEVER, 0, meter.distance
        sending = link.data_time * MAP_START // settings.slot_cycles >> FINE_BITS
        measure_distance(meter, link.delay + sending, settings.tick_shift)
        router = state.hop.routers[link.tail]
        bit = 1 << link_index - router.first_link
        if not router.up & bit:
            router.up |= bit
            tell_all(state, link_index, URGENT)
        if meter.distance != distance:
            mark_all(state, link.tail, CHANGED)


@kernel
def _lose_link(state: State, link_index: int) -> None:
    port, meter = state.hop.ports[link_index], state.hop.meters[link_index]
    node = state.links[link_index].tail
    router = state.hop.routers[node]
    router.up &= ~(1 << link_index - router.first_link)
    meter.distance, meter.missing = 0, 1
    if port.advertisement != NONE:
        release(state, port.advertisement)
    port.advertisement, port.reply_at = NONE, NEVER
    for destination in range(len(state.nodes)):
        clear_entry(
            state.hop.heard[heard_at(state, node, destination) + link_index - router.first_link]
        )
    state.hop.pending[link_index].fill(0)
    mark_all(state, node, CHANGED)


@kernel
def _end_period(state: State, now: int) -> None:
    for node in range(len(state.nodes)):
        router = state.hop.routers[node]
        router.starting = max(0, router.starting - 1)
        if router.ageing:
            _age_routes(state, node)
        for link_index in range(router.first_link, router.first_link + router.ports):
            port = state.hop.ports[link_index]
            port.silent_periods += 1
            if router.up >> link_index - router.first_link & 1:
                if port.silent_periods >= SILENT_PERIODS:
                    _lose_link(state, link_index)
                else:
                    keep_alive(state, link_index, now)
            if state.links[link_index].up:
                _send_hello(state, link_index, now)


@kernel
def _age_routes(state: State, node: int) -> None:
    router = state.hop.routers[node]
    router.ageing = 0
    for destination in range(len(state.nodes)):
        route = state.hop.routes[node, destination]
        if route.known and destination != node and not route.feasible:
            grow_older(route)
            router.destinations -= not route.known
            mark(state, node, CHANGED, destination)


@kernel
def _sample_links(state: State, now: int) -> None:
    for link_index in range(len(state.links)):
        link, port = state.links[link_index], state.hop.ports[link_index]
        # The part of a packet that is still to be sent belongs to a later sample.
        busy_so_far = link.busy_time - max(0, link.free_at - (now << FINE_BITS)) >> FINE_BITS
        busy = max(0, busy_so_far - port.busy_counted)
        port.busy_counted += busy
        waiting = waiting_beats(state, link_index)
        meter, tick_shift = state.hop.meters[link_index], state.settings[0].tick_shift
        if take_sample(meter, busy, link.overflows, waiting, tick_shift):
            mark_all(state, link.tail, REPRICED)
        link.overflows = 0
