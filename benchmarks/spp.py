"""The smart packet processor's speed and area."""

from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from neuroswitch.api import synth
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters
from neuroswitch.sim.compiled import CompiledRtl
from neuroswitch.sim.spp import Lookups, Rewards, SppModel
from neuroswitch.sim.spp.stimulus import random_stimulus, tricky_keys

from .chips import AREA, area, by_seed, chip
from .page import options_text, table
from .timing import command_seconds, least_seconds, machine

_PAPER_MHZ, _PAPER_LOOKUP_CYCLES, _PAPER_UPDATE_CYCLES = 50, 6, 55
_PAPER_BEST_LOOKUPS = 70


def against_the_paper() -> str:
    result = synth(SppParameters(), board="ulx3s-85f")
    mhz, cycles = result.fmax_mhz, result.timing
    updates = _PAPER_MHZ / _PAPER_UPDATE_CYCLES

    def rate(name: str, ours: float, paper: float, target: str) -> list[str]:
        return [f"{name}, million/s", f"{ours:.1f}", target, f"{paper:.3g}", f"{ours / paper:.1f}×"]

    def time(name: str, ours: int, paper: int, target: str) -> list[str]:
        ours_ns, paper_ns = 1000 * ours / mhz, 1000 * paper / _PAPER_MHZ
        figure = f"{ours_ns:.0f} ns ({ours} cycles)"
        return [name, figure, target, f"{paper_ns:,.0f} ns", f"{paper_ns / ours_ns:.1f}×"]

    rows = [
        rate("lookups while learning", mhz, _PAPER_BEST_LOOKUPS, "160"),
        time("lookup latency", cycles["lookup_latency"], _PAPER_LOOKUP_CYCLES, "5 cycles"),
        rate("updates, different keys", mhz / cycles["update_interval"], updates, "1 a clock"),
        rate("updates, one key", mhz / cycles["same_key_interval"], updates, "1 in 8 cycles"),
        time("reward to new route", cycles["reward_to_route"], _PAPER_UPDATE_CYCLES, "300 ns"),
        ["LUT4", f"{result.lut4:,}", "8,000", "", ""],
    ]
    return f"""## Smart packet processor against the paper

`neuroswitch synth spp --board ulx3s-85f`: {chip(result)}, {by_seed(result)} MHz by seed,
{result.ff:,} flip-flops, {result.bram} block RAMs, {result.dsp} multipliers.
The bench holds the RTL to these cycle counts. The paper's chip is a 0.6 µm ASIC at 50 MHz, with
the same 4 ports and 16 keys of 68 bits. Its 70 million lookups/s is its own estimate from path
delays; clocked, it does 8.3 million.

{table(["", "ours", "target", "Kocak et al.", "gain"], rows)}"""


def sizes() -> str:
    cases: list[tuple[dict[str, Any], str, int]] = [
        ({}, "ecpix5-85f", 3),
        ({"entries": 1024}, "ulx3s-85f", 3),
        ({"ports": 64}, "ulx3s-85f", 1),
        ({"lanes": 1, "entries": 8, "key_bits": 20, "counter_bits": 16}, "icebreaker", 1),
    ]
    rows = []
    for options, board, seeds in cases:
        result = synth(SppParameters(**options), board=board, seeds=seeds)
        cycles = [result.timing[n] for n in ("lookup_latency", "update_interval", "reward_visible")]
        rows.append(
            [
                options_text(options),
                chip(result),
                f"{result.fmax_mhz:.1f}",
                by_seed(result),
                *area(result),
                *cycles,
            ]
        )
    heading = ["parameters", "device", "MHz", "by seed", *AREA]
    return f"""## Smart packet processor at other sizes and on other boards

`neuroswitch synth spp`, on `ecpix5-85f`, `ulx3s-85f` and `icebreaker`. Each does one lookup a
clock. The targets are 200 MHz for the first row, and 125 MHz with 1,024 entries.

{table([*heading, "lookup latency", "update interval", "reward visible"], rows)}"""


def software() -> str:
    rows = []
    options: dict[str, Any]
    for options in ({}, {"entries": 1024}, {"ports": 16}):
        parameters = SppParameters(**options)
        rates = (_rtl_rate(parameters), *_model_rates(parameters))
        rows.append([options_text(options), *(f"{rate / 1e6:.1f}" for rate in rates)])
    with TemporaryDirectory() as folder:
        commands = {"--help": [], "gen spp": ["-o", folder], "check spp": []}
        times = [
            [f"`{words}`", f"{command_seconds(*words.split(), *more):.2f}"]
            for words, more in commands.items()
        ]
    return f"""## Smart packet processor in software

{machine()}. Millions a second, on random traffic. The targets for the default core
are 1 million RTL cycles and 10 million model updates.

{table(["parameters", "compiled RTL cycles", "model updates", "model lookups"], rows)}
Whole commands, with the cache warm. The target for `--help` is 0.3 s.

{table(["command", "seconds"], times)}"""


def _rtl_rate(parameters: SppParameters, cycles: int = 500_000) -> float:
    rtl = CompiledRtl(SmartPacketProcessor(parameters))
    stimulus = random_stimulus(parameters, np.random.default_rng(1), cycles)
    return cycles / least_seconds(lambda: rtl.run(stimulus))


def _model_rates(parameters: SppParameters, count: int = 1_000_000) -> tuple[float, float]:
    rng, model = np.random.default_rng(1), SppModel(parameters, compiled=True)
    keys = rng.choice(tricky_keys(parameters, rng)[-parameters.entries :], count).astype(np.int64)
    cycles, ports = np.arange(count), rng.integers(0, parameters.ports, count)
    rewards = Rewards(cycles, keys, ports, rng.integers(0, 1 << 16, count))
    lookups = Lookups(cycles, keys, ports, np.zeros_like(ports), np.full_like(ports, -1))
    no_rewards, no_lookups = Rewards(*(c[:0] for c in rewards)), Lookups(*(c[:0] for c in lookups))
    return (
        count / least_seconds(lambda: model.replay(no_lookups, rewards)),
        count / least_seconds(lambda: model.replay(lookups, no_rewards)),
    )
