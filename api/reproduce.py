"""`reproduce`: a paper's table or figure beside ours."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from neuroswitch.fpga.files import publish
from neuroswitch.hdl.parameters import ParameterError, checked_whole
from neuroswitch.sim.reproduce.comparison import Cell, Claim, Comparison, Settings
from neuroswitch.sim.study.files import save_study
from neuroswitch.sim.study.progress import Progress, silent


class Entry(NamedTuple):
    title: str
    function: str
    """`module:function` in `sim/reproduce/`, from `Settings` to a `Comparison`."""
    options: tuple[str, ...] = ("slots", "ports", "seed")
    """The settings that it uses."""


ENTRIES = {
    "rearrangement": Entry("Brown 1991: calls moved to make room", "circuit:bounds", ("seed",)),
    "table-4.1a": Entry("Brown 1991: buffers for Bernoulli traffic", "buffers:bernoulli"),
    "table-4.1b": Entry("Brown 1991: buffers for batch traffic", "buffers:batch"),
    "table-4.2": Entry("Brown 1991: shared memory of the hybrid switch", "hybrid:shared_memory"),
    "figure-4.5": Entry("Brown 1991: smoothing by prompts", "curves:smoothing"),
    "figure-4.6": Entry("Brown 1991: queues by size of switch", "curves:by_size"),
    "figure-4.7": Entry("Brown 1991: queues under batch traffic", "curves:batches"),
    "figure-4.8": Entry("Brown 1991: greedy, analog and optimal", "curves:performance_range"),
    "figure-4.9": Entry("Brown 1991: control architectures", "curves:architectures"),
    "spp-cases": Entry("Kocak et al. 2003: the two worked cases", "processor:worked_cases", ()),
    "network-test": Entry("Kocak et al. 2003: the network test", "routing:network_test", ()),
    "figure-2": Entry("Brown 1995: learning from initial errors", "array:errors", ("seed",)),
    "figure-3": Entry("Brown 1995: choices of target", "array:targets", ("seed",)),
    "figure-4": Entry("Brown 1995: success against size", "array:sizes", ("seed",)),
    "figure-5": Entry("Brown 1995: the limit that noise sets", "array:noise", ("seed",)),
}


@dataclass(frozen=True)
class Reproduction:
    name: str
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    claims: tuple[Claim, ...]
    note: str


def reproduce(
    name: str,
    *,
    slots: int | None = None,
    ports: int | None = None,
    seed: int | None = None,
    output: str | Path | None = None,
    progress: Progress = silent,
) -> Reproduction:
    """Measure what the entry `name` of `ENTRIES` shows. `output` is a folder for the files."""
    if (entry := ENTRIES.get(name := name.lower())) is None:
        raise ParameterError(
            f"There is nothing called {name!r}; give one of: {', '.join(ENTRIES)}."
        )
    given = {"slots": slots, "ports": ports, "seed": seed}
    for option, value in given.items():
        if value is not None and option not in entry.options:
            raise ParameterError(f"--{option} does not apply to {name}; leave it out.")
    seed = 1 if seed is None else checked_whole("--seed", seed, 0, 2**32 - 1)
    if output is not None:
        publish(output, {})

    settings = Settings(slots, ports, seed, progress)
    found: Comparison = resolve_name(f"neuroswitch.sim.reproduce.{entry.function}")(settings)
    result = Reproduction(name, entry.title, found.columns, found.rows, found.claims, found.note)
    if output is not None:
        save_study(
            output,
            name,
            parameters={option: getattr(settings, option) for option in entry.options},
            result=result,
            tables={name: [result.columns, *result.rows]},
            plots={name + part: plot for part, plot in found.plots.items()},
        )
    return result
