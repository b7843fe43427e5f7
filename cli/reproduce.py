"""`neuroswitch reproduce`."""

from typing import Annotated

from cyclopts import Parameter

from neuroswitch import api
from neuroswitch.api.reproduce import ENTRIES
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.study.files import json_text

from .options import Json
from .progress import progress_bar
from .study_report import StudyOutput, print_rows


def reproduce(
    name: Annotated[str | None, Parameter(help="Left out, the names are listed.")] = None,
    /,
    *,
    slots: Annotated[int | None, Parameter(help="Length of every run.")] = None,
    ports: Annotated[int | None, Parameter(help="Only this size of switch.")] = None,
    seed: Annotated[int | None, Parameter(help="Seed of the traffic. By default 1.")] = None,
    output: StudyOutput = None,
    json: Json = False,
) -> None:
    if name is None:
        if any(option is not None for option in (slots, ports, seed, output)):
            raise ParameterError(f"Name what to reproduce; give one of: {', '.join(ENTRIES)}.")
        _list_entries(json)
        return
    with progress_bar() as progress:
        result = api.reproduce(
            name, slots=slots, ports=ports, seed=seed, output=output, progress=progress
        )
    if json:
        print(json_text(result), end="")
        return
    print(f"{result.name}. {result.title}\n")
    print_rows([result.columns, *result.rows])
    for claim in result.claims:
        outcome = "Holds" if claim.holds else "Does not hold"
        print(f"\n{outcome}: {claim.statement}\n  {claim.evidence}")
    if result.note:
        print(f"\n{result.note}")


def _list_entries(as_json: bool) -> None:
    titles = {name: entry.title for name, entry in ENTRIES.items()}
    if as_json:
        print(json_text({"entries": titles}), end="")
    else:
        print_rows(titles.items())
        print("\nRun one with `neuroswitch reproduce NAME`.")
