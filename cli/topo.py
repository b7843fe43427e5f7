"""`neuroswitch topo`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.sim.study.files import json_text

from .options import Json
from .study_report import StudyOutput, cell_text, print_rows

_NETWORKS = (
    "A topohub name such as sndlib/abilene, a GraphML, GML or CSV file, "
    "or ring:N, mesh:RxC, torus:RxC or fattree:K."
)
NetworkName = Annotated[str, Parameter(help=_NETWORKS)]
DemandFile = Annotated[
    Path | None, Parameter(help="A CSV file: rows of source, target and rate, or a matrix.")
]
_COUNTS = ("nodes", "links", "components", "max_degree", "diameter", "demands")


def topo(
    network: NetworkName,
    /,
    *,
    demands: DemandFile = None,
    seed: Annotated[int, Parameter(help="Seed of the generated demands.")] = 1,
    output: StudyOutput = None,
    json: Json = False,
) -> None:
    result = api.topo(network, demands=demands, seed=seed, output=output)
    if json:
        print(json_text(result), end="")
        return
    delays = map(cell_text, (result.min_delay, result.max_delay, result.mean_delay))
    print(f"{result.name}\n")
    print_rows(
        [
            *((name, getattr(result, name)) for name in _COUNTS),
            ("delay", "{} to {} slots, mean {}".format(*delays)),
        ]
    )
    print("", *result.assumptions, sep="\n")
