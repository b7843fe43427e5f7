"""The arbiter's buffers, throughput and fairness, and the simulator that measures them."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from statistics import mean
from typing import Any

import numpy as np

from neuroswitch.api import queue, reproduce
from neuroswitch.hdl.wta import ArbiterParameters
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.queue.result import QueueResult
from neuroswitch.sim.queue.study import THESIS_SLOTS
from neuroswitch.sim.queue.tails import fitted_buffers
from neuroswitch.sim.reproduce.buffers import BERNOULLI, LOADS

from .page import table
from .timing import command_seconds, least_seconds, machine

_BUFFER_TARGETS = {("banyan", 32): (22, 29), ("banyan", 8): (16, 24), ("crossbar", 32): (12, 15)}
_SWITCHES = list(product(("banyan", "crossbar"), (8, 32)))
_SATURATED = {"load": 1, "buffer": 64}
_BOOKSIM_SLOTS = 3200
_HEADING = ["fabric", "ports", "case", "ours", "target", "met"]

Row = list[object]


def study(**options: Any) -> QueueResult:
    return queue(QueueParameters(**options))


def _met(condition: object) -> str:
    return "yes" if condition else "**no**"


def spelled(sizes: Any) -> str:
    return " / ".join("-" if size is None else str(size) for size in sizes)


def buffers(samples: int = 120_000_000) -> str:
    rows = []
    for fabric, ports in _SWITCHES:
        for load, thesis in zip(LOADS, BERNOULLI[fabric, "analog", ports], strict=True):
            slots = samples // ports // (1 if load == LOADS[-1] else 10)
            result = study(fabric=fabric, ports=ports, load=load, slots=slots)
            fitted, counted = result.buffer.values(), result.buffer_counted.values()
            target = _BUFFER_TARGETS.get((fabric, ports), thesis) if load == LOADS[-1] else thesis
            met = all(ours and ours <= most for ours, most in zip(fitted, target, strict=False))
            sizes = map(spelled, (fitted, counted, thesis, target))
            gain = f"{thesis[1] / result.buffer['1e-6']:.1f}×" if result.buffer["1e-6"] else "-"
            rows.append([fabric, ports, load, f"{slots:,}", *sizes, _met(met), gain])
    heading = ["fabric", "ports", "load", "slots", "fitted", "counted", "thesis", "target", "met"]
    return f"""## Buffers that the arbiter needs

`neuroswitch queue --fabric F --ports N --load L --slots S`: uniform Bernoulli traffic, and the
default arbiter. Cells an input for a loss of 1e-3 / 1e-6 / 1e-9, fitted as in the thesis, and
counted where the run is long enough. The thesis's figures are its neural network's.

{table([*heading, "gain at 1e-6"], rows)}"""


def rounds(slots: int = 3_750_000) -> str:
    rows = []
    for count in (2, 3, 4, 5):
        result = study(ports=32, load=0.9, rounds=count, slots=slots)
        cycles = ArbiterParameters(ports=32, rounds=count).decision_cycles
        sizes = map(spelled, (result.buffer.values(), result.buffer_counted.values()))
        rows.append([count, cycles, f"{result.mean_queue:.1f}", *sizes])
    return f"""## Buffers against decision time

`neuroswitch queue --ports 32 --load 0.9 --rounds R --slots {slots}`, with buffers as above. The
default is 3 rounds. The aim beyond the target is a fitted 20 / 28.

