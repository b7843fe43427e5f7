"""The studies that a sweep can run, and running one point of one."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import cached_property, lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_type_hints

from neuroswitch import api
from neuroswitch.hdl.parameters import Parameters
from neuroswitch.sim.sweep.jobs import Measures, SweepError
from neuroswitch.sim.sweep.measures import flattened

Options = Mapping[str, Any]
Axes = dict[str, tuple[Any, ...]]
"""The values that one case of a sweep gives each of its options."""


@dataclass(frozen=True)
class Study:
    """A command that takes its parameters and nothing else. Its classes are named, not imported."""

    name: str
    parameters: str
    """`module:Class`."""
    results: tuple[str, ...]
    """`module:Class` of each kind of result."""
    headlines: tuple[str, ...]
    """The measures that are printed and plotted, unless the user names others."""
    shares: tuple[str, ...]
    """The measures that cannot exceed 1."""
    steady: str | None = None
    """The yes-or-no measure that says whether a run reached a steady state."""
    inputs: Options = field(default_factory=dict)
    """The types of the command's options that are not among its parameters."""
    numbered: tuple[str, ...] = ()
    """The result's lists whose items become columns."""
    seeded: tuple[str, ...] = ()
    """The parameters whose default follows the seed."""

    @cached_property
    def specs(self) -> dict[str, Field[Any]]:
        return {spec.name: spec for spec in fields(resolve_name(self.parameters)) if spec.init}

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of every option."""
        hints = get_type_hints(resolve_name(self.parameters))
        own = {name: Path if self.reader(name) else hints[name] for name in self.specs}
        return {**self.inputs, **own}

    @property
    def result_fields(self) -> set[str]:
        return {spec.name for kind in self.results for spec in fields(resolve_name(kind))}

    def reader(self, option: str) -> str | None:
        """Of a parameter that is given as a file."""
        return self.specs[option].metadata.get("reader") if option in self.specs else None

    def is_file(self, option: str, value: Any, folder: Path) -> bool:
        return self.types[option] is Path

    def make(self, options: Options, read: Callable[[str, Path], Any]) -> Parameters:
        """`read` takes a reader's name and a path."""
        given = {
            name: read(reader, value) if (reader := self.reader(name)) else value
            for name, value in options.items()
            if name in self.specs
        }
        return resolve_name(self.parameters)(**given)

    def upgraded(self, grids: list[Axes]) -> list[Axes]:
        """Return the cases of a file of format 1, as the present format would give them."""
        return grids

    def settler(self) -> Callable[[Any, Options], Options]:
        """A function that gives `settled`, and refuses what the parameters alone could not."""
        return self.settled

    def settled(self, parameters: Parameters, options: Options) -> Options:
        """Every option but the seed, alike whether a default was written out or left out."""
        as_given = (*self.inputs, *self.seeded, *filter(self.reader, self.specs))
        return {
            name: options.get(name) if name in as_given else getattr(parameters, name)
            for name in self.types
            if name != "seed"
        }

    def run(self, parameters: Any, options: Options) -> Any:
        inputs = {name: options[name] for name in self.inputs if name in options}
        return getattr(api, self.name)(parameters=parameters, **inputs)

    def news(self, measures: Measures, given: Collection[str]) -> Measures:
        """A result repeats its options. Only numbers that were left to the study are kept."""
        return {
            f"actual_{name}" if name in self.types else name: value
            for name, value in measures.items()
            if name not in self.types or (name not in given and type(value) in (int, float))
        }

    def cautions(self, points: Iterable[Measures]) -> list[str]:
        """What a reader of the means has to know."""
        flag = self.steady
        count = sum(not measures.get(flag, True) for measures in points) if flag else 0
        text = (
            f"In {count:,} of the points the queues were not shown to be {flag}, so their delays "
            f"depend on the slots; see `{flag}` in points.csv."
        )
        return [text] if count else []


class _Queue(Study):
    def run(self, parameters: Any, options: Options) -> Any:
        return (api.queue if parameters.frame_beats is None else api.queue_frames)(parameters)


