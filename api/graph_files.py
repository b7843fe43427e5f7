"""Networks from GraphML and GML files, which may come from anyone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import isnan, nan
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from neuroswitch.sim.topology.draft import LARGEST_VALUE, LONGEST_NAME, Draft, Edge, Node
from neuroswitch.sim.topology.network import NetworkError, check_size

from .link_values import HEADINGS, RANGES
from .tables import plain_heading
from .text_file import read_text

_LONGITUDE, _LATITUDE = ("longitude", "lon", "long", "lng"), ("latitude", "lat")
_LINK_NAMES = {name: tuple(map(plain_heading, names)) for name, names in HEADINGS.items()}
_GML_LIST = re.compile(r'"[^"]*"|#.*|\b(graph|node|edge)\s*\[')
"""Strings and comments match too, so that nothing within them does."""
_plain_name = lru_cache(plain_heading)
_AGAIN = "Correct it, or export it again."

Attributes = Mapping[str, Any]


def read_graphml(path: Path) -> Draft:
    from defusedxml import DefusedXmlException, ElementTree

    text = read_text(path)
    check_size(str(path), *(len(re.findall(rf"<{tag}\s", text)) for tag in ("node", "edge")))
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise NetworkError(f"{path} declares XML entities; remove its DOCTYPE.") from None
    except ParseError as error:
        raise NetworkError(f"{path} is not well-formed XML: {error}. {_AGAIN}") from None
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise NetworkError(f"{path} has {len(graphs)} graphs; give a GraphML file with one.")
    if graphs[0].find(".//{*}hyperedge") is not None:
        raise NetworkError(f"{path} has a hyperedge; replace it with a node and plain edges.")
    keys = root.findall("{*}key")
    names = {key.get("id"): key.get("attr.name") or key.get("id", "") for key in keys}

    def described(tag: str, *required: str) -> Iterable[tuple[Any, ...]]:
        defaults = {
            names[key.get("id")]: key.findtext("{*}default")
            for key in keys
            if key.get("for", "all") in (tag, "all") and key.findtext("{*}default")
        }
        for element in graphs[0].iterfind(f".//{{*}}{tag}"):
            if missing := [name for name in required if name not in element.attrib]:
                raise NetworkError(f"{path} has a <{tag}> with no {missing[0]}; add it.")
            given = {names.get(d.get("key"), ""): d.text for d in element.iterfind("{*}data")}
            yield *map(element.get, required), _drawn_label(element) | defaults | given

    nodes, edges = described("node", "id"), described("edge", "source", "target")
    return _draft(path, nodes, edges, graphs[0].get("edgedefault") == "directed")


def read_gml(path: Path) -> Draft:
    import networkx as nx

    text = read_text(path)
    counts, start = Counter[str](), 0
    for found in _GML_LIST.finditer(text):
        if key := found[1]:
            counts[key] += 1
            check_size(str(path), counts["node"], counts["edge"])
            start = start or (found.end() if key == "graph" else 0)
    if start:
        # Files with parallel edges seldom declare them, and NetworkX would refuse those.
        text = f"{text[:start]} multigraph 1 {text[start:]}"
    try:
        graph = nx.parse_gml(text, label=None)
    except nx.NetworkXError as error:
        raise NetworkError(f"{path} is not valid GML: {_printable(error)}. {_AGAIN}") from None
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError):
        # The parser lets these through when a value is of the wrong kind, or nested too deep.
        raise NetworkError(f"{path} is not valid GML: a value is malformed. {_AGAIN}") from None
    return _draft(path, graph.nodes(data=True), graph.edges(data=True), graph.is_directed())


def _drawn_label(element: Element) -> dict[str, Any]:
    """Where the yEd editor keeps it."""
    return {"label": element.findtext("{*}data/*/{*}NodeLabel")}


def _draft(
    path: Path,
    nodes: Iterable[tuple[Any, ...]],
    edges: Iterable[tuple[Any, ...]],
    directed: bool,
) -> Draft:
    on_globe, in_plane = [], []
    for name, attributes in nodes:
        id, values = _id(path, name), _by_plain_name(attributes)
        label = _printable(values.get("label", values.get("name", "")))
        where = f"{path}, node {id}"
        longitude = _number(where, values, _LONGITUDE, -360, 360)
        on_globe.append(Node(id, label, longitude, _number(where, values, _LATITUDE, -360, 360)))
        x, y = (_number(where, values, (axis,), -LARGEST_VALUE, LARGEST_VALUE) for axis in "xy")
        in_plane.append(Node(id, label, x, y))
    geographic = any(not isnan(node.x + node.y) for node in on_globe)

    links = []
    for source, target, attributes in edges:
        ends, values = (_id(path, source), _id(path, target)), _by_plain_name(attributes)
        where = f"{path}, the edge from {ends[0]} to {ends[1]}"
        numbers = (_number(where, values, _LINK_NAMES[name], *RANGES[name]) for name in HEADINGS)
        links.append(Edge(*ends, *numbers))
    notes = ["The graph is directed, but each edge is taken to run both ways."] if directed else []
    return Draft(path.name, on_globe if geographic else in_plane, links, geographic, notes=notes)


def _by_plain_name(attributes: Attributes) -> Attributes:
    return {_plain_name(k): v for k, v in attributes.items() if v is not None and str(v).strip()}


def _id(path: Path, value: Any) -> str:
    id = str(value).strip()
    if not id or id != _printable(id):
        raise NetworkError(
            f"{path} has the id {id!r:.60}; give 1 to {LONGEST_NAME} printable characters."
        )
    return id


def _printable(value: Any) -> str:
    """Text from the file must not reach a terminal with control characters in it."""
    text = str(value).strip()[:LONGEST_NAME]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _number(where: str, values: Attributes, names: Sequence[str], low: float, high: float) -> float:
    name = next((name for name in names if name in values), None)
    if name is None:
        return nan
    text = str(values[name])
    try:
        # Exporters write NaN for a value that is missing.
        if isnan(number := float(text)) or low <= number <= high:
            return number
    except ValueError:
        pass
    raise NetworkError(f"{where}: {name} is {text!r:.60}; give a number from {low:g} to {high:g}.")
