"""A component that uses every construct whose plain Verilog upsets a simulator or a linter."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib import data, enum, memory, wiring
from amaranth.lib.wiring import In, Out

from neuroswitch.fpga.trace import to_column

from .bench import random_column


class Phase(enum.Enum, shape=2):
    IDLE = 0
    BUSY = 1
    DONE = 2


def operations(a, b, s, wide):
    """Expressions of 8 unsigned bits, 3 unsigned bits, 5 signed bits and 100 unsigned bits."""
    return [
        *(a + b, a - b, b - a, a + s, s - b, a + 0, -a, -s, -b[:0], abs(s)),
        *(a * b, a * s, s * s, a * 5, a * 0, (a * a)[:3], a // b, a % b),
        *(a << b, s << b, a >> b, s >> b, b >> a, 1 << b, a >> b[:0]),
        *(a.bit_select(b, 3), s.word_select(b, 2), wide.word_select(b, 12), b.bit_select(b, 5)),
        *(a.bit_select(b, 1), wide.bit_select(a, 1), wide.bit_select(b, 1), s.bit_select(b, 1)),
        *(a == b, a != s, a == 0, a != 0, s == -1, b == 9, wide == a),
        *(a < b, a <= s, s > b, s >= 0, a >= 0, a < 0, b <= 7, b > 7, b < 9, b >= 7, a > 0),
        *(a & b, a | s, ~s ^ a, a.any(), a.all(), a.xor(), Mux(a, b, s), wide + a),
        Array([a, b, s, 7, wide[:9]])[b],
    ]


class Awkward(wiring.Component):
    def __init__(self):
        shapes = {"a": 8, "b": 3, "s": signed(5), "wide": 100}
        width = len(Cat(operations(*map(Signal, shapes.values()))))
        outputs = {"results": width, "decoded": 4, "chain": 8, "count": 4, "late": 8, "phase": 2}
        outputs |= dict.fromkeys(["old", "fresh", "now", "single"], 8)
        super().__init__(
            {name: In(shape) for name, shape in shapes.items()}
            | {name: Out(shape) for name, shape in outputs.items()}
        )

    def elaborate(self, platform):
        m = Module()
        a, b = self.a, self.b
        m.d.comb += self.results.eq(Cat(operations(a, b, self.s, self.wide)))

        phase = Signal(Phase)
        m.d.comb += self.phase.eq(phase)
        with m.Switch(phase):
            with m.Case(Phase.IDLE):
                m.d.comb += self.decoded.eq(9)
                with m.If(a[0]):
                    m.d.sync += phase.eq(Phase.BUSY)
            with m.Case(Phase.BUSY):
                m.d.comb += self.decoded[1:3].eq(b)
                m.d.sync += [phase.eq(Phase.DONE), self.count.eq(self.count + 1)]
            with m.Case(Phase.DONE):
                m.d.sync += phase.eq(Phase.IDLE)

        # One field of a struct is computed from another.
        pair = Signal(data.StructLayout({"table": 4, "next": 4}))
        m.d.comb += [pair.table.eq(a + 1), pair.next.eq(pair.table + b), self.chain.eq(pair)]

        m.submodules.ram = ram = memory.Memory(shape=8, depth=256, init=[3, 1, 4])
        write = ram.write_port(granularity=4)
        m.d.comb += [write.addr.eq(a[:3]), write.data.eq(self.wide), write.en.eq(self.s)]
        old, new = ram.read_port(), ram.read_port(transparent_for=[write])
        for port, output in [(old, self.old), (new, self.fresh)]:
            m.d.comb += [port.addr.eq(b), port.en.eq(a[7]), output.eq(port.data)]
        late = Signal(8, reset_less=True)
        m.d.sync += late.eq(old.data)
        m.d.comb += self.late.eq(late)

        for depth, output in [(8, self.now), (1, self.single)]:
            m.submodules[f"ram{depth}"] = ram = memory.Memory(shape=8, depth=depth, init=[5])
            write, read = ram.write_port(), ram.read_port(domain="comb")
            m.d.comb += [write.addr.eq(a), write.data.eq(self.wide), write.en.eq(a[6])]
            m.d.comb += [read.addr.eq(b), output.eq(read.data)]
        return m


def awkward_stimulus(rng, cycles):
    widths = {"a": 8, "b": 3, "s": 5, "wide": 100}
    rst = to_column((cycle % 100 == 0 for cycle in range(cycles)), 1)
    inputs = {name: random_column(rng, cycles, bits) for name, bits in widths.items()}
    # Amaranth's simulator alone clears a RAM's idle read port in reset, so later resets read.
    inputs["a"] = inputs["a"] | rst << 7
    inputs["a"][:3] &= 0x7F
    return {"rst": rst} | inputs
