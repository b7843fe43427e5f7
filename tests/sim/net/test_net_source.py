"""Source routing in the model, on ideal routers."""

from functools import partial

import numpy as np
import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.convergence import converge
from neuroswitch.sim.net.model import simulate
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.result import Route, summarize
from neuroswitch.sim.net.source import slots
from neuroswitch.sim.net.study import study
from neuroswitch.sim.study.files import json_text

SOURCE = {"routing": "source", "router_timing": "ideal"}
STAR = "source,target,delay\nhub,x,2\nhub,y,2\nhub,z,2\n"
options = partial(NetParameters, **SOURCE)


@pytest.fixture
def run(run):
    return partial(run, **SOURCE)


def test_fetching_ahead_changes_no_result(monkeypatch):
    scenario = plan(read_network("torus:6x6"), options(slots=100, load=0.1))
    usual = summarize(scenario, 0.1, simulate(scenario))
    monkeypatch.setattr(slots, "_MANY", 1)
    fetched = summarize(scenario, 0.1, simulate(scenario, compiled=False))
    assert json_text(fetched) == json_text(usual)


def test_a_light_flow_learns_the_best_route(run):
    result = run(load=0.05)
    assert result.routes == (Route(("a", "b", "d"), 1),)
    assert result.delay_percentiles["50"] == 10


def test_the_usual_run_outlasts_the_start_on_long_links(run):
    result = run("source,target,delay\na,b,5000\nb,d,8000\n")
    assert result.loss == 0 and result.mean_delay == pytest.approx(13_000, rel=0.01)


def test_a_flow_too_large_for_one_path_is_split(run):
    result = run(load=1.4)
    assert result.loss < 0.01 and result.reordered > 0


def test_traffic_goes_round_a_cut_and_comes_back(run):
    cut = run(load=0.3, fail="b,d@10000")
    assert [route.nodes for route in cut.routes] == [("a", "c", "d")]
    assert cut.loss == 0 and cut.events[0].recovery < 3000
    back = run(load=0.3, fail="b,d@10000", restore="b,d@15000")
    assert back.loss == 0 and back.mean_delay < 15


def test_it_leaves_a_slowed_link(run):
    assert run(load=0.3, slow="a,b@5000:10").mean_delay == pytest.approx(16, abs=1)


def test_a_dead_destination_does_not_block_the_others_for_ever(run):
    result = run(STAR, "x,y,1\nx,z,1\n", load=0.4, fail="hub,z@1000")
    (_, to_y, lost, _, _), (_, to_z, *_) = result.measured.demand_totals
    assert to_y > 5000 and lost == to_z == 0
    assert result.drops["no_route"] and result.events[0].cut_off == 1


def test_a_cut_that_splits_the_network_does_not_hold_up_connected_demands():
    result = study(read_network("ring:12"), options(fail=["0,11@30000", "5,6@30000"]))
    source, target, _ = result.scenario.network.demands
    connected = result.measured.demand_totals[(source < 6) == (target < 6)]
    _, delivered, dropped, delay, _ = connected.sum(axis=0)
    assert result.events[-1].cut_off == 72 and result.drops["source_full"] == dropped == 0
    assert delay / delivered < 40 * result.scenario.slot_cycles


def test_a_source_short_of_flow_entries_stops_losing_data_once_a_split_has_healed():
    cuts = {"fail": ["0,1@20000", "0,7@20000"], "restore": ["0,1@40000", "0,7@40000"]}
    parameters = options(slots=200_000, load=0.06, destinations=4, **cuts)
    assert study(read_network("ring:8"), parameters).loss == 0


def test_every_connected_pair_delivers_after_a_cut():
    result = study(read_network("mesh:4x4"), options(load=0.3, fail="5,6@10000"))
    (outcome,) = result.events
    assert outcome.affected > 10 and outcome.unrecovered == 0
    assert result.loss == 0 and result.measured.demand_totals[:, 1].all()


def test_the_model_honours_the_routers_sizes(run):
    network = read_network("mesh:3x3")
    roomy, few_flows, few_keys = (
        study(network, options(load=0.1, **size))
        for size in ({}, {"destinations": 2}, {"entries": 1})
    )
    assert few_flows.overhead > 10 * roomy.overhead
    assert few_keys.packet_hops > roomy.packet_hops
    detour = "source,target,delay\na,d,50\na,b,1\nb,d,1\n"
    assert run(detour, load=0.1).mean_delay < 3
    assert run(detour, load=0.1, hop_limit=1).mean_delay >= 50


def test_control_packets_take_their_share_of_a_slot(run):
    assert run(control_share=0.25).overhead == pytest.approx(run().overhead / 4, rel=0.1)


def test_each_router_is_sized_to_its_node():
    network = read_network("mesh:3x3")
    scenario = plan(network, options())
    routers = [scenario.router(node) for node in range(9)]
    assert [router.ports for router in routers] == network.degrees.tolist()
    assert len({router.prng_seed for router in routers}) == 9
    assert (routers[0].destinations, routers[0].entries) == (8, 9)


def test_only_the_adaptive_rule_leaves_a_spoiled_path():
    network = read_network("sndlib/abilene")
    ours, paper = (converge(network, network.delay, 30, each) for each in ("source", "paper"))
    assert 1 <= ours.learning[300] < 1.03 and 1 <= ours.relearning[50] < 1.05
    assert paper.relearning[100] > 1.3
    assert np.isfinite(list(paper.learning.values())).all() and not ours.unrouted