{table(["rounds", "cycles a decision", "mean queue", "fitted", "counted"], rows)}"""


def throughput(slots: int = 100_000) -> str:
    rows = []
    for (fabric, ports), traffic in product(_SWITCHES, ("uniform", "hot-permutation", "diagonal")):
        case = {"fabric": fabric, "ports": ports, "traffic": traffic, "slots": slots}
        seeds = range(1, 9 if traffic == "diagonal" else 2)
        carried = [study(seed=seed, **case, **_SATURATED).throughput for seed in seeds]
        target = 0.92 if (fabric, traffic) == ("banyan", "diagonal") else 0.97
        spread = f" ({min(carried):.3f} to {max(carried):.3f})" * (len(carried) > 1)
        ours = f"{mean(carried):.3f}{spread}"
        rows.append([fabric, ports, traffic, ours, target, _met(mean(carried) >= target)])
    many = {"ports": 32, "traffic": "diagonal", "slots": slots // 5, **_SATURATED}
    overall = mean(study(seed=seed, **many).throughput for seed in range(1, 49))
    rows.append(["banyan", 32, "diagonal, 48 pairs", f"{overall:.3f}", 0.92, _met(overall >= 0.92)])
    return f"""## Throughput of the arbiter

`neuroswitch queue --load 1 --buffer 64 --slots {slots}`. Diagonal traffic is the mean over the
pairs of permutations of seeds 1 to 8.

{table(_HEADING, rows)}"""


def fairness(slots: int = 100_000) -> str:
    rows = [
        [fabric, ports, *row]
        for fabric, ports in _SWITCHES
        for cases in (_permutations, _light_loads, _priority)
        for row in cases({"fabric": fabric, "ports": ports}, slots)
    ]
    return f"""## Fairness and priority of the arbiter

`neuroswitch queue`, {slots:,} slots. Overload is `--load 1 --buffer 64`. A share is a flow's
throughput over its max-min fair rate. A fabric's limit is the load that fills its busiest link.

{table(_HEADING, rows)}"""


def _permutations(switch: dict[str, Any], slots: int) -> Iterator[Row]:
    patterns: dict[str, dict[str, Any]] = {
        "identity": {"traffic": "identity"},
        **{f"shift by {by}": {"traffic": "shift", "shift": by} for by in (1, 3)},
        "bit reversal": {"traffic": "bit-reversal"},
        "one hot output": {"traffic": "hot-output", "hot_share": 1},
    }
    for name, pattern in patterns.items():
        beyond = study(slots=slots, **switch, **pattern, **_SATURATED)
        if "hot_share" not in pattern:
            load = 0.95 / beyond.busiest_link
            loss = study(slots=slots, load=load, buffer=64, **switch, **pattern).loss
            case = f"{name} at load {load:.3g}, 95% of the limit, 64 cells"
            yield [case, f"loss {loss:.2g}", "99% carried", _met(loss < 0.01)]
        assert beyond.fairness
        least, most = beyond.fairness.least, beyond.fairness.most
        shares = f"shares {least:.3f} to {most:.3f}"
        yield [f"{name} at load 1", shares, "0.9 to 1.1", _met(least >= 0.9 and most <= 1.1)]


def _light_loads(switch: dict[str, Any], slots: int) -> Iterator[Row]:
    for load in (0.001, 0.01):
        wait = study(load=load, slots=slots, **switch).mean_wait or 0
        yield [f"uniform at load {load}", f"mean wait {wait:.2f}", "under 1", _met(wait < 1)]

    # Input 0 leaves a saturated permutation, and competes for the outputs of the others.
    flows = study(traffic="permutation", load=1, slots=100, **switch).flows
    others = [(flow.input, flow.output) for flow in flows if flow.input != 0]
    arbiter = QueueParameters(**switch).arbiter
    assert arbiter
    span = min(slots, 20_000)
    trace = [(slot, *pair, 0) for slot in range(span) for pair in others]
    trace += [(span * (n + 1) // 64, 0, output, 0) for n, (_, output) in enumerate(others)]
    longest = max(f.max_wait for f in study(trace=trace, **switch).flows if f.input == 0)
    bound = arbiter.wait_bound
    case = "lone cells against a permutation"
    yield [case, f"longest wait {longest}", f"{bound:,}", _met(longest <= bound)]

    for name, outputs in (("one output", others[0][1]), ("all outputs", slice(None))):
        rates = np.zeros((arbiter.ports, arbiter.ports))
        rates[tuple(np.transpose(others))] = rates[0, outputs] = 1
        rates[0] *= 0.1 / rates[0].sum()
        result = study(rates=rates, buffer=64, slots=slots, **switch)
        lost = sum(flow.lost for flow in result.flows if flow.input == 0)
        case = f"load 0.1 to {name}, against a permutation"
        yield [case, f"{lost:,} cells lost", 0, _met(lost == 0)]


def _priority(switch: dict[str, Any], slots: int) -> Iterator[Row]:
    for traffic in ("uniform", "hot-output"):
        result = study(traffic=traffic, high_share=0.1, slots=slots, **switch, **_SATURATED)
        high, low = result.classes.values()
        fast, slow = high.mean_wait or 0, low.mean_wait or 0
        share = low.sent / (low.sent + high.sent)
        yield [
            f"{traffic} overload, 10% high priority",
            f"mean waits {fast:.1f} and {slow:.1f}; {share:.0%} of those sent are low",
            "high under half of low; over 85%",
            _met(fast < slow / 2 and share > 0.85),
        ]


def speed(slots: int = 1_000_000) -> str:
    rows: list[Row] = []
    for fabric in ("banyan", "crossbar"):
        rate = slots / least_seconds(partial(study, fabric=fabric, ports=32, slots=slots))
        ours = f"{rate:,.0f} slots/s, {rate / _BOOKSIM_SLOTS:.0f}× BookSim"
        rows.append([fabric, 32, "model at load 0.9", ours, "320,000", _met(rate >= 320_000)])
    seconds = command_seconds("queue")
    case = "`neuroswitch queue`, cache warm"
    rows.append(["banyan", 8, case, f"{seconds:.2f} s", "2 s", _met(seconds < 2)])
    for fabric in ("banyan", "crossbar"):
        options = {"fabric": fabric, "slots": slots, "high_share": 0.1}
        model, rtl = (study(engine=engine, **options).digest for engine in ("model", "rtl"))
        case = f"digest of the RTL's grants over {slots:,} slots"
        rows.append([fabric, 8, case, f"`{rtl}`", f"the model's, `{model}`", _met(rtl == model)])
    return f"""## Speed of the queueing study

