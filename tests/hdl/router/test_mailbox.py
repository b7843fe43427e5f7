"""Rewards never reach a router's ports, so their values are checked here."""

from random import Random
from types import SimpleNamespace

import pytest
from amaranth.sim import Simulator

from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.router.rules import DEFAULT_DELAY_WEIGHT, DEFAULT_LOSS_WEIGHT
from neuroswitch.hdl.router.source.mailbox import COST_BITS, Mailbox
from neuroswitch.sim.router.source.transit import goal, reward_for

GOALS = [(0, 0), (15, 4095), (0, 7)]
USUAL = DEFAULT_DELAY_WEIGHT, DEFAULT_LOSS_WEIGHT


@pytest.mark.parametrize("shift", [16, 21, 32])
def test_a_deposit_in_every_cycle_earns_the_models_reward(shift):
    router = RouterParameters(forwarding="source", qos_classes=3, reward_shift=shift)
    mailbox, random = Mailbox(router), Random(shift)
    edge = 1 << shift - 16
    acks = [SimpleNamespace(qos=0, delay=d, loss=0) for d in (0, 1, edge - 1, edge, edge + 1)]
    for _ in range(150):
        delay, loss = (random.getrandbits(random.randint(0, bits)) for bits in (24, 8))
        acks.append(SimpleNamespace(qos=random.randrange(3), delay=delay, loss=loss))
    rewards = []

    async def drive(context):
        context.set(mailbox.goals, [{"delay_weight": a, "loss_weight": b} for a, b in GOALS])
        for key in range(len(acks) + 32):
            fields = {"valid": 1, "port": key % 4, **vars(acks[key])} if key < len(acks) else {}
            context.set(mailbox.deposit, {"key": key, **fields})
            await context.tick()
            if context.get(mailbox.reward.valid):
                reward = context.get(mailbox.reward.payload)
                rewards.append((reward.key, reward.port, reward.value))

    simulator = Simulator(mailbox)
    simulator.add_clock(1e-8)
    simulator.add_testbench(drive)
    simulator.run()
    costs = [min(goal(a, *GOALS[a.qos] if a.qos else USUAL), 2**COST_BITS - 1) for a in acks]
    assert rewards == [(key, key % 4, reward_for(cost, shift)) for key, cost in enumerate(costs)]
