"""Which of a fabric's contended links are in use, and which routes that blocks."""

from collections.abc import Mapping, Sequence

from amaranth.hdl import Cat, Module, Value

from ..pipeline import register
from .fabric import Fabric


def links_in_use(
    m: Module, fabric: Fabric, routes: Sequence[Value], name: str, *, reset: bool = False
) -> dict[int, Value]:
    """A cycle later, the links of these routes. Each input has a word of bits for each output."""
    bits = len(routes[0]) // fabric.ports
    return {
        link: register(
            m,
            Cat(routes[i].word_select(d, bits) for i, d in fabric.constraint_sets[link]).any(),
            f"{name}_{link}",
            reset=reset,
        )
        for layer in fabric.layers
        for link in layer
    }


def blocked_outputs(fabric: Fabric, source: int, in_use: Mapping[int, Value]) -> Value:
    """Bit d is high if the route from `source` to output d has a link that is in use."""
    return Cat(Cat(in_use.get(link, 0) for link in route).any() for route in fabric.routes[source])
