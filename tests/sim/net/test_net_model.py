"""The links, the baselines and the measurements of the network model."""

import shlex
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.sim.net import capacity, delays
from neuroswitch.sim.net.model import simulate
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.result import summarize
from neuroswitch.sim.net.routings import ROUTINGS
from neuroswitch.sim.net.study import study
from neuroswitch.sim.study.files import json_text

STAR = "source,target,delay\nhub,x,2\nhub,y,2\nhub,z,2\n"
IDEAL = {"router_timing": "ideal"}


@pytest.mark.parametrize(
    ("routing", "timing"),
    [*((routing, "ideal") for routing in ROUTINGS), ("learned", "real")],
)
def test_compiled_and_interpreted_runs_agree(routing, timing):
    events = {"fail": "0,1@300", "restore": "0,1@500", "slow": "1,2@9:2", "lose": "2,3@9:.1"}
    options = {"routing": routing, "router_timing": timing, "load": 1.5, "slots": 700, "buffer": 4}
    scenario = plan(read_network("ring:5"), NetParameters(**options, **events))
    fast, slow = (summarize(scenario, 1.5, simulate(scenario, compiled=c)) for c in (True, False))
    assert json_text(fast) == json_text(slow)
    assert fast.delivered and fast.in_flight
    assert sum(fast.drops.values()) == fast.dropped > 0


@pytest.mark.parametrize("load", [0.3, 0.8])
def test_one_link_is_an_md1_queue(run, load):
    link = "source,target,delay\na,d,10\n"
    result = run(link, routing="shortest", load=load, slots=400_000, **IDEAL)
    assert result.mean_delay - 10 == pytest.approx(load / (2 - 2 * load), rel=0.05)
    assert result.peak_utilisation == pytest.approx(load, rel=0.01)
    assert result.reordered == result.overhead == result.loss == 0


@pytest.mark.parametrize("timing", ["ideal", "real"])
def test_links_of_any_capacity_carry_just_that(run, timing):
    for speed in (0.3, 7, 100):
        links = f"source,target,capacity\na,d,{speed}\nd,x,1\nx,y,1\n"
        result = run(links, routing="shortest", load=2, slots=4000, router_timing=timing)
        assert result.throughput == pytest.approx(speed, rel=0.01)


@pytest.mark.parametrize(("routing", "share"), [("shortest", 0.5), ("ecmp", 1)])
def test_capacity_of_two_paths(run, routing, share):
    result = run(routing=routing, capacity=True, slots=20_000, **IDEAL)
    assert result.bound == pytest.approx(2)
    assert result.capacity_share == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize(
    "noise",
    [
        lambda load, repeat: 0.03 * (0.4 < load < 0.88),
        lambda load, repeat: 0.03 * (repeat == 0),
        lambda load, repeat: -1 * (repeat == 1 and load > 0.93),
    ],
    ids=["bad at lower loads", "one bad seed", "one lucky seed"],
)
def test_the_search_for_capacity_is_not_misled(noise, monkeypatch):
    def run(load, repeat):
        lost = round(
            10**6 * max(0, 0.3 * (load > 0.95) + 0.02 * (load > 0.92) + noise(load, repeat))
        )
        totals = np.array([[10**6, 10**6 - lost, lost, 0, 0]])
        return SimpleNamespace(load=load, measured=SimpleNamespace(demand_totals=totals))

    monkeypatch.setattr(capacity, "replace", lambda best, **found: found)
    assert capacity.find_capacity(run, 1)["capacity_share"] == pytest.approx(0.92, abs=0.01)


@pytest.mark.parametrize("routing", ["shortest", "ecmp", "ecmp-hash", "q-routing"])
def test_a_baseline_goes_round_a_cut_and_comes_back(run, routing):
    cut = run(routing=routing, load=0.3, fail="b,d@10000")
    assert [route.nodes for route in cut.routes] == [("a", "c", "d")]
    assert cut.loss == 0 and cut.events[0].recovery < 3000
    back = run(routing=routing, load=0.3, fail="b,d@10000", restore="b,d@15000")
    # Q-routing never explores, so it stays on the detour.
    assert back.loss == 0 and (back.mean_delay < cut.mean_delay - 1 or routing == "q-routing")


def test_shortest_paths_recompute_when_told(run):
    result = run(routing="shortest", fail="a,b@10000", recompute=500)
    assert result.events[0].recovery == pytest.approx(500, abs=15)
    assert result.drops["link_down"] == pytest.approx(250, rel=0.2)


