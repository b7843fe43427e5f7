"""The weights as the neurons feel them: with their injected offsets, and a row at a time."""

from types import SimpleNamespace

from amaranth.hdl import Cat, Const, Module, Signal, Value, signed
from amaranth.lib.data import ArrayLayout
from amaranth.lib.memory import Memory

from ..pipeline import register
from .formats import FRACTION_BITS
from .imperfections import weight_offsets
from .parameters import ArrayParameters
from .store import NO_BYPASS, padded


def offset_of(m: Module, parameters: ArrayParameters, source: Value, neuron: Value) -> Value:
    """The injected error of that weight, a cycle later."""
    if not parameters.weight_error:
        return Const(0, signed(1))
    words = [word for row in weight_offsets(parameters) for word in padded(parameters, row)]
    shape = signed(max(map(abs, words)).bit_length() + 1)
    m.submodules.offsets = offsets = Memory(shape=shape, depth=len(words), init=words)
    port = offsets.read_port()
    m.d.comb += port.addr.eq(Cat(neuron, source))
    return port.data


def felt_bias(parameters: ArrayParameters, bias: SimpleNamespace) -> Value:
    return (bias.value << parameters.offset_bits) + (bias.offset << FRACTION_BITS)


class FeltRows:
    """All the weights from one neuron, in one word. It has two banks, as `Store` has."""

    def __init__(self, m: Module, parameters: ArrayParameters) -> None:
        self._m, self._parameters = m, parameters
        size, shift = parameters.neurons, parameters.offset_bits
        init = []
        for row in zip(parameters.built_in[:size], weight_offsets(parameters), strict=False):
            pairs = zip(*row, strict=True)
            init += [[(value >> FRACTION_BITS << shift) + off for value, off in pairs], [0] * size]
        m.submodules.rows = self._memory = Memory(
            shape=ArrayLayout(parameters.felt_shape, size),
            depth=2 * size,
            init=init,
            attrs=NO_BYPASS,
        )

    def read(self, source: Value, working: Value) -> Value:
        """The row, two cycles later."""
        port = self._memory.read_port()
        self._m.d.comb += port.addr.eq(Cat(working, source))
        return register(self._m, port.data, "row")

    def write(self, weight: SimpleNamespace, enable: Value) -> None:
        """One weight into the working bank, a cycle later."""
        m, parameters = self._m, self._parameters
        felt = Signal(parameters.felt_shape, reset_less=True)
        whole = weight.value.shift_right(FRACTION_BITS)
        m.d.sync += felt.eq((whole << parameters.offset_bits) + weight.offset)
        lanes = Cat(enable & (weight.neuron == lane) for lane in range(parameters.neurons))
        port = self._memory.write_port(granularity=1)
        m.d.comb += [
            port.addr.eq(Cat(1, register(m, weight.source, "felt_source"))),
            port.data.eq(felt.replicate(parameters.neurons)),
            port.en.eq(register(m, lanes, "felt_lanes")),
        ]
