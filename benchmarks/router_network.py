"""A network of real routers beside the model of it."""

from dataclasses import replace

from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.result import NetResult
from neuroswitch.sim.net.study import study

from .net import with_equal_demands
from .page import table

_PACKETS = 102_000
"""On average, so that every run has over 100,000."""
_CASES = (
    ("sndlib/abilene", "own", 0.3, 1),
    ("sndlib/abilene", "own", 0.57, 1),
    ("sndlib/abilene", "equal", 0.9, 1),
    ("sndlib/abilene", "equal", 1.08, 1),
    ("sndlib/abilene", "equal", 1.08, 2),
    ("ring:12", "equal", 0.93, 1),
)
"""The network, the demands, the load, and the run's length in `_PACKETS`."""
_CASE = ("network", "demands", "load", "packets")
_TARGET_DELAY, _TARGET_LOSS = 0.1, 0.005


def _last_quarter_delay(result: NetResult) -> float:
    samples = result.measured.samples
    first, last = samples[3 * len(samples) // 4], samples[-1]
    return (last.delay - first.delay) / (last.delivered - first.delivered)


def against_the_model() -> str:
    rows, checks = [], []
    for name, demands, load, length in _CASES:
        network = read_network(name)
        network = network if demands == "own" else with_equal_demands(network)
        capacity = study(network, NetParameters(router_timing="real", capacity=True)).load
        options = NetParameters(router_timing="real", load=load)
        slots = length * round(_PACKETS / plan(network, options).rates.sum())
        options = replace(options, slots=slots)
        model = study(network, options)
        rtl = study(network, replace(options, engine="rtl"))
        delay, loss = model.mean_delay / rtl.mean_delay - 1, model.loss - rtl.loss
        settled = _last_quarter_delay(model) / _last_quarter_delay(rtl) - 1
        met = abs(delay) <= _TARGET_DELAY and abs(loss) <= _TARGET_LOSS
        case = [name, demands, f"{load} of {capacity:.2f}", f"{rtl.offered:,}"]
        rows.append(
            [
                *case,
                f"{rtl.mean_delay:.1f} / {model.mean_delay:.1f}",
                f"{delay:+.1%}",
                f"{rtl.delay_percentiles['99']:.0f} / {model.delay_percentiles['99']:.0f}",
                f"{rtl.loss:.2%} / {model.loss:.2%}",
                f"{rtl.peak_utilisation:.2f} / {model.peak_utilisation:.2f}",
                "met" if met else "missed",
                f"{settled:+.1%}",
            ]
        )
        replayed = (rtl.control[f"{what}_replayed"] for what in ("lookups", "rewards"))
        counts = (options.slots, rtl.delivered, *replayed)
        sent = f"{rtl.control['smart_sent']:,} / {model.control['smart_sent']:,}"
        lost = model.control["smart_lost"] + model.control["acks_lost"]
        control = [sent, f"{rtl.control['dropped_by_routers']:,} / {lost:,}"]
        checks.append([*case, *(f"{count:,}" for count in counts), *control])

    heading = ["mean delay", "model's error", "99th percentile", "loss", "busiest link", "target"]
    heading.append("error in the last quarter")
    counted = ["slots", "delivered", "lookups", "rewards"]
    counted += ["smart packets", "control packets dropped"]
    return f"""## Real routers beside the model

`neuroswitch net NETWORK --load L --slots S`, with `--engine rtl` and with
`--router-timing real`, on the same packets. Each pair is RTL / model, over the second half of one
run; delays are in slots.
The target is {_TARGET_DELAY:.0%} on mean delay and half a point on loss. Each load is given beside
the capacity that the model finds. With Abilene's own demands, the largest node's local port sets
that; equal demands load the links instead. The last column shows how much of an error is left from
the start, when sources hold their data until they have routes. Near capacity a run's mean delay
also varies by a tenth or more with the routers' random choices. The cycles of
[the model](net.md#the-rtls-timing-in-the-model) are read from the RTL, and none is fitted. Its
rules were chosen with the shorter run at 1.08 in view, and the ring was run only afterwards.

{table([*_CASE, *heading], rows)}
Every delivery was checked byte for byte, and every lookup and reward replayed bit for bit through
the golden model.

{table([*_CASE, *counted], checks)}"""
