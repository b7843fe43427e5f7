"""The load balancer's speed and area, and what it loses on bursty traffic."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any

from neuroswitch.api import synth
from neuroswitch.hdl.balancer import BalancerParameters
from neuroswitch.sim.balancer.bursts import (
    CYCLES_PER_SLOT,
    REPORT_SLOTS,
    Bursts,
    Outcome,
    by_balancer,
    by_random_links,
    by_static_hash,
)

from .chips import AREA, area, by_seed, chip
from .page import options_text, table

_SEEDS = range(101, 106)
_TUNED_ON = {"equal links": Bursts(), "rates 1, 1, ½, ½": Bursts(periods=(1, 1, 2, 2))}
_OTHERS = {
    "load 0.6": Bursts(load=0.6),
    "load 0.95": Bursts(load=0.95),
    "depths known at once": Bursts(staleness=0),
    "depths 32 slots late": Bursts(staleness=32),
    "bursts of 4, load 0.9": Bursts(burst=4, load=0.9),
    "bursts of 64": Bursts(burst=64),
    "queues of 16": Bursts(queue=16),
    "2 equal links": Bursts(periods=(1, 1)),
    "rates 1, ¼": Bursts(periods=(1, 4)),
    "rates 1, ½, ¼": Bursts(periods=(1, 2, 4)),
    "rates 1, 1, 1, 1, ½, ½, ¼, ¼": Bursts(periods=(1, 1, 1, 1, 2, 2, 4, 4), slots=100_000),
    "16 equal links": Bursts(periods=(1,) * 16, slots=50_000),
}


def fpga() -> str:
    cases: list[tuple[dict[str, Any], int]] = [
        ({}, 3),
        ({"flowlets": 0, "destinations": 256, "counter_bits": 4}, 1),
    ]
    rows = []
    for options, seeds in cases:
        result = synth(BalancerParameters(**options), board="ulx3s-85f", seeds=seeds)
        speed = [f"{result.fmax_mhz:.1f}", by_seed(result)]
        cycles = [result.timing[name] for name in ("lookup_latency", "report_interval")]
        rows.append([options_text(options), *speed, *area(result), *cycles])
    heading = ["parameters", "MHz", "by seed", *AREA, "lookup latency", "report interval"]
    return f"""## Load balancer on an FPGA

`neuroswitch synth balancer --board ulx3s-85f`: {chip(result)}. Each takes one lookup a
clock, and the area includes the smart packet processor. The target for the defaults is 135 MHz.

{table(heading, rows)}"""


def loss() -> str:
    default, rows = Bursts(), []
    for name, bursts in (_TUNED_ON | _OTHERS).items():
        ports = len(bursts.periods)
        hashed = _over_seeds(by_static_hash, bursts)
        two = _over_seeds(partial(by_random_links, choices=2), bursts)
        shallowest = _over_seeds(partial(by_random_links, choices=ports), bursts)
        ours = _over_seeds(partial(by_balancer, parameters=BalancerParameters(ports)), bursts)
        wins = sum(mine.loss <= theirs.loss for mine, theirs in zip(ours, two, strict=True))
        losses = [_percent(each, "loss") for each in (hashed, shallowest, two, ours)]
        reordered = [_percent(each, "reordered") for each in (two, ours)]
        rows.append([name, *losses, f"{wins} of {len(_SEEDS)}", *reordered])
    heading = ["traffic", "static hash", "shallowest", "two choices", "`balancer`"]
    heading += [
        "seeds won or tied",
        "reordered: two choices",
        "reordered: `balancer`",
    ]
    return f"""## Load balancer on bursty traffic

Packets lost, as the mean of {len(_SEEDS)} seeds, from the golden model (`sim/balancer/bursts`),
with every option but `--ports` at its default. The target is to lose no more than "two choices",
which starts each burst on the shallower of two random links. "Shallowest" compares all the links.
Both are told where each burst starts, while the balancer must wait for its gap. The static hash is
a perfect one, with the same number of streams on each link.

Unless a row says otherwise, there are 4 links with queues of {default.queue} packets, the load is
{default.load}, and depths are known {default.staleness} slots late. A slot is one packet's time on
the fastest link, or {CYCLES_PER_SLOT} cycles. There are 16 streams a link, whose bursts have
{default.burst} packets on average, one in every second slot. Every {REPORT_SLOTS} slots, each
link's mean wait is reported as its cost. The constants of placement were chosen on the first two
rows only, and on other seeds.

{table(heading, rows)}
What each part contributes, as packets lost, with those reordered in brackets:

{table(["balancer", *_TUNED_ON], _parts())}"""


def _parts() -> list[list[str]]:
    default = BalancerParameters()
    variants: dict[str, Callable[[Bursts], Outcome]] = {
        "defaults": partial(by_balancer, parameters=default),
        "no reports, so an even split": partial(by_balancer, parameters=default, reports=False),
    }
    options: dict[str, Any]
    for options in ({"gap_cycles": 256}, {"gap_cycles": 2048}, {"flowlets": 512}, {"flowlets": 0}):
        parameters = BalancerParameters(**options)
        variants[options_text(options)] = partial(by_balancer, parameters=parameters)
    rows = []
    for name, policy in variants.items():
        outcomes = [_over_seeds(policy, bursts) for bursts in _TUNED_ON.values()]
        cells = (f"{_percent(each, 'loss')} ({_percent(each, 'reordered')})" for each in outcomes)
        rows.append([name, *cells])
    return rows


def _over_seeds(policy: Callable[[Bursts], Outcome], bursts: Bursts) -> list[Outcome]:
    return [policy(replace(bursts, seed=seed)) for seed in _SEEDS]


def _percent(outcomes: list[Outcome], field: str) -> str:
    share = mean(getattr(outcome, field) for outcome in outcomes)
    return f"{share:.2%}" if share else "0"
