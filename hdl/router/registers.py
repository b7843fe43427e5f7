"""The router's registers."""

from typing import TYPE_CHECKING

from amaranth.lib.data import StructLayout

from ..registers.description import Field, Kind, Register, RegisterMap, counter_registers
from ..spp.registers import learning_registers, link_registers, table_facts
from .drops import DROP_NOTES
from .packet import HOP

if TYPE_CHECKING:
    from .parameters import RouterParameters

GOAL_FIELDS = (
    Field("delay_weight", 0, 4, "a, in the goal G = a * delay + b * loss."),
    Field("loss_weight", 4, 12, "b."),
)
GOAL = StructLayout({field.name: field.bits for field in GOAL_FIELDS})
_LEARNING_NOTES = {
    "hits": "Smart packets whose key was in the table.",
    "misses": "Smart packets whose key was not.",
    "updates": "Acknowledgments that have been learned from.",
    "evictions": "Keys that gave up their entry to a new one.",
    "frozen_rewards": "Acknowledgments that taught nothing, because learning was frozen.",
}


def router_map(parameters: "RouterParameters") -> RegisterMap:
    links, address_bits = parameters.ports, parameters.address_bits
    key = {"key_qos_shift": parameters.spp.key_bits - parameters.qos_bits}
    if parameters.key == "pair":
        key["key_source_shift"] = address_bits
    # They give delays and thresholds their units, so `layout` has to tell them apart.
    scales = {"tick_shift": parameters.tick_shift, "reward_shift": parameters.reward_shift}

    def of_links(name: str, bits: int, note: str) -> Register:
        return Register(name, Kind.STATUS, bits, note, shape=(links,))

    return RegisterMap(
        "NRTR",
        table_facts(parameters.spp) | {"qos_classes": parameters.qos_classes} | key | scales,
        [
            *link_registers(links, "Bit i is high while link i has a carrier and a neighbour."),
            *learning_registers(parameters.spp),
            *counter_registers(DROP_NOTES | _LEARNING_NOTES, parameters.counter_bits),
            Register(
                "goal",
                Kind.SETTING,
                sum(field.bits for field in GOAL_FIELDS),
                "Each class's goal. Unless it is 0, it replaces that class's part of `goals`.",
                shape=(parameters.qos_classes,),
                fields=GOAL_FIELDS,
            ),
            Register("own_address", Kind.STATUS, address_bits, "As on the port `address`."),
            of_links("neighbour", address_bits, "The address last known at each link's far end."),
            of_links("link_delay", HOP["delay"].width, "Ticks, for each link and its queue."),
            of_links("link_loss", HOP["loss"].width, "Recent drops from each link's queue."),
        ],
    )
