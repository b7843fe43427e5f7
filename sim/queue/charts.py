"""The tables and plots of a queueing study."""

import numpy as np

from ..study.files import Rows
from ..study.plots import Line, Plot
from ..study.statistics import share_above
from .result import Flow, QueueResult
from .tails import LOSSES, GeometricTail


def tables(result: QueueResult) -> dict[str, Rows]:
    above = share_above(result.queue_counts).tolist()
    sizes = [(size, count, above[size]) for size, count in enumerate(result.queue_counts) if count]
    heading = (
        "load stable throughput loss mean_queue mean_wait mean_wait_low mean_wait_high wait_99"
    )
    points = []
    for p in result.curve or [result.point]:
        waits = (p.mean_wait, *(p.mean_wait_interval or (None, None)), p.wait_99)
        points.append((p.load, p.stable, p.throughput, p.loss, p.mean_queue, *waits))
    return {
        "flows": [Flow._fields, *result.flows],
        "tail": [("cells", "samples", "share_above"), *sizes],
        "delay": [heading.split(), *points],
    }


def plots(result: QueueResult) -> dict[str, Plot]:
    return {"tail": _tail(result), "delay": _delay(result)}


def _tail(result: QueueResult) -> Plot:
    counts = np.array(result.queue_counts)
    lines = [Line("counted", range(len(counts) - 1), share_above(counts)[:-1].tolist())]
    if last := result.buffer[LOSSES[-1]]:
        tail = GeometricTail.fit(counts)
        sizes = (tail.start, last)
        lines.append(Line("Appendix 4.A's fit", sizes, [*map(tail.above, sizes)], dashed=True))
    return Plot(
        f"{result.title}, load {result.load:.3g}",
        "buffer B, cells",
        "Pr(queue > B)",
        lines,
        log_y=True,
        note="" if result.stable else result.verdict,
    )


def _delay(result: QueueResult) -> Plot:
    points = result.curve or (result.point,)
    # Lost cells keep the queues short, so their waits mean something even in overload.
    shown = [p for p in points if (p.stable or p.loss) and p.mean_wait_interval]
    loads, late = [p.load for p in shown], [p for p in shown if p.wait_99 is not None]
    lines = [
        Line(
            "mean, with 95% interval",
            loads,
            [p.mean_wait or 0 for p in shown],
            [p.mean_wait_interval or (0, 0) for p in shown],
        ),
        Line("99th percentile", [p.load for p in late], [p.wait_99 or 0 for p in late]),
    ]
    left_out = ", ".join(f"{p.load:.3g}" for p in points if p not in shown)
    note = f"Left out, as unstable or not settled: load {left_out}." if left_out else ""
    return Plot(result.title, "load, cells a slot at an input", "wait, slots", lines, True, note)
