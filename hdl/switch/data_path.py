"""The fabric that beats cross: self-routing elements, wired as the fabric's description says."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..arithmetic import look_up, select_one
from ..pipeline import delay, delay_flag, named, register
from ..wta.fabric import Fabric


class _Lane(NamedTuple):
    valid: Value
    cargo: Any


class DataPath(wiring.Component):
    """Takes each input's `word` to its `port`, with the number of its source. Nothing stalls.

    Each element steers by the port that a word bears. Words must not meet on a link. A 2×2 element
    takes one cycle, and a larger one two.
    """

    inputs: Any
    outputs: Any

    def __init__(self, fabric: Fabric, word: Any) -> None:
        self._fabric, port_bits = fabric, ceil_log2(fabric.ports)
        sent = data.StructLayout({"valid": 1, "port": port_bits, "word": word})
        received = data.StructLayout({"valid": 1, "source": port_bits, "word": word})
        self._cargo = data.StructLayout({"port": port_bits, "source": port_bits, "word": word})
        super().__init__(
            {
                "inputs": In(data.ArrayLayout(sent, fabric.ports)),
                "outputs": Out(data.ArrayLayout(received, fabric.ports)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fabric = self._fabric
        entering: dict[str, list[_Lane]] = defaultdict(list)
        leaving = defaultdict(list)
        for link, (start, _) in enumerate(fabric.links):
            leaving[start].append(link)
        for source, sent in enumerate(self.inputs):
            cargo = self._cargo(Cat(sent.port, Const(source, len(sent.port)), sent.word))
            (link,) = leaving.pop(f"in{source}")
            entering[fabric.links[link][1]].append(_Lane(sent.valid, cargo))

        # The standard wirings list their links stage by stage.
        for node, links in leaving.items():
            for link, lane in zip(links, self._element(m, entering[node], links), strict=True):
                entering[fabric.links[link][1]].append(lane)

        for target, received in enumerate(self.outputs):
            ((valid, cargo),) = entering[f"out{target}"]
            m.d.comb += received.eq(Cat(valid, cargo.source, cargo.word))
        return m

    def _element(self, m: Module, inlets: list[_Lane], links: list[int]) -> Iterator[_Lane]:
        early = int(len(inlets) > 2)
        cargoes = [delay(m, cargo.as_value(), early, "inlet") for _, cargo in inlets]
        for link in links:
            reached = {target for _, target in self._fabric.constraint_sets[link]}
            leads_here = [int(target in reached) for target in range(self._fabric.ports)]
            wanted = Cat(valid & look_up(leads_here, cargo.port) for valid, cargo in inlets)
            chosen = delay_flag(m, named(m, wanted, f"wanted_{link}"), early, f"chosen_{link}")
            yield _Lane(
                delay_flag(m, chosen.any(), 1, f"valid_{link}"),
                register(m, self._cargo(select_one(chosen, cargoes)), f"link_{link}"),
            )
