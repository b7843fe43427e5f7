"""Pins an ECP5 design's block RAMs down before its logic is placed.

nextpnr's placer draws everything together, and then pushes block RAMs out to the few rows that have
them. With many RAMs, some end up far from the registers on their slow outputs. So a first placement
only chooses the RAMs' sites, and the real one arranges the logic around them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .cached_run import run_cached

_MOST_UNPINNED = 16
_BLOCK_RAMS = ("DP16KD", "PDPW16KD")

Files = Mapping[str, str | bytes]


def with_block_rams_pinned(nextpnr: Sequence[str], files: Files) -> Files:
    """`files`, with a site for each block RAM in top.json if there are many."""
    design = json.loads(files["top.json"])
    rams = dict(_block_rams(design["modules"], "top"))
    if len(rams) <= _MOST_UNPINNED:
        return files
    # nextpnr cannot write a configuration for an unrouted design.
    output = nextpnr.index("--textcfg")
    command = [*nextpnr[:output], *nextpnr[output + 2 :], "--no-route", "--write", "placed.json"]
    (placed,) = json.loads(run_cached(command, files, ["placed.json"])["placed.json"])[
        "modules"
    ].values()
    for name, cell in rams.items():
        cell["attributes"]["BEL"] = placed["cells"][name]["attributes"]["NEXTPNR_BEL"]
    return {**files, "top.json": json.dumps(design)}


def _block_rams(
    modules: dict[str, Any], module: str, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """By the names that nextpnr gives them as it flattens the design."""
    for name, cell in modules[module]["cells"].items():
        if cell["type"] in _BLOCK_RAMS:
            yield prefix + name, cell
        elif cell["type"] in modules:
            yield from _block_rams(modules, cell["type"], f"{prefix}{name}.")
