"""The registers of a router that forwards hop by hop."""

from enum import IntEnum
from typing import TYPE_CHECKING

from ...registers.description import Kind, Register, RegisterMap, counter_registers
from ...spp.registers import link_registers
from .packet import DISTANCE_BITS, LOSS_BITS, SEQUENCE_BITS, SURCHARGE_BITS
from .rules import MAX_DELAY

if TYPE_CHECKING:
    from ..parameters import RouterParameters


class Command(IntEnum):
    """The ways to read a destination's route."""

    READ_ADDRESS = 1
    READ_SLOT = 2


_COMMAND_NOTES = {
    Command.READ_ADDRESS: "Fill the `route_` registers for the destination in `route_address`.",
    Command.READ_SLOT: "Fill them for the destination in `route_slot`.",
}


def hop_map(parameters: "RouterParameters") -> RegisterMap:
    """Return the map of the link controls, the counters, the links' measurements and the routes."""
    links, formats = parameters.ports, parameters.formats
    sizes = ("ports", "local_ports", "destinations", "address_bits", "tick_shift")

    def status(name: str, bits: int, note: str) -> Register:
        return Register(name, Kind.STATUS, bits, note)

    def of_links(name: str, bits: int, note: str) -> Register:
        return Register(name, Kind.STATUS, bits, note, shape=(links,))

    return RegisterMap(
        "NHOP",
        {name: getattr(parameters, name) for name in sizes},
        [
            *link_registers(links, "Bit i is high while link i may be used for routes."),
            *counter_registers(parameters.drop_notes, parameters.counter_bits),
            status("own_address", parameters.address_bits, "As on the port `address`."),
            status("own_sequence", SEQUENCE_BITS, "The sequence number of the routes to here."),
            status(
                "slots_used",
                parameters.destinations.bit_length(),
                "Every destination that is known has a slot below this number.",
            ),
            Register(
                "command",
                Kind.COMMAND,
                max(Command).bit_length(),
                "Reads a route. It takes up to two passes over the destinations.",
                most=int(max(Command)),
                codes=tuple((c.name.lower(), c.value, note) for c, note in _COMMAND_NOTES.items()),
            ),
            Register("route_address", Kind.WINDOW, parameters.address_bits, "The destination."),
            Register(
                "route_slot",
                Kind.WINDOW,
                formats.slot_bits,
                "Its place in the tables, which it keeps until it is forgotten.",
                most=parameters.destinations - 1,
            ),
            status(
                "route_found",
                1,
                "The last command found a destination. If not, the registers below are 0.",
            ),
            status(
                "route_distance",
                DISTANCE_BITS,
                "Ticks to the destination in an idle network. All ones means that it has no route.",
            ),
            status("route_surcharge", SURCHARGE_BITS, "The ticks that load and loss add to that."),
            status("route_sequence", SEQUENCE_BITS, "The sequence number of its route."),
            status("route_base", formats.link_bits, "The link of its shortest loop-free route."),
            status("route_feasible", links, "Bit i is high if link i leads nearer to it."),
            status("route_allowed", links, "Bit i is high if its traffic may take link i."),
            status("route_used", links, "Bit i is high if the balancer gives link i a share."),
            of_links("neighbour", parameters.address_bits, "The address last heard on each link."),
            of_links("link_distance", MAX_DELAY.bit_length(), "Ticks, for a link and a router."),
            of_links("link_price", SURCHARGE_BITS, "Ticks, for each link's load, queue and loss."),
            of_links("link_loss", LOSS_BITS, "The share of packets that it loses, in 65,536ths."),
        ],
    )
