"""A network of real routers beside the model of it."""

from dataclasses import replace
from functools import partial

from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.study import study

from .net_cases import BACKBONES, leaf_spine
from .page import table

_SHARE = 0.9
_CASES = (
    ("4×4 leaf-spine, permutation", partial(leaf_spine, "permutation"), 20_000),
    ("abilene", BACKBONES["abilene"], 12_000),
)
"""The name, the network, and the slots of the run."""


def against_the_model() -> str:
    rows = []
    for name, make, slots in _CASES:
        network = make()
        capacity = study(network, NetParameters(capacity=True)).load
        options = NetParameters(load=round(_SHARE * capacity, 2), slots=slots)
        model, rtl = (study(network, replace(options, engine=each)) for each in ("model", "rtl"))
        rows.append(
            [
                name,
                f"{options.load} of {capacity:.2f}",
                f"{rtl.offered:,}",
                f"{rtl.mean_delay:.1f} / {model.mean_delay:.1f}",
                f"{rtl.delay_percentiles['99']:.0f} / {model.delay_percentiles['99']:.0f}",
                f"{rtl.loss:.2%} / {model.loss:.2%}",
                f"{rtl.reordered:.2%} / {model.reordered:.2%}",
                f"{rtl.peak_control:.2%} / {model.peak_control:.2%}",
            ]
        )
    heading = ["network", "load", "packets", "mean delay", "99th percentile", "loss", "reordered"]
    return f"""## Real routers beside the model

`neuroswitch net NETWORK --load L --slots S`, with `--engine rtl` and without, on the same packets.
The load is {_SHARE:.0%} of the capacity that the model finds. Each pair is RTL / model, over the
second half of one run, and delays are in slots. Every delivery was checked byte for byte, and every
balancer's lookups and reports were replayed bit for bit through the golden model.

{table([*heading, "control"], rows)}"""
