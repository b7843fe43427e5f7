"""The interface between the router's shell and the part that decides where packets go."""

from typing import Any

from amaranth.hdl import Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..streams import Stream, stream_of
from .control_queue import WORD
from .neighbour import hello_layout
from .parameters import RouterParameters
from .registers import GOAL
from .status import status_layout


def goal_members(parameters: RouterParameters) -> dict[str, wiring.Member]:
    """Return the port for the classes' goals, which only source forwarding has."""
    goals = In(data.ArrayLayout(GOAL, parameters.qos_classes))
    return {} if parameters.by_hop else {"goals": goals}


class Forwarder(wiring.Component):
    """The ports that every forwarding mode has. A subclass supplies the logic.

    `links` carries what arrives on each link, and must never be stalled. A link's bit of `cut`
    comes with the last beat of a packet that a falling carrier has cut short, which must be dropped
    and counted. Each hello is reported in `heard`, and `control` has the control packets to send.
    Data enters the switch by `to_switch`, which has the links first and then the local ports, and
    comes back by `from_switch`, to go on by `to_links` or be delivered. `sent` and `delivered` are
    the user's payloads. `period` pulses once in each hello period, and `up` has the links in use.

    Each of `droppers` parts pulses a bit of its element of `drops` for each packet that it drops.
    Each of `overflowers` parts pulses bit o of its element of `overflows` when it drops a packet
    because output o is congested.
    """

    status: Any
    up: Signal
    period: Signal
    goals: Any
    links: list[Stream]
    cut: Signal
    heard: Any
    control: list[Stream]
    to_switch: list[Stream]
    from_switch: list[Stream]
    to_links: list[Stream]
    sent: list[Stream]
    delivered: list[Stream]
    drops: Any
    overflows: Any

    def __init__(self, parameters: RouterParameters, droppers: int, overflowers: int) -> None:
        self.parameters, links, switch = parameters, parameters.ports, parameters.switch
        local_ports = switch.ports - links
        super().__init__(
            {
                "status": In(status_layout(parameters)),
                "up": Out(links),
                "period": In(1),
                **goal_members(parameters),
                "links": In(stream_of(parameters.link_layout)).array(links),
                "cut": In(links),
                "heard": Out(data.ArrayLayout(hello_layout(parameters), links)),
                "control": Out(stream_of(WORD)).array(links),
                "to_switch": Out(stream_of(switch.input_layout)).array(switch.ports),
                "from_switch": In(stream_of(switch.output_layout)).array(switch.ports),
                "to_links": Out(stream_of(switch.output_layout)).array(links),
                "sent": In(stream_of(parameters.local_layout("tdest"))).array(local_ports),
                "delivered": Out(stream_of(parameters.local_layout("tid"))).array(local_ports),
                "drops": Out(data.ArrayLayout(parameters.drop_layout, droppers)),
                "overflows": Out(data.ArrayLayout(switch.ports, overflowers)),
            }
        )
