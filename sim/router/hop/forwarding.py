"""Which port a data packet takes."""

from ....hdl.router.hop.rules import MAX_DETOURS, MAX_STRAY_HOPS
from ...kernels import kernel
from ..records import NONE, Record

_HASH_MASK = 0xFFFF


@kernel
def stream_hash(source: int, stream: int, router: int) -> int:
    """Return 16 bits that mix a packet's source and stream with the address of this router.

    The additions make it nonlinear. With a plain CRC, the streams that one router put on a port
    would all fall into the same few buckets of the next router.
    """
    mixed = (_folded(source) + (_folded(source) << 7) + int(stream)) & _HASH_MASK
    mixed = (mixed ^ mixed >> 7) + _folded(router) & _HASH_MASK
    mixed = mixed + (mixed << 5) & _HASH_MASK
    mixed = (mixed ^ mixed >> 9) + (_folded(router) << 8) & _HASH_MASK
    mixed = mixed + (mixed << 3) & _HASH_MASK
    mixed ^= mixed >> 5
    mixed = mixed + (mixed << 7) & _HASH_MASK
    return mixed ^ mixed >> 10


@kernel
def _folded(address: int) -> int:
    return (int(address) ^ int(address) >> 16) & _HASH_MASK


@kernel
def local_port(source: int, stream: int, ports: int) -> int:
    """Return the local output that delivers this stream.

    Reversing the bits spreads streams, or sources, that are numbered in order as evenly as can be.
    """
    mixed, reversed_bits = _folded(source) ^ int(stream), 0
    for bit in range(8):
        reversed_bits = reversed_bits << 1 | (mixed ^ mixed >> 8) >> bit & 1
    return reversed_bits * ports >> 8


@kernel
def next_port(route: Record, proposed: int, detours: int, up: int, crowded: int) -> int:
    """Return the link for a packet, or NONE if it must be dropped for want of a route.

    `proposed` is the balancer's port. `crowded` has the links that take no stray packets. A packet
    that leaves by a port which is not in `route.feasible` has made one more detour.
    """
    if not route.open or not up:
        return NONE
    usable = route.allowed if detours < MAX_DETOURS else route.allowed & route.feasible
    if route.balanced and (usable & up) >> proposed & 1:
        return proposed
    port = int(route.base_port)
    if not up >> port & 1:
        # The link has only just fallen, or the destination has no route and this was its last.
        others, port = usable & up if usable & up else up, 0
        while not others >> port & 1:
            port += 1
    is_stray = not route.feasible >> port & 1
    return NONE if is_stray and (detours >= MAX_STRAY_HOPS or crowded >> port & 1) else port
