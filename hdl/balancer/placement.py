"""The choice of a port for a new flowlet, from the learned split and the present load."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import exceeds, one_hot
from ..pipeline import delay, delay_flag, named, register
from .parameters import BalancerParameters
from .placement_rules import FLOWLET_WEIGHT, PACKET_WEIGHT, SPILL_MARGIN

MAX_CHARGE = 2 * PACKET_WEIGHT + FLOWLET_WEIGHT
"""The most that one lookup adds to a surplus."""


class Placement(wiring.Component):
    """Offers, for every lookup, the port on which a new flowlet should start.

    `port` follows `split` and `queue_depth` by `schedule.place` cycles. It is the port of the
    lookup's bucket if that is allowed and its queue is empty, and otherwise the allowed port with
    the least score. A score is the queue's depth plus the port's surplus: what it has lately been
    sent beyond its learned share. Depths arrive late, so without the surplus every new flowlet
    would rush to the same port.

    A cycle after `port`, `decided` and `choice` tell it what became of that lookup.
    """

    split: data.View
    queue_depth: data.View
    port: Signal
    decided: Signal
    choice: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "split": In(formats.split),
                "queue_depth": In(formats.depths),
                "port": Out(formats.port_bits),
                "decided": In(1),
                "choice": In(formats.choice),
            }
        )
        bits = MAX_CHARGE.bit_length() + 2 * formats.leak_shift
        self.surpluses = [Signal(bits, name=f"surplus_{port}") for port in range(parameters.ports)]
        """Each has `leak_shift` fraction bits, so that its leak does not round away."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        split, keys = self.split, []
        for port, surplus in enumerate(self._keep_surpluses(m)):
            depth = self.queue_depth[port]
            load = register(m, depth + Mux(split.used[port], 0, SPILL_MARGIN), f"load_{port}")
            # These two bits outweigh any score, so one tournament applies the whole rule.
            rank = Cat((split.port != port) | depth.any(), ~split.allowed[port])
            rank = register(m, rank, f"rank_{port}")
            keys.append(register(m, Cat(load + surplus, rank), f"key_{port}"))
        m.d.comb += self.port.eq(_index_of_least(m, keys))
        return m

    def _keep_surpluses(self, m: Module) -> list[Value]:
        """Return each port's surplus, in whole packets.

        A packet is charged to the port that took it, and credited to the port of its bucket. Only
        differences between ports matter, so the credit is a charge to all the other ports, and no
        surplus is ever negative. The leak keeps each below `MAX_CHARGE` · 2^`leak_shift` + 1.
        """
        parameters, choice = self.parameters, self.choice
        ports, shift = parameters.ports, parameters.formats.leak_shift
        due = one_hot(delay(m, self.split.port, parameters.schedule.choose, "due"), ports)
        taken = one_hot(choice.port, ports)
        weight = Mux(choice.new_flowlet, PACKET_WEIGHT + FLOWLET_WEIGHT, PACKET_WEIGHT)
        sent = delay_flag(m, self.decided & ~choice.none, 1, "sent")

        for port, surplus in enumerate(self.surpluses):
            charge = Mux(taken[port], weight, 0) + Mux(due[port], 0, PACKET_WEIGHT)
            charge = register(m, charge, f"charge_{port}")
            with m.If(sent):
                m.d.sync += surplus.eq(surplus - surplus[shift:] + charge.shift_left(shift))
        return [surplus[shift:] for surplus in self.surpluses]


def _index_of_least(m: Module, keys: list[Value]) -> Value:
    """Return the index of the first least key, ceil(log2(len(keys))) cycles later."""
    entrants = [(key, Const(0, 0)) for key in keys]
    while len(entrants) > 1:
        winners = []
        for first in range(0, len(entrants), 2):
            name = f"match_{len(entrants)}_{first}"
            (key, index), *rivals = entrants[first : first + 2]
            upper: Value = Const(0)
            for rival_key, rival_index in rivals:
                upper = named(m, exceeds(key, rival_key), f"{name}_upper")
                key, index = Mux(upper, rival_key, key), Mux(upper, rival_index, index)
            winners.append(
                (register(m, key, f"{name}_key"), register(m, Cat(index, upper), f"{name}_index"))
            )
        entrants = winners
    return entrants[0][1]
