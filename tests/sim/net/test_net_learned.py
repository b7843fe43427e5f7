"""The learned routing in the model, with the timing of the real router."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroswitch.api.networks import read_network
from neuroswitch.hdl.router.hop.packet import UNREACHABLE
from neuroswitch.hdl.router.hop.rules import STRAY_PERIODS
from neuroswitch.sim.kernels import runner
from neuroswitch.sim.net.hop.periods import sense_carrier
from neuroswitch.sim.net.hop.slots import advance_by_hop
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.pool import with_more_packets
from neuroswitch.sim.net.result import Route
from neuroswitch.sim.net.setup import first_state_of
from neuroswitch.sim.net.state import Offers, new_records
from neuroswitch.sim.net.study import study
from neuroswitch.sim.router.hop.meter import METER
from neuroswitch.sim.router.hop.routes import ENTRY, ROUTE, choose_route, grow_older, start_route

EQUAL_PATHS = "source,target,delay\n" + "".join(f"a,{n},4\n{n},d,4\n" for n in "wxyz")


def test_a_light_flow_takes_the_best_route_and_the_routers_are_quiet(run):
    result = run(load=0.3)
    assert result.routes == (Route(("a", "b", "d"), 1),)
    assert result.total_loss == result.reordered == 0 and result.peak_control < 0.002


def test_equal_paths_share_the_traffic_from_the_start(run):
    result = run(EQUAL_PATHS, load=2.5, slots=3000)
    assert len(result.routes) == 4 and result.total_loss < 0.001


@pytest.mark.parametrize("routing", ["learned", "least-cost"])
def test_a_flow_too_large_for_one_path_is_split_and_stays_in_order(run, routing):
    result = run(routing=routing, load=1.75)
    assert result.loss < 0.005 and result.reordered < 0.005 and result.peak_control < 0.02


def test_nothing_is_lost_while_a_long_ring_starts():
    learned, shortest = (
        study(read_network("ring:40"), NetParameters(routing=routing, slots=6000))
        for routing in ("learned", "shortest")
    )
    assert learned.dropped == 0 and learned.mean_delay < 1.01 * shortest.mean_delay


def test_the_usual_run_outlasts_the_start_on_long_links(run):
    result = run("source,target,delay\na,b,5000\nb,d,8000\n", load=0.01)
    assert result.total_loss == 0 and result.mean_delay == pytest.approx(13_000, rel=0.01)


@pytest.mark.parametrize("link", ["a,b", "b,d"])
def test_a_cut_loses_only_what_is_on_the_link_and_traffic_comes_back(run, link):
    cut = run(fail=f"{link}@10000")
    assert cut.routes == (Route(("a", "c", "d"), 1),)
    assert cut.dropped == cut.drops["link_down"] < 10
    back = run(fail=f"{link}@10000", restore=f"{link}@15000")
    assert back.routes[0].nodes == ("a", "b", "d") and back.routes[0].share > 0.9
    assert back.dropped == cut.dropped


def test_traffic_leaves_a_slowed_link(run):
    assert run(load=0.3, slow="a,b@5000:10").routes == (Route(("a", "c", "d"), 1),)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.5, 1])
def test_traffic_leaves_a_lossy_link_and_returns_when_it_is_mended(run, share):
    learned, shortest = (run(routing=r, lose=f"b,d@5000:{share}") for r in ("learned", "shortest"))
    assert learned.dropped < shortest.dropped / 5
    mended = run(lose=f"b,d@5000:{share}", restore="b,d@15000", slots=200_000)
    assert mended.routes[0].nodes == ("a", "b", "d")


def test_a_split_costs_the_connected_demands_nothing():
    cuts = ["0,11@30000", "5,6@30000"]
    result = study(read_network("ring:12"), NetParameters(fail=cuts))
    source, target, _ = result.scenario.network.demands
    connected = result.measured.demand_totals[(source < 6) == (target < 6)]
    assert result.events[-1].cut_off == 72 and connected[:, 2].sum() == 0
    assert result.drops["no_route"] > 1000 and result.peak_control < 0.003


def test_destinations_that_do_not_fit_are_dropped_and_hold_up_no_other():
    result = study(read_network("ring:9"), NetParameters(destinations=4))
    network, (_, delivered, dropped, _, _) = (
        result.scenario.network,
        result.measured.demand_totals.T,
    )
    near = network.hop_counts()[network.demands.source, network.demands.target] <= 2
    assert not dropped[near].any() and not delivered[~near].any()
    assert result.drops["no_route"] == result.dropped


def test_overload_does_not_collapse_the_throughput():
    network = read_network("fattree:4")
    learned, ecmp = (
        study(network, NetParameters(routing=routing, load=6, slots=10_000))
        for routing in ("learned", "ecmp")
    )
    assert learned.loss > 0.2 and learned.throughput > 0.95 * ecmp.throughput


def base_routes(state, destination):
    """Return the graph of the ports that a packet with no detours left may take."""
    graph = nx.DiGraph()
    for node, router in enumerate(state.hop.routers):
        feasible = state.hop.routes[node, destination].feasible & router.up
        heads = state.heads[router.first_link :]
        graph.add_edges_from((node, heads[p]) for p in range(router.ports) if feasible >> p & 1)
    return graph


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(1, 30)), min_size=3, max_size=10))
def test_base_routes_never_loop_and_end_as_the_shortest_paths(flips):
    """Links fall and rise in quick succession, which often splits the network."""
    scenario = plan(read_network("sndlib/abilene"), NetParameters())
    state, nothing = first_state_of(scenario), Offers(*np.zeros((3, 0), np.int64))
    state, size = with_more_packets(state), len(state.nodes)

    def wait(slots):
        runner(advance_by_hop, True)(state, state.run[0].slot + slots, nothing)

    wait(400)
    for link, slots in flips:
        for arc in np.flatnonzero(scenario.port_arcs // 2 == link).tolist():
            state.links[arc].up ^= 1
            sense_carrier(state, arc)
        for _ in range(slots):
            wait(2)
            assert all(nx.is_directed_acyclic_graph(base_routes(state, d)) for d in range(size))
    wait(600)
    graph = nx.empty_graph(size)
    for link, meter in zip(state.links, state.hop.meters, strict=True):
        if link.up:
            graph.add_edge(link.tail, link.head, weight=meter.distance)
    expected = np.minimum(nx.floyd_warshall_numpy(graph, range(size)), UNREACHABLE)
    assert np.array_equal(state.hop.routes["distance"], expected)


@pytest.mark.parametrize("old_number", [1, 20, 64, 100])
def test_a_destination_that_counts_anew_after_a_reset_is_soon_reached_again(old_number):
    """The only neighbour was reset with it, so nobody can tell the destination its old number."""
    route, heard, links = new_records(ROUTE, 1)[0], new_records(ENTRY, 1), new_records(METER, 1)
    start_route(route)
    heard[0].distance, heard[0].sequence, links[0].distance = 100, old_number, 50
    choose_route(route, heard, links, 1)
    heard[0].sequence = 0
    for _ in range(STRAY_PERIODS + 1):
        grow_older(route)
        choose_route(route, heard, links, 1)
    assert (route.distance, route.sequence, route.request) == (150, 0, 0)
