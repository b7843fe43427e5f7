"""A uniform pick among the set bits of a mask."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..arithmetic import bits_of, fit, multiply, partial_products
from ..pipeline import delay, named, register
from .parameters import SppParameters

Tree = list[list[Value]]
"""How many bits of the mask are set in each group of 1, of 2, of 4 and so on."""


class UniformPick(wiring.Component):
    """Of the m ports in `allowed`, the one with floor(`draw` · m) below it; `draw` is a fraction.

    `port` follows `schedule.pick` cycles later, and is 0 if no port is allowed.
    """

    allowed: Signal
    draw: Signal
    port: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "allowed": In(parameters.ports),
                "draw": In(formats.draw_bits),
                "port": Out(formats.port_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        schedule, levels = self.parameters.schedule, ceil_log2(self.parameters.ports)

        tree: Tree = [bits_of(fit(self.allowed, 1 << levels))]
        for level in range(1, levels + 1):
            below = tree[-1]
            tree.append([a + b for a, b in zip(below[::2], below[1::2], strict=True)])
            if level % 2 == 0 and level < levels:
                tree = _delay_tree(m, tree, 1, f"count_{level}")
        tree = _delay_tree(m, tree, 1, "count")

        draw, count = delay(m, self.draw, schedule.count, "draw"), tree.pop()[0]
        if schedule.wide:
            scaled = multiply(m, draw, count, "scaled")
        else:
            rows = (row.shift_left(shift) for row, shift in partial_products(draw, count))
            scaled = register(m, sum(rows), "scaled")
        index = fit(scaled[len(draw) :], levels)
        tree = _delay_tree(m, tree, schedule.scale, "counted")

        # Walk down the tree, to the upper half whenever the lower has too few ports.
        port: Value = Cat()
        while tree:
            level = len(tree)
            lower, upper = tree.pop()
            go_up = named(m, (index >= lower) & upper.any(), f"go_up_{level}")
            index = Mux(go_up, index - lower, index)[: level - 1]
            port = Cat(go_up, port)
            tree = [_half(counts, go_up) for counts in tree]
            if level > 2:
                index = register(m, index, f"index_{level}")
                port = register(m, port, f"port_{level}")
                tree = _delay_tree(m, tree, 1, f"walk_{level}")
        m.d.comb += self.port.eq(port)
        return m


def _half(counts: list[Value], upper: Value) -> list[Value]:
    middle = len(counts) // 2
    return [Mux(upper, counts[middle + i], counts[i]) for i in range(middle)]


def _delay_tree(m: Module, tree: Tree, cycles: int, name: str) -> Tree:
    delayed = []
    for level, counts in enumerate(tree):
        packed, width = delay(m, Cat(counts), cycles, f"{name}_{level}"), level + 1
        delayed.append([packed[i * width : (i + 1) * width] for i in range(len(counts))])
    return delayed