{machine()}. BookSim 2 ran a 32-port crossbar with iSLIP at load 0.9 at about
{_BOOKSIM_SLOTS:,} cycles/s, in a separate measurement that this part does not repeat. It also
models credits and virtual channels, which this study does not.

{table(_HEADING, rows)}"""


def against_the_thesis(slots: int | None = None) -> str:
    result = reproduce("table-4.1a", slots=slots)
    rows = []
    for first in range(0, len(result.rows), 3):
        columns = list(zip(*result.rows[first : first + 3], strict=True))
        rows.append([*result.rows[first][:4], *map(spelled, columns[5:9])])
    return f"""## Table 4.1a of the thesis

`neuroswitch reproduce table-4.1a`. Cells an input for a loss of 1e-3 / 1e-6 / 1e-9.
[Reproductions](reproduce.md#where-the-analog-model-differs) discusses the differences.

{table([*result.columns[:4], *result.columns[5:9]], rows)}
How the analog model's figures vary, in the cells that differ most:

{_analog_spread(slots or THESIS_SLOTS)}"""


def _analog_spread(slots: int) -> str:
    rows = []
    for fabric, ports, load in (("banyan", 8, 0.75), ("banyan", 8, 0.9), ("crossbar", 32, 0.9)):
        analog = partial(study, policy="analog", fabric=fabric, ports=ports, load=load, slots=slots)
        runs = [*(analog(seed=seed) for seed in range(1, 6)), analog(prompt=0)]
        *seeds, unprompted = (fitted_buffers(np.array(run.queue_counts)).values() for run in runs)
        spans = (f"{min(sizes)}–{max(sizes)}" for sizes in zip(*seeds, strict=True))
        thesis = BERNOULLI[fabric, "analog", ports][LOADS.index(load)]
        rows.append([fabric, ports, load, *map(spelled, (thesis, spans, unprompted))])
    return table(["fabric", "ports", "load", "thesis", "seeds 1 to 5", "`--prompt 0`"], rows)
