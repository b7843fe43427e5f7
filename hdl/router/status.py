"""What the router knows of itself and its links, as every part sees it."""

from typing import Any

from amaranth.hdl import Cat, Value
from amaranth.lib.data import ArrayLayout, StructLayout

from .packet import HOP
from .parameters import RouterParameters


def status_layout(parameters: RouterParameters) -> StructLayout:
    links = parameters.ports
    return StructLayout(
        {
            "address": parameters.address_bits,
            "neighbour": ArrayLayout(parameters.address_bits, links),
            "up": links,
            "congested": links + 1,  # The local port is last.
            "delay": ArrayLayout(HOP["delay"].width, links),
            "loss": ArrayLayout(HOP["loss"].width, links),
            "now": 32,
        }
    )


def links_to(status: Any, address: Value) -> Value:
    """The links that are up and lead to this address."""
    return status.up & Cat(neighbour == address for neighbour in status.neighbour)
