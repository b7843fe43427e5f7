from dataclasses import dataclass
from typing import ClassVar

from amaranth.hdl import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neuroswitch.hdl.parameters import Parameters, choice, number


@dataclass(frozen=True)
class ToyParameters(Parameters):
    data_bits: int = number(8, 1, 4096, "Width of each value and of the sum.")
    operation: str = choice("add", ("add", "xor"), "How a value joins the sum.")

    @property
    def timing(self):
        return {"latency": 1}


class Accumulator(wiring.Component):
    """Answers each item with the sum so far.

    The sum wraps around.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {
        "bias": "Added to each value | every cycle.",
        "item_first": "Starts a new sum.",
        "total_data": "One for each item, in order.",
    }

    def __init__(self, parameters):
        self.parameters = parameters
        bits = parameters.data_bits
        super().__init__(
            {
                "bias": In(bits),
                "item": In(stream.Signature(data.StructLayout({"value": bits, "first": 1}))),
                "total": Out(stream.Signature(bits)),
            }
        )

    def elaborate(self, platform):
        m = Module()
        item, total = self.item, self.total
        before = Mux(item.payload.first, 0, total.payload)
        value = item.payload.value + self.bias
        after = before + value if self.parameters.operation == "add" else before ^ value
        m.d.comb += item.ready.eq(total.ready | ~total.valid)
        with m.If(item.ready):
            m.d.sync += total.valid.eq(item.valid)
        with m.If(item.valid & item.ready):
            m.d.sync += total.payload.eq(after)
        return m