def test_events_routings_and_streams_leave_the_offers_alone(run):
    calm = run(slots=2000)
    cut = run(slots=2000, routing="shortest", fail="a,b@1003", recompute=77, streams=3)
    assert cut.offered == calm.offered and cut.events[0].recovery < 80


def test_the_losses_of_the_whole_run_and_of_the_worst_demand_are_reported(run):
    events = {"lose": ["hub,z@0:0.25", "hub,y@0:1"], "restore": "hub,y@20000"}
    result = run(STAR, "x,y,1\nx,z,1\n", routing="shortest", **events)
    assert result.drops["link_loss"] == result.dropped
    assert result.total_loss == pytest.approx((1 / 3 + 0.25) / 2, abs=0.01)
    assert result.loss == pytest.approx(0.125, abs=0.01)
    assert result.worst_demand_loss == pytest.approx(0.25, abs=0.02)
    assert result.worst_demand == ("x", "z")


def test_hashing_keeps_a_stream_on_one_path_and_spraying_does_not(run):
    hashed, one_stream = (run(routing="ecmp-hash", streams=count) for count in (64, 1))
    assert hashed.reordered == 0 and len(hashed.routes) == 2 and len(one_stream.routes) == 1
    by_b = next(route.share for route in hashed.routes if "b" in route.nodes)
    first_links = hashed.measured.data_cycles[hashed.scenario.network.arcs[:, 0] == 0]
    assert by_b == pytest.approx(first_links[0] / first_links.sum(), abs=0.01)
    many, one = (run(routing="ecmp", streams=count).reordered for count in (64, 1))
    assert 0 < 5 * many < one


def test_the_routes_of_ecmp_are_every_shortest_path_with_its_share():
    result = study(read_network("mesh:3x4"), NetParameters(routing="ecmp", flow="0,11", slots=100))
    network = result.scenario.network
    graph = nx.Graph(network.links.tolist())
    left = nx.shortest_path_length(graph, 11)
    ways = {node: sum(left[each] < left[node] for each in graph[node]) for node in graph}
    expected = {
        tuple(path): 1 / np.prod([ways[node] for node in path[:-1]])
        for path in nx.all_shortest_paths(graph, 0, 11)
    }
    shares = list(result.measured.routes.values())
    assert result.measured.routes == expected and shares == sorted(shares, reverse=True)


def test_only_the_commonest_of_countless_paths_are_listed():
    options = NetParameters(routing="ecmp", slots=100)
    assert len(study(read_network("torus:20x20"), options).routes) <= 64


@pytest.mark.parametrize("demands", ["hub,x,1\nhub,y,1\n", "x,hub,1\ny,hub,1\n"])
def test_a_local_port_at_line_rate_passes_a_packet_a_slot(run, demands):
    options = {"routing": "shortest", "load": 0.8}
    assert run(STAR, demands, **options).throughput == pytest.approx(1.6, rel=0.02)
    limited = run(STAR, demands, local_port="line-rate", **options, **IDEAL)
    assert limited.throughput == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    "options",
    [{}, {"load": 3, "buffer": 16}, {"routing": "source", "entries": 2}, {"routing": "paper"}],
)
def test_the_printed_command_gives_the_largest_router(options):
    scenario = plan(read_network("mesh:3x3"), NetParameters(slots=100, **options))
    words = shlex.split(summarize(scenario, 1, simulate(scenario, compiled=False)).gen_command)
    names, values = (name[2:].replace("-", "_") for name in words[3::2]), words[4::2]
    given = {n: int(v) if v.isdigit() else v for n, v in zip(names, values, strict=True)}
    assert words[:3] == ["neuroswitch", "gen", "router"]
    assert RouterParameters(**given) == replace(scenario.router(4), prng_seed=1)


def test_the_default_study_assumes_the_default_router():
    scenario = plan(read_network("torus:5x5"), NetParameters())
    assert replace(scenario.router(0), prng_seed=1) == RouterParameters(forwarding="hop")


def test_a_packet_that_goes_missing_is_noticed():
    scenario = plan(read_network("ring:4"), NetParameters(slots=500))
    measured = simulate(scenario)
    with pytest.raises(NeuroswitchError, match="fault in the engine"):
        summarize(scenario, 0.5, replace(measured, in_flight=measured.in_flight - 1))


def test_a_delays_bin_is_within_a_thousandth():
    for cycles in (0, 2047, 2048, 4097, 123_456_789, 2**45):
        assert delays.delay_bin(cycles) < delays.BINS
        assert 0.999 * cycles <= delays.least_delay(delays.delay_bin(cycles)) <= cycles