class _Net(Study):
    def is_file(self, option: str, value: Any, folder: Path) -> bool:
        from neuroswitch.sim.topology.hub import is_hub_name
        from neuroswitch.sim.topology.shapes import is_shape

        if option != "network":
            return super().is_file(option, value, folder)
        # As a name, it would be taken for a file in the working folder.
        if (folder / value).is_file() or Path(value).is_file():
            return True
        return bool(Path(value).suffix) and not (is_shape(value) or is_hub_name(value))

    def upgraded(self, grids: list[Axes]) -> list[Axes]:
        """In format 1, `learned` meant source routing, and routers were ideal by default.

        A file that tunes either of those keeps that meaning in all its cases.
        """
        from neuroswitch.sim.net.parameters import SOURCE_ONLY

        def gives(*names: str) -> bool:
            return any(name in grid for grid in grids for name in names)

        def from_source(grid: Axes) -> Axes:
            routings = grid.get("routing", ("learned",))
            return grid | {"routing": tuple({"learned": "source"}.get(r, r) for r in routings)}

        if gives("control_share", "local_port"):
            ideal: Axes = {"router_timing": ("ideal",)}
            grids = [grid if "rtl" in grid.get("engine", ()) else ideal | grid for grid in grids]
        return list(map(from_source, grids)) if gives(*SOURCE_ONLY, "destinations") else grids

    def settler(self) -> Callable[[Any, Options], Options]:
        from neuroswitch.sim.net.parameters import USUAL_LOAD
        from neuroswitch.sim.net.plan import plan

        from .networks import read_network

        read = lru_cache(maxsize=64)(read_network)

        def settle(parameters: Any, options: Options) -> Options:
            if "network" not in options:
                raise SweepError('There is no network; add one, as in network = "sndlib/abilene".')
            network = read(options["network"], options.get("demands"), parameters.seed)
            scenario = plan(network, parameters)
            if parameters.engine == "rtl":
                from neuroswitch.sim.net.rtl import routers

                routers(scenario)
            # The other defaults are sized to the demands, which may follow the seed.
            return {
                **self.settled(parameters, options),
                "load": parameters.load or USUAL_LOAD,
                "control_share": parameters.control_share or 1.0,
                "recompute": scenario.recompute_slots,
            }

        return settle


STUDIES = {
    study.name: study
    for study in [
        _Queue(
            "queue",
            "neuroswitch.sim.queue.parameters:QueueParameters",
            results=(
                "neuroswitch.sim.switch.hybrid.result:HybridResult",
                "neuroswitch.sim.switch.frame_study:FrameResult",
            ),
            headlines=("throughput", "loss", "mean_wait", "mean_latency"),
            shares=("throughput", "loss", "stalled", "fairness_jain"),
            steady="stable",
        ),
        _Net(
            "net",
            "neuroswitch.sim.net.parameters:NetParameters",
            results=("neuroswitch.sim.net.result:NetResult",),
            headlines=("capacity_share", "throughput", "total_loss", "loss", "mean_delay"),
            shares=("total_loss", "loss", "worst_demand_loss", "reordered", "peak_control"),
            steady="settled",
            inputs={"network": str, "demands": Path},
            numbered=("events",),
        ),
        Study(
            "calls",
            "neuroswitch.sim.circuit.parameters:CallsParameters",
            results=("neuroswitch.sim.circuit.result:CallsResult",),
            headlines=("blocking", "rearranging", "mean_moved", "mean_cycles"),
            shares=("occupancy", "blocking", "rearranging", "lee"),
        ),
        Study(
            "train",
            "neuroswitch.sim.array.parameters:TrainParameters",
            results=("neuroswitch.sim.array.study:TrainResult",),
            headlines=("before_optimal", "after_valid", "after_optimal", "success"),
            shares=("before_valid", "before_optimal", "after_valid", "after_optimal"),
            seeded=("error_seed",),
        ),
    ]
}


def read_file(reader: str, path: Path) -> Any:
    return resolve_name(reader)(path)


def run_point(options: Options) -> Measures:
    """The function of every job. `options` has the `study`, and its files as paths."""
    study = STUDIES[options["study"]]
    parameters = study.make(options, read_file)
    return flattened(study.run(parameters, options), study.numbered)
