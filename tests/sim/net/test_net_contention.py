"""The model of real routers' switches and controllers. `test_net_rtl.py` has their RTL."""

from dataclasses import replace

import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.sim.net import packets, timing
from neuroswitch.sim.net.contention import switch
from neuroswitch.sim.net.links import follow_route
from neuroswitch.sim.net.model import simulate
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.plan import plan
from neuroswitch.sim.net.result import summarize
from neuroswitch.sim.net.setup import first_state_of
from neuroswitch.sim.net.source import controller
from neuroswitch.sim.study.files import json_text


def real(network, **options):
    return plan(read_network(str(network)), NetParameters(routing="source", **options))


def result_of(scenario, compiled=False):
    return summarize(scenario, 0, simulate(scenario, compiled=compiled))


def without_contention(scenario):
    more = timing.GRANT_CYCLES + timing.READ_CYCLES + timing.DECISION_PERIOD // 2
    old = scenario.timing
    plain = old._replace(contended=False, crossing=old.crossing + more, entry=old.entry + more)
    return replace(scenario, timing=plain)


def test_an_idle_switch_takes_only_its_crossing():
    scenario = real("ring:3", load=0.05, slots=1200)
    contended, plain = result_of(scenario), result_of(without_contention(scenario))
    assert contended.mean_delay == pytest.approx(plain.mean_delay, abs=0.15)


def arrive(state, kind, source, target):
    """At node 4, the middle of the mesh, from one of its ports and for another."""
    index, link = packets.new_packet(state, kind, 0, 0), state.nodes[4].first_link + source
    packet = state.packets[index]
    packet.node, packet.link, packet.last, packet.beats = 4, state.links[link].reverse, 1, 6
    packet.destination, state.paths[index, 0] = 8, target
    return index


@pytest.mark.parametrize(
    ("pairs", "gaps"),
    [
        ([(0, 1), (2, 3)], None),
        ([(0, 1), (0, 1)], 0),
        ([(0, 1), (2, 1)], timing.CHANGE_GAP),
        ([(0, 1), (0, 2)], timing.CHANGE_GAP),
    ],
)
def test_packets_that_share_an_input_or_an_output_cross_in_turn(pairs, gaps):
    state = first_state_of(real("mesh:3x3"))
    state.links["delay"] = 0
    indices = [arrive(state, packets.DUMB, *pair) for pair in pairs]
    for index in indices:
        switch.enter_switch(state, index, follow_route(state, index), 0)
    for state.run[0].slot in range(4):
        switch.run_switches(state)
    first, second = sorted(state.packets["at"][indices])
    assert second - first == (0 if gaps is None else state.packets[indices[0]].beats + gaps)


def test_a_controller_takes_one_packet_at_a_time_and_keeps_room_for_acknowledgments():
    state = first_state_of(real("mesh:3x3"))
    for kind in [packets.SMART] * 40 + [packets.ACK] * 5:
        controller.wait_for_controller(state, arrive(state, kind, 0, 1))
    run = state.run[0]
    assert (run.smart_lost, run.acks_lost) == (15, 0)
    controller.run_controllers(state)
    assert state.queues["length"].sum() == 2


def test_the_controllers_cycles_are_the_datasheets():
    router, beats = RouterParameters(forwarding="source"), 6
    cycles = timing.LOADING_CYCLES + beats
    assert cycles + 1 + beats == router.timing["ack_interval"]
    cycles += timing.CONTROL_ENTRY + router.spp.timing["lookup_latency"] + timing.CONTROL_EXIT
    assert 1 + cycles == router.timing["smart_forwarding"]


def test_links_that_the_rtl_cannot_have_get_only_its_idle_timing(tmp_path):
    (path := tmp_path / "links.csv").write_text("source,target,capacity\na,b,1\nb,c,1\nc,d,4\n")
    scenario = real(path, load=0.2, slots=400)
    assert not scenario.timing.contended and result_of(scenario).delivered


@pytest.mark.long
def test_compiled_and_interpreted_runs_agree():
    events = {"fail": "1,4@900", "restore": "1,4@1000", "slow": "1,2@9:2", "lose": "4,5@900:.1"}
    scenario = real("mesh:3x3", load=1.5, slots=1100, buffer=2, **events)
    fast, slow = (result_of(scenario, compiled) for compiled in (True, False))
    assert json_text(fast) == json_text(slow)
    assert all(fast.drops[cause] for cause in ("queue_full", "link_down", "link_loss"))
