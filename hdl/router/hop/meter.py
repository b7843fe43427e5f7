"""Measures the distance and the price of each link. All links share the arithmetic, in turn."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...arithmetic import fit, look_up, saturate, select_one_later
from ...pipeline import delay, delay_flag, named, register
from ..parameters import RouterParameters
from ..periods import every
from ..status import status_layout
from .hysteresis import HYSTERESIS_LATENCY, has_moved
from .packet import LOSS_BITS, SURCHARGE_BITS
from .rules import (
    CHANGE_SHIFT,
    CHANGE_TICKS,
    CROSSING_CYCLES,
    DELAY_HYSTERESIS_SHIFT,
    DROP_TICKS,
    FREE_TICKS,
    LOAD_AVERAGE_SHIFT,
    LOSS_PRICE_SHIFT,
    MAX_DELAY,
    MAX_LOAD,
    PRICES,
    QUEUE_AVERAGE_SHIFT,
    QUEUE_PRICE_SHIFT,
    SAMPLE_TICKS,
)


class DistanceMeter(wiring.Component):
    """The kernel `measure_distance`, which turns each link's delay in `status` into `distances`.

    One link is measured in each cycle. A link's bit of `measured` rises with its first distance, at
    most four cycles more than there are links after it comes up, and falls as it goes down.
    """

    status: Any
    distances: Any
    measured: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "status": In(status_layout(parameters)),
                "distances": Out(parameters.formats.distances),
                "measured": Out(parameters.ports),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        status, shift = self.status, self.parameters.tick_shift
        turn = Signal(self.parameters.ports, init=1)
        m.d.sync += turn.eq(turn.rotate_left(1))
        cycles = select_one_later(m, turn, list(status.link_delay), "cycles")
        ticks = (cycles + (CROSSING_CYCLES + (1 << shift)))[shift:]
        new = register(m, saturate(ticks, MAX_DELAY.bit_length()), "new")
        old = select_one_later(m, turn.rotate_right(1), list(self.distances), "old")
        moved = has_moved(m, old, new, 1, DELAY_HYSTERESIS_SHIFT, "distance")
        new = delay(m, new, HYSTERESIS_LATENCY, "new")
        due = delay_flag(m, turn & status.up, 2 + HYSTERESIS_LATENCY, "due")
        m.d.sync += self.measured.eq(status.up & (self.measured | due))
        for link, distance in enumerate(self.distances):
            with m.If(due[link] & (moved | ~self.measured[link])):
                m.d.sync += distance.eq(new)
        return m


class PriceMeter(wiring.Component):
    """The kernel `take_sample`, which gives each link's entry of `prices`.

    It takes each output's queue, drops and busy cycles from `status`, and `losses` has what each
    neighbour reports. Every `SAMPLE_TICKS` the links are sampled in consecutive cycles, and each
    price follows nine cycles after its sample.
    """

    status: Any
    losses: Any
    prices: Any

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "status": In(status_layout(parameters)),
                "losses": In(data.ArrayLayout(LOSS_BITS, parameters.ports)),
                "prices": Out(parameters.formats.prices),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        links, shift = self.parameters.ports, self.parameters.tick_shift
        turn = Signal(links)
        m.d.sync += turn.eq(Cat(every(m, SAMPLE_TICKS << shift, "sample"), turn))

        def sampled(values: Any, cycles: int, name: str) -> Value:
            """Return the value of the link that was sampled so many cycles ago, a cycle later."""
            chosen = delay_flag(m, turn, cycles, f"{name}_turn")
            return select_one_later(m, chosen, list(values), name)

        offers = [self._count_offered(m, link, turn[link]) for link in range(links)]
        offered = saturate(sampled(offers, 0, "offered"), MAX_LOAD.bit_length())
        waiting = sampled([beats[shift:] for beats in self.status.waiting], 0, "waiting")
        offered, waiting = register(m, offered, "offered"), register(m, waiting, "waiting")
        sampling = delay_flag(m, turn.any(), 2, "sampling")
        load = self._average(m, offered, LOAD_AVERAGE_SHIFT, sampling, "load")[LOAD_AVERAGE_SHIFT:]
        queue = self._average(m, waiting, QUEUE_AVERAGE_SHIFT, sampling, "queue")[
            QUEUE_PRICE_SHIFT:
        ]

        # The table has the free ticks taken off, in two's complement, which spares a subtraction.
        bits = max(PRICES).bit_length() + 1
        table = [(price - FREE_TICKS) % 2**bits for price in PRICES]
        for_load = register(m, fit(look_up(table, load), bits).as_signed(), "for_load")
        for_loss = sampled([loss[LOSS_PRICE_SHIFT:] for loss in self.losses], 2, "for_loss")
        for_the_rest = register(m, queue + for_loss, "for_the_rest")
        total = register(m, for_load + for_the_rest, "total")
        new = register(m, Mux(total[-1], 0, saturate(total[:-1], SURCHARGE_BITS)), "new")
        old = sampled(self.prices, 5, "old")
        moved = has_moved(m, old, new, CHANGE_TICKS, CHANGE_SHIFT, "price")
        new = delay(m, new, HYSTERESIS_LATENCY, "new")
        due = delay_flag(m, turn, 6 + HYSTERESIS_LATENCY, "due")
        for link, price in enumerate(self.prices):
            with m.If(due[link] & moved):
                m.d.sync += price.eq(new)
        return m

    def _count_offered(self, m: Module, link: int, restart: Value) -> Value:
        """Return the ticks of load offered to a link since `restart`. Its top bit is overflow."""
        shift = self.parameters.tick_shift
        busy, dropped = self.status.busy[link], self.status.dropped[link]
        offer = busy | dropped.shift_left(shift + exact_log2(DROP_TICKS))
        cycles = Signal(shift + MAX_LOAD.bit_length() + 1, name=f"offered_{link}")
        total = named(m, Mux(restart, 0, cycles[:-1]) + offer, f"total_{link}")
        too_many = total[len(cycles) - 1 :].any() | cycles[-1] & ~restart
        m.d.sync += cycles.eq(Cat(total[: len(cycles) - 1], too_many))
        return cycles[shift:]

    def _average(self, m: Module, sample: Value, shift: int, sampling: Value, name: str) -> Value:
        """Return, a cycle later, the sampled link's moving average, with `shift` fraction bits.

        The links' averages go round a ring of registers, which needs no multiplexers.
        """
        bits = len(sample) + shift
        ring = [Signal(bits, name=f"{name}_{i}") for i in range(self.parameters.ports)]
        updated = ring[0] - ring[0][shift:] + sample
        with m.If(sampling):
            m.d.sync += [now.eq(new) for now, new in zip(ring, [*ring[1:], updated], strict=True)]
        return ring[-1]
