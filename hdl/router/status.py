"""What the router knows of itself and its links, as every part sees it."""

from typing import Any

from amaranth.hdl import Cat, Value
from amaranth.lib.data import ArrayLayout, StructLayout

from .packet import HEADER, HOP
from .parameters import RouterParameters

LINK_DELAY_BITS = HEADER["delay"].width - 1
"""A link's delay is half the round trip of a hello's stamp."""


def status_layout(parameters: RouterParameters) -> StructLayout:
    """Return the layout of the status, with the measurements that this forwarding uses.

    Hop forwarding has, for each link, its delay in cycles, the beats `waiting` for it, whether its
    output is `busy` and whether that is with `advertising`, and the packets `dropped` from its
    queue in this cycle. Source forwarding has the `delay` and the `loss` that smart packets record.
    """
    links = parameters.ports
    if parameters.by_hop:
        waiting_bits = (parameters.switch_ports * parameters.buffer_beats - 1).bit_length()
        measurements = {
            "link_delay": ArrayLayout(LINK_DELAY_BITS, links),
            "waiting": ArrayLayout(waiting_bits, links),
            "busy": links,
            "advertising": links,
            "dropped": ArrayLayout((parameters.switch_ports + 1).bit_length(), links),
        }
    else:
        measurements = {
            "delay": ArrayLayout(HOP["delay"].width, links),
            "loss": ArrayLayout(HOP["loss"].width, links),
        }
    return StructLayout(
        {
            "address": parameters.address_bits,
            "neighbour": ArrayLayout(parameters.address_bits, links),
            "up": links,
            "congested": parameters.switch_ports,  # The local ports are last.
            **measurements,
            "now": 32,
        }
    )


def links_to(status: Any, address: Value) -> Value:
    """The links that are up and lead to this address."""
    return status.up & Cat(neighbour == address for neighbour in status.neighbour)
