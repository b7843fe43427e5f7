"""Learned routing beside other routings, with the RTL's timing, and the model's speed."""

import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.result import NetResult
from neuroswitch.sim.net.study import study
from neuroswitch.sim.topology.bounds import shortest_path_loads
from neuroswitch.sim.topology.network import Network

from .net_cases import BACKBONES, FEW_LARGE_FLOWS, UNSEEN, Cases
from .page import table
from .timing import PEAK_KILOBYTES, machine

_BASELINE_SLOTS = {"shortest": 10_000, "ecmp": 10_000, "ecmp-hash": 10_000, "q-routing": 20_000}
"""The baselines start with complete tables, so shorter runs are enough for them."""
_UNSEEN_SEED = 77
_LIGHT_CASES = (
    "ring:40 sndlib/brain gabriel/500/0 topozoo/Abilene topozoo/Geant2012 topozoo/Ulaknet "
    "sndlib/germany50"
)
_LARGE = "torus:25x30"
_SPEED_CASES = (
    ("sndlib/germany50", 200_000),
    ("gabriel/50/1", 200_000),
    ("gabriel/500/1", 60_000),
)


def _run(network: Network, **parameters: Any) -> NetResult:
    return study(network, NetParameters(**parameters))


def _capacities(cases: Cases, routings: Sequence[str], seed: int = 1) -> str:
    """Return a table of each routing's share of the bound, and what the first one pays for it."""
    rows, shares = [], []
    for name, make in cases.items():
        network, found = make(), []
        for routing in routings:
            slots = _BASELINE_SLOTS.get(routing)
            found.append(_run(network, routing=routing, capacity=True, slots=slots, seed=seed))
        shares.append([result.capacity_share for result in found])
        costs = (f"{found[0].reordered:.2%}", f"{found[0].peak_control:.1%}")
        rows.append([name, *(f"{share:.3f}" for share in shares[-1]), *costs])
        print(*rows[-1], file=sys.stderr)
    rows.append(["**mean**", *(f"**{mean:.3f}**" for mean in np.mean(shares, axis=0)), "", ""])
    return table(["network", *(f"`{name}`" for name in routings), "reordered", "control"], rows)


def capacity() -> str:
    return f"""## The load that a backbone carries

`neuroswitch net sndlib/NAME --routing R --capacity`: the load carried at under 1% loss, as a share
of the LP bound. Every routing has the RTL's timing and buffers. The baselines start with
complete tables, so they run for 10,000 slots, and Q-routing for 20,000. Q-routing pays nothing for
its feedback. The last two columns are of `learned` at its capacity: the
packets that came out of order in their stream, and the most that control packets took of a link.
A share can just exceed 1, since the packets that are lost need no further links.
The constants of `learned` were tuned on some of these networks and on most of the next table's.

{_capacities(BACKBONES, ("learned", "least-cost", *_BASELINE_SLOTS))}"""


def large_flows() -> str:
    return f"""## The load that fabrics and a few large flows carry

The method is that of the table above, and `benchmarks/net_cases.py` has the cases. `ecmp` sprays
each packet, so it balances perfectly where all paths are equal, but it reorders every stream.
`ecmp-hash` keeps a stream on one path, as `learned` and most real switches do.

{_capacities(FEW_LARGE_FLOWS, ("learned", "ecmp", "ecmp-hash"))}"""


def unseen() -> str:
    return f"""## The load carried on networks that were not tuned on

The method is the same again, with `--seed {_UNSEEN_SEED}`. These cases played no part in choosing
the rules or their constants.

{_capacities(UNSEEN, ("learned", "ecmp", "q-routing"), _UNSEEN_SEED)}"""


def light_load() -> str:
    rows = []
    for name in _LIGHT_CASES.split():
        network = read_network(name)
        learned, shortest = (_run(network, routing=each) for each in ("learned", "shortest"))
        delays = f"{learned.mean_delay:.1f}", f"{learned.mean_delay / shortest.mean_delay:.3f}"
        sizes = len(network.ids), f"{learned.offered:,}", learned.dropped
        rows.append([f"`{name}`", *sizes, *delays, f"{learned.peak_control:.2%}"])
    heading = ["network", "nodes", "packets", "lost", "mean delay", "over `shortest`", "control"]
    return f"""## Start-up and delay at light load

`neuroswitch net NETWORK`, at the default load of 0.5. Traffic starts in the cycle in which the
routers leave reset, and losses are of the whole run. Delays are in slots.

{table(heading, rows)}"""


def recovery() -> str:
    rows = []
    for name, make in BACKBONES.items():
        network = make()
        ends = network.links[shortest_path_loads(network).max(axis=1).argmax()]
        event = "{},{}@30000".format(*(network.ids[node] for node in ends))
        cut, lossy = (
            [_run(network, routing=routing, **harm) for routing in ("learned", "shortest")]
            for harm in ({"fail": event}, {"lose": f"{event}:0.1"})
        )
        last_loss = cut[0].measured.aftermaths[30_000][:, 1].max(initial=0)
        slots = max(0, last_loss / cut[0].scenario.slot_cycles - 30_000)
        cut_losses, lossy_losses = ([f"{r.dropped:,}" for r in pair] for pair in (cut, lossy))
        rows.append([name, *cut_losses, f"{slots:.0f}", *lossy_losses])
    heading = ["network", "cut: `learned`", "`shortest`", "slots to the last loss"]
    return f"""## A link that fails, or loses packets

`neuroswitch net sndlib/NAME --fail A,B@30000`, and then `--lose A,B@30000:0.1`, on the busiest link
at load 0.5: the packets lost in the whole run. `shortest` hears of a cut after 1,000 slots, and
never of a lossy link.

{table([*heading, "lossy: `learned`", "`shortest`"], rows)}"""


def speed() -> str:
    columns = {
        "`learned`": NetParameters(),
        "`shortest`": NetParameters(routing="shortest"),
    }
    _run(read_network("sndlib/abilene"), slots=100)  # Compiling is left out of the times.

    def rate(network: Network, options: NetParameters, slots: int) -> str:
        start = time.process_time()
        hops = study(network, replace(options, slots=slots)).packet_hops
        return f"{hops / (time.process_time() - start) / 1e6:.1f}"

    rows = []
    for name, slots in _SPEED_CASES:
        network = read_network(name)
        rates = (rate(network, options, slots) for options in columns.values())
        rows.append([f"`{name}`", len(network.ids), f"{slots:,}", *rates])
    script = f"from neuroswitch.api import net; net({_LARGE!r}); print({PEAK_KILOBYTES})"
    peak = int(
        subprocess.run([sys.executable, "-c", script], check=True, capture_output=True).stdout
    )
    return f"""## The network model's speed

`neuroswitch net NETWORK --slots S`: million packet-hops a second of processor time, on
{machine()}. Advertisements count as packets. The routers of a large network take a fixed time to
learn every destination, which weighs on a short run.

{table(["network", "nodes", "slots", *columns], rows)}
`neuroswitch net {_LARGE}`, which has 750 nodes, peaks at {peak / 2**20:.2f} GB.
"""
