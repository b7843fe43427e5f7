"""What `neuroswitch queue --frame-beats` prints."""

from neuroswitch.api.queue_frames import delay_table
from neuroswitch.sim.switch.frame_study import FrameResult

from .study_report import cell_text, interval_text, print_rows, ranks_text


def print_frames(result: FrameResult) -> None:
    frames = "the mix" if result.frame_beats == "mix" else f"{result.frame_beats} beats a frame"
    print(
        f"{result.ports}-port {result.fabric} switch, {frames}, {result.traffic} traffic, "
        f"load {result.load:.4g}, {result.cycles:,} cycles\n"
    )
    notes = {name: interval_text(interval) for name, interval in result.intervals.items()}
    notes["max_latency"] = ranks_text(result.latency_percentiles)
    names = (
        "throughput",
        "stalled",
        "loss",
        "mean_latency",
        "min_latency",
        "max_latency",
        "frames",
    )
    print_rows([name, cell_text(getattr(result, name)), notes.get(name, "")] for name in names)
    if result.curve:
        print()
        print_rows(delay_table(result))
