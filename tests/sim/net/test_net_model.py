from dataclasses import replace

import numpy as np
import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.sim.net import delays, slots
from neuroswitch.sim.net.convergence import converge
from neuroswitch.sim.net.model import simulate
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.result import Route, summarize
from neuroswitch.sim.net.study import study
from neuroswitch.sim.study.files import json_text

ROUTINGS = ("learned", "paper", "shortest", "ecmp", "q-routing")
DIAMOND = "source,target,delay\na,b,5\nb,d,5\na,c,8\nc,d,8\n"
STAR = "source,target,delay\nhub,x,2\nhub,y,2\nhub,z,2\n"


@pytest.fixture
def run(tmp_path):
    def run(links=DIAMOND, demands="a,d,1\n", **parameters):
        (tmp_path / "links.csv").write_text(links)
        (tmp_path / "demands.csv").write_text(f"source,target,rate\n{demands}")
        network = read_network(tmp_path / "links.csv", tmp_path / "demands.csv")
        return study(network, NetParameters(**parameters))

    return run


@pytest.mark.parametrize("routing", ROUTINGS)
def test_compiled_and_interpreted_runs_agree(routing):
    events = {"fail": "0,1@300", "restore": "0,1@500", "slow": "1,2@9:2", "lose": "2,3@9:.1"}
    parameters = NetParameters(routing=routing, load=1.5, slots=700, buffer=4, **events)
    scenario = plan(read_network("ring:5"), parameters)
    fast, slow = (summarize(scenario, 1.5, simulate(scenario, compiled=c)) for c in (True, False))
    assert json_text(fast) == json_text(slow)
    assert fast.delivered and fast.in_flight
    assert sum(fast.drops.values()) == fast.dropped > 0


def test_fetching_ahead_changes_no_result(monkeypatch):
    scenario = plan(read_network("torus:6x6"), NetParameters(slots=100, load=0.1))
    usual = summarize(scenario, 0.1, simulate(scenario))
    monkeypatch.setattr(slots, "_MANY", 1)
    assert json_text(summarize(scenario, 0.1, simulate(scenario, compiled=False))) == json_text(
        usual
    )


@pytest.mark.parametrize("load", [0.3, 0.8])
def test_one_link_is_an_md1_queue(run, load):
    link = "source,target,delay\na,d,10\n"
    result = run(link, routing="shortest", load=load, slots=400_000)
    assert result.mean_delay - 10 == pytest.approx(load / (2 - 2 * load), rel=0.05)
    assert result.peak_utilisation == pytest.approx(load, rel=0.01)
    assert result.reordered == result.overhead == result.loss == 0


def test_links_of_any_capacity_carry_just_that(run):
    for capacity in (0.3, 7, 100):
        links = f"source,target,capacity\na,d,{capacity}\nd,x,1\nx,y,1\n"
        result = run(links, routing="shortest", load=2, slots=4000)
        assert result.throughput == pytest.approx(capacity, rel=0.01)


def test_a_light_flow_learns_the_best_route(run):
    result = run(load=0.05)
    assert result.routes == (Route(("a", "b", "d"), 1),)
    assert result.delay_percentiles["50"] == 10


def test_the_usual_run_outlasts_the_start_on_long_links(run):
    result = run("source,target,delay\na,b,5000\nb,d,8000\n")
    assert result.loss == 0 and result.mean_delay == pytest.approx(13_000, rel=0.01)


def test_a_flow_too_large_for_one_path_is_split(run):
    learned, shortest = (run(routing=each, load=1.4) for each in ("learned", "shortest"))
    assert learned.loss < 0.01 and learned.reordered > 0
    assert shortest.loss == pytest.approx(1 - 1 / 1.4, abs=0.01)


@pytest.mark.parametrize(("routing", "share"), [("shortest", 0.5), ("ecmp", 1)])
def test_capacity_of_two_paths(run, routing, share):
    result = run(routing=routing, capacity=True)
    assert result.bound == pytest.approx(2)
    assert result.capacity_share == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("routing", ["learned", "shortest", "ecmp", "q-routing"])
def test_traffic_goes_round_a_cut_and_comes_back(run, routing):
    cut = run(routing=routing, load=0.3, fail="b,d@10000")
    assert [route.nodes for route in cut.routes] == [("a", "c", "d")]
    assert cut.loss == 0 and cut.events[0].recovery < 3000
    back = run(routing=routing, load=0.3, fail="b,d@10000", restore="b,d@15000")
    assert back.loss == 0
    # Q-routing never explores, so it stays on the detour.
    assert back.mean_delay < 15 or routing == "q-routing"


def test_shortest_paths_recompute_when_told(run):
    result = run(routing="shortest", fail="a,b@10000", recompute=500)
    assert result.events[0].recovery == pytest.approx(500, abs=15)
    assert result.drops["link_down"] == pytest.approx(250, rel=0.2)


