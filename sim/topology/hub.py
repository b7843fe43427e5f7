"""The networks that the `topohub` package carries, such as `sndlib/abilene`."""

from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np

from .draft import Draft, Edge, Node
from .network import Demands, NetworkError

GROUPS = ("sndlib", "topozoo", "gabriel", "backbone", "caida")


def is_hub_name(name: str) -> bool:
    return name.partition("/")[0].lower() in GROUPS


def hub_network(name: str) -> Draft:
    import topohub

    key = _keys().get(name.lower())
    if key is None:
        raise NetworkError(f"topohub has no network {name!r:.60}; try {suggestions(name)}.")
    data = topohub.get(key)
    nodes = [Node(str(n["id"]), str(n.get("name") or ""), *n.get("pos", ())) for n in data["nodes"]]
    edges = [Edge(str(e["source"]), str(e["target"]), length=e["dist"]) for e in data["edges"]]
    index = {node.id: place for place, node in enumerate(nodes)}
    rows = [
        (index[str(source)], index[str(target)], float(rate))
        for source, rates in data["graph"]["demands"].items()
        for target, rate in rates.items()
    ]
    return Draft(
        key,
        nodes,
        edges,
        # Gabriel graphs and some of SNDlib's are drawn in a plane.
        geographic=all(abs(node.x) <= 180 and abs(node.y) <= 90 for node in nodes),
        demands=Demands(*map(np.array, zip(*rows, strict=True))) if rows else None,
    )


def suggestions(name: str) -> str:
    """The keys most like `name`, which may lack its group."""
    keys, wanted = _keys(), name.lower()
    alike = [key for key in keys if key.endswith(f"/{wanted}")] or get_close_matches(wanted, keys)
    return " or ".join(keys[key] for key in alike[:3]) or "sndlib/abilene"


@cache
def _keys() -> dict[str, str]:
    """By their lower-case spelling. Only these reach topohub, which would open any path."""
    root = Path(str(files("topohub"))) / "data"
    keys = sorted(
        path.relative_to(root).with_suffix("").as_posix() for path in root.rglob("*.json")
    )
    return {key.lower(): key for key in keys}
