"""From a draft to a network: the rules that fill in what its source leaves out."""

from dataclasses import replace
from math import nan

import numpy as np

from .demands import generated_demands, merged_demands
from .draft import MOST_DELAY, Draft
from .network import Demands, Indices, Network, NetworkError, Reals, check_size, counted

SLOTS_FOR_MEAN_LENGTH = 8
"""On top of the one slot that any link takes."""
WIDEST_CAPACITY_RATIO = 1e9
_EARTH_RADIUS_KM = 6371.0


def assemble(draft: Draft, seed: int = 1) -> tuple[Network, str]:
    """The network, and apart from its other assumptions the one about its demands."""
    check_size(draft.name, len(draft.nodes), len(draft.edges))
    notes = list(draft.notes)
    ends = _ends(draft)
    kept = ends[:, 0] != ends[:, 1]
    if not kept.any():
        raise NetworkError(f"{draft.name} has no link between two nodes; give at least one.")
    links, link_of = np.unique(np.sort(ends[kept]), axis=0, return_inverse=True)
    link_of = link_of.ravel()
    if loops := int((~kept).sum()):
        notes.append(f"Dropped {counted(loops, 'self-loop')}.")
    if parallel := len(link_of) - len(links):
        notes.append(
            f"Merged {counted(parallel, 'parallel edge')} into other links, adding the capacities."
        )

    def least_by_link(values: Reals) -> Reals:
        least = np.full(len(links), nan)
        np.fmin.at(least, link_of, values)
        return least

    delay, length, capacity = np.array([edge[2:] for edge in draft.edges], float)[kept].T
    places = np.array([(node.x, node.y) for node in draft.nodes], float)
    places[np.isnan(places).any(axis=1)] = nan
    lengths, origin = _lengths(least_by_link(length), places[links], draft.geographic)
    network = Network(
        name=draft.name,
        ids=tuple(node.id for node in draft.nodes),
        labels=tuple(node.label or node.id for node in draft.nodes),
        links=links,
        delay=_delays(least_by_link(delay), lengths, origin, notes),
        capacity=_capacities(draft.name, capacity, link_of, notes),
        positions=_flattened(places, draft.geographic),
        demands=Demands(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)),
        assumptions=tuple(notes),
    )
    if draft.demands is None:
        demands, note = generated_demands(network, seed, draft.terminals)
    else:
        source, target, rate = draft.demands
        both_ways = Demands(np.r_[source, target], np.r_[target, source], np.r_[rate, rate] / 2)
        demands = merged_demands(network, both_ways)
        note = "The demands are the network's own, made symmetric."
    return replace(network, demands=demands), note


def _ends(draft: Draft) -> Indices:
    index: dict[str, int] = {}
    for place, node in enumerate(draft.nodes):
        if index.setdefault(node.id, place) != place:
            raise NetworkError(f"{draft.name} has two nodes with the id {node.id!r}; rename one.")
    try:
        ends = [(index[edge.source], index[edge.target]) for edge in draft.edges]
    except KeyError as error:
        raise NetworkError(
            f"{draft.name} has an edge to {error}, which is no node's id; add that node."
        ) from None
    return np.array(ends, np.int64).reshape(-1, 2)


def _lengths(given: Reals, end_places: Reals, geographic: bool) -> tuple[Reals, str]:
    if geographic:
        (lon_a, lon_b), (lat_a, lat_b) = np.radians(end_places).T
        haversine = np.sin((lat_b - lat_a) / 2) ** 2
        haversine += np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
        measured = 2 * _EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))
    else:
        measured = np.linalg.norm(end_places[:, 0] - end_places[:, 1], axis=1)
    if np.isnan(given).all():
        return measured, "the nodes' coordinates"
    return _completed(given, measured), "the lengths given"


def _completed(given: Reals, other: Reals) -> Reals:
    """Fills gaps from another measure, converted at the median ratio on links that have both."""
    both = (given > 0) & (other > 0)
    ratio = np.median(given[both] / other[both]) if both.any() else nan
    return np.where(np.isnan(given), ratio * other, given)


def _delays(given: Reals, lengths: Reals, origin: str, notes: list[str]) -> Reals:
    def with_median(values: Reals, what: str) -> Reals:
        if missing := int(np.isnan(values).sum()):
            notes.append(f"Took the median link's {what} for {counted(missing, 'link')} with none.")
        return np.nan_to_num(values, nan=float(np.nanmedian(values)))

    if np.isnan(given).all():
        if not (lengths > 0).any():
            notes.append(f"No link has a length, so each takes {1 + SLOTS_FOR_MEAN_LENGTH} slots.")
            return np.full(len(given), 1.0 + SLOTS_FOR_MEAN_LENGTH)
        notes.append(
            f"A link takes 1 + {SLOTS_FOR_MEAN_LENGTH} × length / mean length slots, from {origin}."
        )
        lengths = with_median(lengths, "length")
        return 1 + SLOTS_FOR_MEAN_LENGTH * lengths / lengths.mean()

    delays = _completed(given, lengths)
    if estimated := int((np.isnan(given) & ~np.isnan(delays)).sum()):
        notes.append(f"Estimated the delay of {counted(estimated, 'link')} from {origin}.")
    delays = with_median(delays, "delay")
    if delays.any() and np.median(delays[delays > 0]) < 1:
        # Such as seconds. Raising each to one slot would make all links alike.
        delays = delays / delays.mean() * (1 + SLOTS_FOR_MEAN_LENGTH)
        notes.append(
            f"Most delays are under 1, so all are scaled to a mean of {delays.mean():g} slots."
        )
    else:
        notes.append("The delays given are taken as slots.")
    if short := int((delays < 1).sum()):
        notes.append(f"Raised the delay of {counted(short, 'link')} to one slot.")
    return delays.clip(1, MOST_DELAY)


def _capacities(name: str, given: Reals, link_of: Indices, notes: list[str]) -> Reals:
    missing = np.isnan(given)
    if missing.all():
        notes.append("No capacities are given, so all edges have the same.")
    elif missing.any():
        notes.append(f"Took the median capacity for {counted(missing.sum(), 'edge')} with none.")
    usual = 1.0 if missing.all() else np.nanmedian(given)
    total = np.bincount(link_of, np.where(missing, usual, given))
    if total.max() > WIDEST_CAPACITY_RATIO * total.min():
        raise NetworkError(
            f"{name} has capacities from {total.min():g} to {total.max():g}; give them in one unit."
        )
    return total / np.median(total)


def _flattened(places: Reals, geographic: bool) -> Reals | None:
    if np.isnan(places).all():
        return None
    if geographic:
        return places * [np.cos(np.radians(np.nanmean(places[:, 1]))), 1]
    return places
