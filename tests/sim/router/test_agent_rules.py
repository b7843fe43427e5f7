from itertools import count

import numpy as np
import pytest

from neuroswitch.hdl.router import rules
from neuroswitch.sim.router.records import MAP_ENTRY, NONE, record_type
from neuroswitch.sim.router.source import agent, transit

TIMEOUT = 1600


def record(names):
    return np.zeros(1, record_type(names))[0]


def flow_with(*filled, alert=0):
    flow, costs = np.zeros(1, agent.FLOW)[0], np.zeros(rules.ROUTE_SLOTS, np.int64)
    agent.start_flow(flow, costs, 0)
    costs[: len(filled)], flow.alert = filled, alert
    return flow, costs


@pytest.mark.parametrize(
    ("before", "alert", "cost", "after"),
    [
        ((), 0, 5000, [5000]),
        ((800, 1000), 0, 500, [500, 800]),
        ((800, 1000), 1, 500, [500]),
        ((800, 1000), 0, 990, [800, 990, 1000]),
        ((800, 1000), 0, 1125, [800, 1000, 1125]),
        ((800, 1000), 0, 1126, [800, 1000]),
        ((800, 1000), 0, 1000, [800, 1000]),
        ((900, 1000), 0, 900, [900]),
        ((500, 1000), 0, 500, [500, 500]),
        ((1000,) * 8, 0, 990, [1000] * 8),
    ],
)
def test_which_routes_a_flow_keeps(before, alert, cost, after):
    flow, costs = flow_with(*before, alert=alert)
    slot = agent.offer_route(flow, costs, cost)
    assert sorted(costs[costs > 0]) == after
    assert slot == NONE or costs[slot] == cost


def test_data_takes_the_filled_slots_in_turn():
    flow, costs = flow_with(7, 0, 7, 0, 0, 7)
    assert [agent.take_route(flow, costs) for _ in range(6)] == [2, 5, 0, 2, 5, 0]
    assert agent.take_route(*flow_with()) == NONE


def test_a_flow_explores_with_every_packet_and_then_seldom():
    flow, costs = flow_with(alert=rules.ALERT_ACKS)
    agent.offer_route(flow, costs, 100)
    explored, guided = [], []
    for packet in range(1, 2 * rules.QUIET_PERIOD + 1):
        smart, slot = agent.probes(flow, costs, 0, TIMEOUT)
        if smart:
            explored.append(packet)
            agent.offer_route(flow, costs, 100)
        if slot != NONE:
            guided.append(packet)
            agent.refresh(flow, costs, slot, 100)
    assert guided == [rules.QUIET_PERIOD, 2 * rules.QUIET_PERIOD]
    assert explored == [*range(1, rules.ALERT_ACKS), *guided]


def test_an_alert_flow_waits_for_each_answer_but_not_for_ever():
    flow, costs = flow_with(100, alert=rules.ALERT_ACKS)
    period = rules.ALERT_PERIOD
    sent = [n for n in range(1, 2 * period + 2) if agent.probes(flow, costs, 0, TIMEOUT)[0]]
    assert sent == [1, period, 2 * period]
    agent.offer_route(flow, costs, 100)
    assert agent.probes(flow, costs, 0, TIMEOUT)[0]


def test_an_unanswered_guided_packet_restarts_the_flow():
    flow, costs = flow_with(100, 100)
    sent = TIMEOUT << rules.CHECK_SHIFT
    assert agent.probes(flow, costs, sent - 1, TIMEOUT) == (False, NONE)
    assert agent.probes(flow, costs, sent, TIMEOUT) == (False, 1)
    agent.notice_timeout(flow, costs, sent + TIMEOUT - 1, TIMEOUT)
    assert costs.any()
    agent.notice_timeout(flow, costs, sent + TIMEOUT, TIMEOUT)
    assert not costs.any() and flow.alert == rules.ALERT_ACKS


def test_a_replaced_route_does_not_take_the_old_ones_measurement():
    flow, costs = flow_with(1000)
    _, slot = agent.probes(flow, costs, 10 * TIMEOUT, TIMEOUT)
    assert agent.offer_route(flow, costs, 500) == slot
    agent.refresh(flow, costs, slot, 2000)
    assert costs[slot] == 500


def new_node():
    node = record("held_since asked_at gave_up_at")
    node.gave_up_at = agent.LONG_AGO
    return node


