"""The mailbox: from an acknowledgment's measurements to a reward."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...arithmetic import add_all, divide, partial_products, saturate
from ...pipeline import delay, delay_flag, register, stage
from ...spp.formats import REWARD_BITS
from ...streams import Stream, stream_of
from ..packet import HEADER
from ..parameters import RouterParameters
from ..registers import GOAL
from ..rules import DEFAULT_DELAY_WEIGHT, DEFAULT_LOSS_WEIGHT

COST_BITS = HEADER["delay"].width
COST_LATENCY = 2 + ceil_log2(GOAL["delay_weight"].width + HEADER["loss"].width)


def deposit_layout(parameters: RouterParameters) -> data.StructLayout:
    formats = parameters.spp.formats
    return data.StructLayout(
        {
            "valid": 1,
            "key": parameters.spp.key_bits,
            "port": formats.port_bits,
            "qos": parameters.qos_bits,
            "delay": HEADER["delay"].width,
            "loss": HEADER["loss"].width,
        }
    )


class Mailbox(wiring.Component):
    """Takes a deposit in any cycle, so no acknowledgment waits for learning.

    `cost`, the goal G = a·delay + b·loss, follows by `COST_LATENCY` cycles. The controller takes
    longer over a packet than the processor over a reward, so the processor is ready for each.
    """

    deposit: Any
    goals: Any
    cost: Signal
    reward: Stream

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "deposit": In(deposit_layout(parameters)),
                "goals": In(data.ArrayLayout(GOAL, parameters.qos_classes)),
                "cost": Out(COST_BITS),
                "reward": Out(stream_of(parameters.spp.formats.reward)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        deposit, shift = self.deposit, self.parameters.reward_shift
        usual = GOAL.const(
            {"delay_weight": DEFAULT_DELAY_WEIGHT, "loss_weight": DEFAULT_LOSS_WEIGHT}
        )
        goal = self.goals.as_value().word_select(deposit.qos, GOAL.size)
        now = stage(
            m,
            "factors",
            goal=GOAL(Mux(goal.any(), goal, usual)),
            delay=deposit.delay,
            loss=deposit.loss,
        )
        # In plain logic, as the way to a multiplier block and back takes a whole cycle.
        terms = partial_products(now.delay, now.goal.delay_weight)
        terms += partial_products(now.goal.loss_weight, now.loss)
        total = add_all(m, terms, "terms")
        m.d.comb += self.cost.eq(register(m, saturate(total, COST_BITS), "goal"))

        quotient = divide(m, Const(1 << shift), self.cost, REWARD_BITS, "reward")
        too_cheap = delay(m, self.cost <= 1 << shift - REWARD_BITS, REWARD_BITS, "too_cheap")
        latency, reward = COST_LATENCY + REWARD_BITS, self.reward.payload
        m.d.comb += [
            self.reward.valid.eq(delay_flag(m, deposit.valid, latency, "valid")),
            Cat(reward.key, reward.port).eq(
                delay(m, Cat(deposit.key, deposit.port), latency, "key")
            ),
            reward.value.eq(Mux(too_cheap, 2**REWARD_BITS - 1, quotient)),
        ]
        return m
