"""The second step of a round: one pass over a destination's buckets, which may move two of them."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import exceeds, one_hot
from ..pipeline import delay, delay_flag, named, register, stage
from ..ram import Ram
from .counting import count_from
from .formats import BUCKET_BITS
from .parameters import BalancerParameters
from .rules import BUCKETS, CAUTION, COST_BITS, DRAW_BITS, HALF, MARGIN_SHIFT, MOVE_SHIFT, TIE
from .schedule import SWEEP_LATENCY


def plan_layout(parameters: BalancerParameters) -> data.StructLayout:
    """Return the layout of what a sweep needs to know, which must hold still while it runs."""
    formats, ports = parameters.formats, parameters.ports
    return data.StructLayout(
        {
            "destination": formats.destination_bits,
            "costs": formats.costs,
            "usable": ports,
            "least": COST_BITS,
            "tied": ports,  # These usable ports cost about the least.
            "best": formats.port_bits,  # The processor ranks this port first.
            "draw": DRAW_BITS,  # The sum of the gains starts at this random value.
            "respread": 1,  # Every bucket is spread afresh over the tied ports.
            "frozen": 1,  # No bucket moves for a gain.
            "loading": 1,  # Every bucket takes the port that is `given`.
            "writing": 1,  # Without this, the sweep only reads.
        }
    )


class BucketSweep(wiring.Component):
    """Holds the learner's copy of the buckets, and passes over those of one destination.

    It reads a bucket in each cycle, from the one after `start`. Two cycles later that bucket is on
    `read`, and `given` must be its new port if the plan is to load them. `SWEEP_LATENCY` cycles
    after reading a bucket, it is on `write`, with `moved` high if learning changed its port.

    From the cycle after the last write until the next `start`, `cost` is the mean cost of the
    buckets, `used` marks their ports, and `unsettled` says that one was on a port that costs more
    than a margin above the least.
    """

    start: Signal
    plan: data.View
    read: data.View
    given: Signal
    write: data.View
    moved: Signal
    cost: Signal
    used: Signal
    unsettled: Signal

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "start": In(1),
                "plan": In(plan_layout(parameters)),
                "read": Out(formats.bucket_write),
                "given": In(formats.port_bits),
                "write": Out(formats.bucket_write),
                "moved": Out(1),
                "cost": Out(COST_BITS),
                "used": Out(parameters.ports),
                "unsettled": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, plan, read, write = self.parameters, self.plan, self.read, self.write
        reading, bucket = count_from(m, self.start, BUCKETS, "bucket")
        ram = Ram(m, len(write.port), BUCKETS * parameters.destinations, "buckets")
        ram.write(Cat(write.bucket, plan.destination), write.port, write.enable)
        m.d.comb += [
            read.enable.eq(delay_flag(m, reading, 2, "read")),
            read.bucket.eq(delay(m, bucket, 2, "read_bucket")),
            read.port.eq(register(m, ram.read(Cat(bucket, plan.destination)), "old")),
        ]

        placed, kept = self._place(m)
        cost = register(m, plan.costs[placed], "placed_cost")
        best_cost = register(m, plan.costs[plan.best], "best_cost")
        margin = register(m, plan.least[MARGIN_SHIFT:] + TIE, "margin")
        compared = stage(
            m,
            "compared",
            costly=exceeds(cost, register(m, plan.least + margin, "tolerated")),
            gain=cost - register(m, best_cost + margin, "to_beat"),
        )
        costly = named(m, delay_flag(m, kept, 2, "kept") & compared.costly, "costly")
        moves = self._moves(m, costly & ~plan.frozen, compared.gain)

        rest = SWEEP_LATENCY - 2
        m.d.comb += [
            write.enable.eq(delay_flag(m, read.enable & plan.writing, rest, "write")),
            write.bucket.eq(delay(m, read.bucket, rest, "write_bucket")),
            write.port.eq(register(m, Mux(moves, plan.best, delay(m, placed, 4, "stay")), "new")),
            self.moved.eq(
                write.enable
                & ~(plan.respread | plan.loading)
                & (write.port != delay(m, read.port, rest, "before"))
            ),
        ]
        new_cost = register(m, Mux(moves, best_cost, delay(m, cost, 3, "stay_cost")), "new_cost")
        self._summarise(m, new_cost, costly)
        return m

    def _place(self, m: Module) -> tuple[Value, Value]:
        """Return a bucket's port before any move, and whether that is still its old port.

        Both come two cycles after `read`. A bucket that cannot stay takes the next of the tied
        ports, in round robin.
        """
        plan, read, ports = self.plan, self.read, self.parameters.ports
        stays = ~plan.respread & plan.usable.bit_select(read.port, 1)
        learning = read.enable & ~plan.loading
        lost = delay_flag(m, learning & ~stays, 1, "lost")
        port = register(m, Mux(plan.loading, self.given, read.port), "port")

        # Later assignments win, so this finds the first tied port after `last`, or else the first.
        last, following = Signal.like(port, name="last"), Signal.like(port, name="following")
        for after_last in (False, True):
            for candidate in reversed(range(ports)):
                with m.If(plan.tied[candidate] & ((last < candidate) | (not after_last))):
                    m.d.comb += following.eq(candidate)
        with m.If(self.start):
            m.d.sync += last.eq(ports - 1)
        with m.Elif(lost):
            m.d.sync += last.eq(following)
        kept = delay_flag(m, learning & stays, 2, "stays")
        return register(m, Mux(lost, following, port), "placed"), kept

    def _moves(self, m: Module, movable: Value, gain: Value) -> Value:
        """Return, two cycles later, whether this bucket's signed `gain` made the sum overflow."""
        plan = self.plan
        counted = Mux(movable & ~gain[-1], gain[:COST_BITS], 0)
        gain = register(m, counted, "counted_gain")

        # The sum should overflow at a power of two that grows with the least cost. Its bits from
        # there up start as ones, so that such an overflow carries into its top bit for good.
        scale = register(m, plan.least + CAUTION, "scale")
        above = Cat(Const(0, MOVE_SHIFT), *(~scale[bit:].any() for bit in range(len(scale))))
        # Each half of the buckets has a sum of its own, and the second starts from the inverse.
        read = self.read
        second_half = delay_flag(m, read.enable & (read.bucket & HALF).any(), 4, "second_half")
        first = register(m, Mux(second_half, ~plan.draw, plan.draw) | above, "first_gains")
        gains = Signal(DRAW_BITS + 1, reset_less=True)
        adding = delay_flag(m, read.enable & (read.bucket & HALF - 1).any(), 5, "adding")
        m.d.sync += gains.eq(Mux(adding, gains, first) + gain)
        return gains[-1] & ~register(m, gains[-1] & adding, "has_moved")

    def _summarise(self, m: Module, new_cost: Value, costly: Value) -> None:
        total = Signal(COST_BITS + BUCKET_BITS, reset_less=True)
        m.d.comb += self.cost.eq(total[BUCKET_BITS:])
        with m.If(costly):
            m.d.sync += self.unsettled.eq(1)
        with m.If(self.write.enable):
            m.d.sync += [
                total.eq(total + new_cost),
                self.used.eq(self.used | one_hot(self.write.port, len(self.used))),
            ]
        with m.If(self.start):
            m.d.sync += [total.eq(0), self.used.eq(0), self.unsettled.eq(0)]
