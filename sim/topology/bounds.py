"""What a network can carry: on shortest paths, and at best.

A scale is the number that turns `demands.rate` into packets a slot, where a link of capacity 1
carries one packet a slot each way.
"""

import numpy as np

from .network import Indices, Network, NetworkError, Reals

MOST_FLOW_VARIABLES = 50_000
"""Sources × directions of links. The solver's time grows faster than the square of this."""


def next_hops(network: Network) -> Indices:
    """[target, node] is the next node on the path of least delay; -1 at the target or with none."""
    return _trees(network)[1]


def shortest_path_loads(network: Network) -> Reals:
    """L×2: the utilisation of each link, as listed and in reverse, along `next_hops` at scale 1."""
    distances, hops = _trees(network)
    size = len(network.ids)
    targets = np.arange(size)
    # The last column, which -1 selects, takes what has arrived.
    passing = np.zeros((size, size + 1))
    passing[network.demands.target, network.demands.source] = network.demands.rate
    flows = np.zeros((size, size + 1))
    # Farthest first, so a node has all its through traffic before it hands that on.
    for nodes in np.argsort(-distances, axis=1).T:
        onward, rates = hops[targets, nodes], passing[targets, nodes]
        passing[targets, onward] += rates
        np.add.at(flows, (nodes, onward), rates)
    return flows[tuple(network.arcs.T)].reshape(-1, 2) / network.capacity[:, None]


def shortest_path_scale(network: Network) -> float:
    """The scale at which shortest paths just fill the busiest link."""
    return float(1 / shortest_path_loads(network).max())


def max_concurrent_flow(network: Network) -> float:
    """The greatest scale that any routing carries, with flows split freely over paths."""
    from scipy import sparse
    from scipy.optimize import linprog

    size, arcs = len(network.ids), network.arcs
    sources, source_of = np.unique(network.demands.source, return_inverse=True)
    variables = len(sources) * len(arcs)
    if variables > MOST_FLOW_VARIABLES:
        raise NetworkError(
            f"The flow bound of {network.name} needs {variables:,} variables (2 × links × nodes "
            f"that send), and the limit is {MOST_FLOW_VARIABLES:,}; "
            "give a smaller network, or demands from fewer nodes."
        )
    # The solver's tolerances are absolute, so bring the rates to the size of the capacities.
    unit = shortest_path_scale(network)
    supply = np.zeros((len(sources), size))
    supply[source_of, network.demands.target] = -unit * network.demands.rate
    supply[np.arange(len(sources)), sources] = -supply.sum(axis=1)

    # A flow for each source and arc, and last the peak utilisation, which is to be least.
    signs, columns = np.tile([1.0, -1.0], len(arcs)), np.repeat(np.arange(len(arcs)), 2)
    leaving = sparse.coo_array((signs, (arcs.ravel(), columns)), shape=(size, len(arcs)))
    conserved = sparse.kron(sparse.eye_array(len(sources)), leaving)
    summed = sparse.kron(np.ones((1, len(sources))), sparse.eye_array(len(arcs)))
    solution = linprog(
        np.r_[np.zeros(variables), 1],
        A_ub=sparse.hstack([summed, -np.repeat(network.capacity, 2)[:, None]]),
        b_ub=np.zeros(len(arcs)),
        A_eq=sparse.hstack([conserved, sparse.coo_array((supply.size, 1))]),
        b_eq=supply.ravel(),
        method="highs-ipm",
    )
    if not solution.success:
        raise NetworkError(
            f"The flow bound of {network.name} was not found: {solution.message} "
            "Give capacities and rates that span a narrower range."
        )
    return float(unit / solution.fun)


def _trees(network: Network) -> tuple[Reals, Indices]:
    from scipy.sparse.csgraph import dijkstra

    # Links are alike both ways, so the node before, coming from the target, is the next hop to it.
    distances, before = dijkstra(network.matrix(network.delay), return_predecessors=True)
    return distances, np.maximum(before, -1).astype(np.int64)