def hold(node, flow, start):
    """Returns when the packet is given up, and when it asked."""
    node.held_since, asked = NONE, []
    for now in count(start):
        asked += [now] * bool(agent.wait_for_route(node, flow, now, TIMEOUT))
        if flow.given_up:
            return now, asked


def test_a_held_packet_asks_again_and_then_gives_up():
    flow, costs = flow_with()
    retry = TIMEOUT >> rules.RETRY_SHIFT
    assert hold(new_node(), flow, 0) == (TIMEOUT, list(range(0, TIMEOUT + 1, retry)))
    agent.offer_route(flow, costs, 100)
    assert not flow.given_up


def test_nothing_happens_to_a_held_packet_between_its_looks():
    (flow, _), node = flow_with(), new_node()
    node.held_since, node.gave_up_at, looks = NONE, -2000, [0]
    while agent.wait_for_route(node, flow, looks[-1], TIMEOUT) and not flow.given_up:
        looks.append(agent.next_look(node, flow, TIMEOUT))
    assert looks == [0, 100, 200, 250] and flow.given_up


def test_a_flow_that_has_given_up_holds_nothing_and_seldom_asks():
    (flow, _), node = flow_with(), new_node()
    hold(node, flow, 0)
    times = range(TIMEOUT + 1, 2 * TIMEOUT)
    asked = [now for now in times if hold(node, flow, now) == (now, [now])]
    assert asked == list(times[:: TIMEOUT >> rules.BRIEF_SHIFT])


@pytest.mark.parametrize(
    ("rest", "held"), [(0, 0), (TIMEOUT - 8, 0), (TIMEOUT, TIMEOUT // 8), (100 * TIMEOUT, TIMEOUT)]
)
def test_patience_grows_back_after_a_packet_was_held_in_vain(rest, held):
    node = new_node()
    hold(node, flow_with()[0], 0)
    assert hold(node, flow_with()[0], TIMEOUT + rest)[0] == TIMEOUT + rest + held


def test_flows_that_give_up_at_once_do_not_keep_patience_from_growing():
    node = new_node()
    hold(node, flow_with()[0], 0)
    for now in range(TIMEOUT, 2 * TIMEOUT, 50):
        assert hold(node, flow_with()[0], now)[0] == now
    assert hold(node, flow_with()[0], 2 * TIMEOUT)[0] == 2 * TIMEOUT + TIMEOUT // 8


def test_a_flow_whose_routes_have_died_holds_briefly():
    flow, costs = flow_with(100)
    agent.probes(flow, costs, 10 * TIMEOUT, TIMEOUT)
    agent.notice_timeout(flow, costs, 11 * TIMEOUT, TIMEOUT)
    assert hold(new_node(), flow, 11 * TIMEOUT)[0] == 11 * TIMEOUT + (TIMEOUT >> rules.BRIEF_SHIFT)


def test_a_link_admits_a_burst_and_then_its_rate():
    link = record("bucket_full_at")
    assert sum(transit.admit(link, 0, 10) for _ in range(100)) == rules.SMART_BURST
    assert sum(transit.admit(link, now, 10) for now in range(1, 1001)) == 100


def test_counts_of_drops_saturate_and_halve():
    link = record("drops drops_period")
    for _ in range(100):
        transit.count_drop(link, 0, 50)
    assert [transit.recent_drops(link, now, 50) for now in (49, 50, 150, 10**9)] == [63, 31, 7, 0]


def test_measurements_and_rewards_saturate():
    entry, ack = np.zeros(1, MAP_ENTRY)[0], record("delay loss")
    transit.measure(entry, 2**20, 0, 63, 0)
    for _ in range(100):
        transit.add_hop(ack, entry)
    assert (entry.delay, ack.delay, ack.loss) == (2**18 - 1, 2**24 - 1, 255)
    assert [transit.reward_for(cost, 21) for cost in (0, 32, 33, 2**22)] == [65535, 65535, 63550, 0]


def test_a_hit_overrules_the_direct_link_unless_the_rule_is_the_papers():
    assert transit.next_port(2, hit=True, straight=1, adaptive=True) == 2
    assert transit.next_port(2, hit=False, straight=1, adaptive=True) == 1
    assert transit.next_port(2, hit=True, straight=1, adaptive=False) == 1
    assert transit.next_port(2, hit=False, straight=NONE, adaptive=False) == 2