def test_events_and_their_news_leave_the_offers_alone(run):
    calm = run(slots=2000)
    cut = run(slots=2000, routing="shortest", fail="a,b@1003", recompute=77)
    assert cut.offered == calm.offered and cut.events[0].recovery < 77


def test_learning_leaves_a_slowed_link(run):
    assert run(load=0.3, slow="a,b@5000:10").mean_delay == pytest.approx(16, abs=1)


def test_a_lossy_link_loses_its_share(run):
    result = run(routing="shortest", lose="a,b@0:0.25")
    assert result.loss == pytest.approx(0.25, abs=0.02)
    assert result.drops["link_loss"] == result.dropped


def test_a_dead_destination_does_not_block_the_others_for_ever(run):
    result = run(STAR, "x,y,1\nx,z,1\n", load=0.4, fail="hub,z@1000")
    (_, to_y, lost, _, _), (_, to_z, *_) = result.measured.demand_totals
    assert to_y > 5000 and lost == to_z == 0
    assert result.drops["no_route"] and result.events[0].cut_off == 1


def test_a_cut_that_splits_the_network_does_not_hold_up_connected_demands():
    result = study(read_network("ring:12"), NetParameters(fail=["0,11@30000", "5,6@30000"]))
    source, target, _ = result.scenario.network.demands
    connected = result.measured.demand_totals[(source < 6) == (target < 6)]
    _, delivered, dropped, delay, _ = connected.sum(axis=0)
    assert result.events[-1].cut_off == 72 and result.drops["source_full"] == dropped == 0
    assert delay / delivered < 40 * result.scenario.slot_cycles


def test_a_source_short_of_flow_entries_stops_losing_data_once_a_split_has_healed():
    cuts = {"fail": ["0,1@20000", "0,7@20000"], "restore": ["0,1@40000", "0,7@40000"]}
    parameters = NetParameters(slots=200_000, load=0.06, destinations=4, **cuts)
    assert study(read_network("ring:8"), parameters).loss == 0


def test_every_connected_pair_delivers_after_a_cut():
    result = study(read_network("mesh:4x4"), NetParameters(load=0.3, fail="5,6@10000"))
    (outcome,) = result.events
    assert outcome.affected > 10 and outcome.unrecovered == 0
    assert result.loss == 0 and result.measured.demand_totals[:, 1].all()


@pytest.mark.parametrize("demands", ["hub,x,1\nhub,y,1\n", "x,hub,1\ny,hub,1\n"])
def test_a_local_port_at_line_rate_passes_a_packet_a_slot(run, demands):
    options = {"routing": "shortest", "load": 0.8}
    assert run(STAR, demands, **options).throughput == pytest.approx(1.6, rel=0.02)
    limited = run(STAR, demands, local_port="line-rate", **options)
    assert limited.throughput == pytest.approx(1, rel=0.01)


def test_the_model_honours_the_routers_sizes(run):
    network = read_network("mesh:3x3")
    roomy, few_flows, few_keys = (
        study(network, NetParameters(load=0.1, **size))
        for size in ({}, {"destinations": 2}, {"entries": 1})
    )
    assert few_flows.overhead > 10 * roomy.overhead
    assert few_keys.packet_hops > roomy.packet_hops
    detour = "source,target,delay\na,d,50\na,b,1\nb,d,1\n"
    assert (
        run(detour, load=0.1).mean_delay < 3 < 50 <= run(detour, load=0.1, hop_limit=1).mean_delay
    )


def test_control_packets_take_their_share_of_a_slot(run):
    assert run(control_share=0.25).overhead == pytest.approx(run().overhead / 4, rel=0.1)


def test_each_router_is_sized_to_its_node():
    network = read_network("mesh:3x3")
    scenario = plan(network, NetParameters())
    routers = [scenario.router(node) for node in range(9)]
    assert [router.ports for router in routers] == network.degrees.tolist()
    assert len({router.prng_seed for router in routers}) == 9
    assert (routers[0].destinations, routers[0].entries) == (8, 9)


def test_a_packet_that_goes_missing_is_noticed():
    scenario = plan(read_network("ring:4"), NetParameters(slots=500))
    measured = simulate(scenario)
    with pytest.raises(NeuroswitchError, match="fault in the engine"):
        summarize(scenario, 0.5, replace(measured, in_flight=measured.in_flight - 1))


def test_a_delays_bin_is_within_a_thousandth():
    for cycles in (0, 2047, 2048, 4097, 123_456_789, 2**45):
        assert delays.delay_bin(cycles) < delays.BINS
        assert 0.999 * cycles <= delays.least_delay(delays.delay_bin(cycles)) <= cycles


def test_only_the_adaptive_rule_leaves_a_spoiled_path():
    network = read_network("sndlib/abilene")
    ours, paper = (converge(network, network.delay, 30, each) for each in ("learned", "paper"))
    assert 1 <= ours.learning[300] < 1.03 and 1 <= ours.relearning[50] < 1.05
    assert paper.relearning[100] > 1.3
    assert np.isfinite(list(paper.learning.values())).all() and not ours.unrouted
