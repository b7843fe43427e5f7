"""Traffic between nodes: given demands checked, or even demands generated."""

from collections.abc import Sequence

import numpy as np

from .network import Demands, Network, NetworkError

ALL_PAIRS_UP_TO = 32
FEWEST_PEERS = 8


def merged_demands(network: Network, demands: Demands) -> Demands:
    """Each pair once and in order, with its rates added. A node's traffic to itself is left out."""
    source, target, rate = (
        each[(demands.rate > 0) & (demands.source != demands.target)] for each in demands
    )
    if not len(rate):
        raise NetworkError("No demand has a rate above 0 between two nodes; give at least one.")
    apart = network.components[source] != network.components[target]
    if apart.any():
        first = int(apart.argmax())
        raise NetworkError(
            f"There is a demand from {network.describe(source[first])} to "
            f"{network.describe(target[first])}, but no path joins them in {network.name}; "
            "remove the demand or add a link."
        )
    size = len(network.ids)
    pairs, pair_of = np.unique(source * size + target, return_inverse=True)
    return Demands(pairs // size, pairs % size, np.bincount(pair_of, rate).astype(float))


def generated_demands(
    network: Network, seed: int, terminals: Sequence[int] | None = None
) -> tuple[Demands, str]:
    """Equal, symmetric demands within each component, and a sentence that describes them.

    Beyond a small size each node has a few random peers, so that their number grows with N, not N².
    """
    nodes = np.arange(len(network.ids)) if terminals is None else np.array(terminals)
    random = np.random.default_rng(seed)
    pairs, sampled = [], False
    for component in np.unique(network.components[nodes]):
        members = random.permutation(nodes[network.components[nodes] == component])
        size = len(members)
        offsets = np.arange(1, size)
        if size > ALL_PAIRS_UP_TO:
            # Offsets round a shuffled ring give every node the same number of peers.
            peers = max(FEWEST_PEERS, ALL_PAIRS_UP_TO**2 // size)
            forward = random.choice(offsets[: (size - 1) // 2], peers // 2, replace=False)
            offsets, sampled = np.r_[forward, -forward], True
        pairs += [np.stack([members, np.roll(members, offset)]) for offset in offsets]
    source, target = np.hstack(pairs)
    who = "node" if terminals is None else "edge switch"
    whom = f"some others, picked with seed {seed}" if sampled else "all others"
    where = ", within its component" if network.components.any() else ""
    return (
        merged_demands(network, Demands(source, target, np.ones(len(source)))),
        f"No demands are given, so each {who} sends equally to {whom}{where}.",
    )
