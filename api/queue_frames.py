"""`queue --frame-beats`: the real switch, measured on frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from neuroswitch.fpga.files import publish
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.queue.parameters import QueueParameters
from neuroswitch.sim.study.files import Rows, save_study
from neuroswitch.sim.study.plots import Line, Plot
from neuroswitch.sim.study.progress import Progress, silent
from neuroswitch.sim.switch.frame_study import FrameResult, study_frames

from .queue import checked_loads


def queue_frames(
    parameters: QueueParameters,
    *,
    loads: Sequence[float] = (),
    output: str | Path | None = None,
    progress: Progress = silent,
) -> FrameResult:
    """Measure the throughput, latency and loss of the `switch` core's compiled RTL.

    `loads` are further loads, for the result's `curve`. `output` is a folder for its files.
    """
    if not isinstance(parameters, QueueParameters) or parameters.frame_beats is None:
        raise ParameterError("There are no frames to study; give QueueParameters(frame_beats=…).")
    loads = checked_loads(loads)
    if output is not None:
        publish(output, {})

    result = study_frames(parameters, progress)
    if loads:
        others = {*loads} - {result.load}
        curve = [study_frames(replace(parameters, load=load), progress) for load in sorted(others)]
        result = replace(result, curve=tuple(sorted([result, *curve], key=lambda each: each.load)))
    if output is not None:
        save_study(
            output,
            "queue",
            parameters=parameters.summary() | {"rates": parameters.rates, "loads": loads},
            result=result,
            tables={"delay": delay_table(result)},
            plots={"delay": _delay_plot(result)},
        )
    return result


def delay_table(result: FrameResult) -> Rows:
    names = ("load", "throughput", "stalled", "loss", "mean_latency")
    yield (*names, "latency_99")
    for point in result.curve or [result]:
        yield (*(getattr(point, name) for name in names), point.latency_percentiles["99"])


def _delay_plot(result: FrameResult) -> Plot:
    points = [point for point in result.curve or [result] if point.frames]
    line = Line("mean", [p.load for p in points], [p.mean_latency or 0 for p in points])
    title = f"{result.ports}-port {result.fabric} switch, frames of {result.frame_beats} beats"
    return Plot(title, "load", "latency (cycles)", [line])
