"""The bench's tests of how a destination's streams are split over the links."""

from typing import Any

import cocotb
import numpy as np

from .....hdl.balancer.rules import BUCKETS
from .....hdl.router.hop.packet import LOSS_BITS
from ....balancer.learning import move_buckets
from ....kernels import Integers
from ..forwarding import stream_hash
from ..packets import Entry
from .rig import Rig

_MOST_ROUNDS = 12
"""The processor learns which link is best within fewer rounds than this."""


async def _buckets(rig: Rig, to: int) -> Integers:
    """Return the link of each bucket, as shown by a packet of a stream that hashes to it."""
    streams = {stream_hash(rig.address, each, rig.address) % BUCKETS: each for each in range(2048)}
    inputs = [link for link in rig.links if rig.oracle.up >> link & 1] + [rig.router.ports]
    journeys = []
    for bucket in range(BUCKETS):
        packet = rig.packet(to, source=rig.address, stream=streams[bucket])
        journeys.append(rig.put(inputs[bucket % len(inputs)], packet))
        await (rig.drain() if rig.unavoidable_drops else rig.run(8))
    await rig.check()
    return np.array([each.output for each in journeys])


async def _teach_equal_paths(rig: Rig, to: int) -> None:
    """Make every link a shortest path, and wait until the router says that it uses them all."""
    for link in rig.links:
        rig.tell(link, Entry(to, 10))
    await rig.settle()
    await rig.until(
        lambda: all(each.told[to].via_you for each in rig.neighbours[:BUCKETS]),
        2 * rig.round_cycles + 2 * rig.patience + rig.budget_cycles,
        "Some neighbour has not been told that it carries traffic.",
    )


@cocotb.test()
async def equal_paths_share_the_streams(dut: Any) -> None:
    """Each stream takes the link of its bucket. When a link falls, its streams take the others."""
    rig = await Rig.start(dut)
    to, due = rig.far[0], np.zeros(BUCKETS, np.int64)
    move_buckets(due, np.zeros(rig.router.ports, np.int64), 0, 0, True, 0)
    await _teach_equal_paths(rig, to)
    found = await _buckets(rig, to)
    assert all(found == due), f"The buckets take the links {found}, and not {due}."
    if rig.router.ports > 1:
        await rig.set_carrier(0, up=False)
        assert all(await _buckets(rig, to)), "A stream still takes the fallen link."


async def _streams_leave_link_0(rig: Rig, to: int) -> None:
    """Given the `cycles`, wait until link 0 has lost a bucket, which takes some rounds."""
    if rig.router.ports == 1 or not rig.has_time_for(2 * rig.round_cycles):
        return
    share = -(-BUCKETS // rig.router.ports)
    for _ in range(_MOST_ROUNDS):
        await rig.run(rig.round_cycles)
        if sum(await _buckets(rig, to) == 0) < share:
            return
    raise AssertionError("The streams stay on the costly link.")


@cocotb.test()
async def streams_leave_a_congested_path(dut: Any) -> None:
    """The neighbour on link 0 advertises a surcharge."""
    rig = await Rig.start(dut)
    to = rig.far[0]
    await _teach_equal_paths(rig, to)
    await rig.teach(0, Entry(to, 10, surcharge=8000))
    await _streams_leave_link_0(rig, to)


@cocotb.test()
async def streams_leave_a_lossy_link(dut: Any) -> None:
    """The neighbour on link 0 reports that half of the router's packets do not arrive."""
    rig = await Rig.start(dut)
    to = rig.far[0]
    await _teach_equal_paths(rig, to)
    rig.neighbours[0].loss = 1 << LOSS_BITS - 1
    await rig.teach(0)
    await _streams_leave_link_0(rig, to)


@cocotb.test()
async def a_surcharge_is_passed_on(dut: Any) -> None:
    """With one path, what the neighbour adds is added for the other neighbours too."""
    rig = await Rig.start(dut)
    to, upstream = rig.far[0], rig.neighbours[-1]
    await rig.teach(0, Entry(to, 10, surcharge=700))
    if rig.router.ports > 1:
        await rig.until(
            lambda: upstream.told[to].surcharge == 700,
            2 * rig.round_cycles + rig.patience + rig.budget_cycles,
            "The surcharge has not been advertised.",
        )
        assert not upstream.told[to].via_you
    await rig.check()
