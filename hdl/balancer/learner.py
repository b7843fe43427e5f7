"""The report machine: one round of learning for each report of costs."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import exceeds, one_hot, saturate, select_one
from ..pipeline import delay, delay_flag, latch, register
from ..prng import random_word
from ..ram import Ram
from ..spp import SmartPacketProcessor
from ..streams import Stream, stream_of
from .formats import BUCKET_BITS, BUCKETS, COST_BITS, UNUSABLE
from .parameters import BalancerParameters

_NEAR = 4
_MOVE_BITS = 10


class Learner(wiring.Component):
    """Turns each report into rewards for the processor, and into moves of buckets."""

    report: Stream
    summary: Stream
    clearing: Signal
    bucket_write: data.View
    group_write: data.View

    def __init__(self, parameters: BalancerParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "report": In(stream_of(formats.report)),
                "summary": Out(stream_of(formats.summary)),
                "clearing": Out(1, init=1),
                "bucket_write": Out(formats.bucket_write),
                "group_write": Out(formats.group_write),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self.parameters
        ports, formats, schedule = parameters.ports, parameters.formats, parameters.schedule
        m.submodules.processor = processor = SmartPacketProcessor(parameters.processor)

        busy, step = Signal(), Signal(range(schedule.same_destination_interval + 1))
        accepted = self.report.valid & self.report.ready
        report = latch(m, self.report.payload, self.report.ready, "report")
        m.d.comb += self.report.ready.eq(~busy & ~self.clearing & ~self.summary.valid)
        m.d.sync += step.eq(Mux(busy, step + 1, 1))
        with m.If(accepted):
            m.d.sync += busy.eq(1)
        with m.Elif(step == schedule.report_interval - 1):
            m.d.sync += busy.eq(0)

        def at(cycle: int) -> Any:
            return register(m, busy & (step == cycle - 1), f"at_{cycle}", reset=True)

        costs = [report.cost[port] for port in range(ports)]
        usable = register(m, Cat(cost != UNUSABLE for cost in costs), "usable")
        m.d.comb += [
            processor.link_up.eq(-1),
            processor.lookup.valid.eq(at(schedule.ask)),
            processor.lookup.payload.key.eq(report.destination),
            processor.lookup.payload.in_port.eq(ports),
            processor.lookup.payload.avoid.eq(~usable),
            processor.route.ready.eq(1),
        ]
        best = latch(m, processor.route.payload.port, processor.route.valid, "best")
        best_cost = register(m, select_one(one_hot(best, ports), costs), "best_cost")

        turn = Signal(2 * ports + 2)
        m.d.sync += turn.eq(Cat(accepted, turn))
        cost = register(m, select_one(turn[:ports] | turn[ports + 2 :], costs), "cost")
        least = Signal(COST_BITS, reset_less=True)
        with m.If(turn[0]):
            m.d.sync += least.eq(UNUSABLE)
        with m.Elif(turn[1 : ports + 1].any() & exceeds(least, cost)):
            m.d.sync += least.eq(cost)
        excess = register(m, (cost - least)[:COST_BITS], "excess")
        rated = delay_flag(m, turn[ports + 2 :], 2, "rated")
        near = Signal(ports)
        with m.If(rated.any()):
            m.d.sync += near.eq(Cat(near[1:], (excess < _NEAR) & (rated & usable).any()))
        reward = processor.reward
        m.d.sync += [
            reward.valid.eq((rated & usable).any()),
            reward.payload.key.eq(report.destination),
            reward.payload.value.eq(~saturate(excess << 6, COST_BITS)),
        ]
        for port in range(ports):
            with m.If(rated[port]):
                m.d.sync += reward.payload.port.eq(port)

        cleared = Signal(formats.destination_bits)
        with m.If(self.clearing):
            m.d.sync += [cleared.eq(cleared + 1), self.clearing.eq(~cleared.all())]
        finish = at(schedule.summary_latency - 1)
        group_write, write = self.group_write, self.bucket_write
        m.d.comb += [
            group_write.enable.eq(self.clearing | finish),
            group_write.destination.eq(Mux(self.clearing, cleared, report.destination)),
            group_write.group.usable.eq(usable),
            group_write.group.reported.eq(~self.clearing),
        ]
        fresh = register(m, report.restart | ~processor.route.payload.hit, "fresh")

        sweeping, bucket = Signal(), Signal(BUCKET_BITS)
        with m.If(at(schedule.sweep - 1)):
            m.d.sync += sweeping.eq(1)
        with m.If(sweeping):
            m.d.sync += [bucket.eq(bucket + 1), sweeping.eq(bucket != BUCKETS - 1)]
        buckets = Ram(m, formats.port_bits, BUCKETS * parameters.destinations, "buckets")
        buckets.write(Cat(write.bucket, write.destination), write.port, write.enable)
        old = register(m, buckets.read(Cat(bucket, report.destination)), "old")

        pointer = Signal(formats.port_bits)
        following = Signal(formats.port_bits)
        for port in reversed(range(ports)):
            with m.If(near[port]):
                m.d.comb += following.eq(port)
        for port in reversed(range(ports)):
            with m.If(near[port] & (pointer < port)):
                m.d.comb += following.eq(port)
        lost = fresh | ~usable.bit_select(old, 1)
        with m.If(delay_flag(m, sweeping, 2, "placing") & lost):
            m.d.sync += pointer.eq(following)
        placed = register(m, Mux(lost, following, old), "placed")
        movable = register(m, ~lost, "movable")
        placed_cost = register(m, select_one(one_hot(Mux(lost, following, old), ports), costs), "c")
        gain = placed_cost - best_cost
        gains = movable & exceeds(placed_cost, best_cost)
        credit = Signal(_MOVE_BITS + 1)
        random = random_word(m, parameters.prng_seed, finish, "random")
        with m.If(delay_flag(m, sweeping, 3, "gaining")):
            m.d.sync += credit.eq(credit[:-1] + Mux(gains, saturate(gain[:-1], _MOVE_BITS), 0))
        with m.Else():
            m.d.sync += credit.eq(random[:_MOVE_BITS])
        m.d.comb += [
            write.enable.eq(delay_flag(m, sweeping, 4, "writing")),
            write.destination.eq(report.destination),
            write.bucket.eq(delay(m, bucket, 4, "bucket")),
            write.port.eq(Mux(credit[-1], best, register(m, placed, "stayed"))),
        ]

        total, used, unsettled = Signal(COST_BITS + BUCKET_BITS), Signal(ports), Signal()
        paid, gained = register(m, placed_cost, "paid"), register(m, gains, "gained")
        with m.If(accepted):
            m.d.sync += [total.eq(0), used.eq(0), unsettled.eq(0)]
        with m.If(write.enable):
            m.d.sync += [
                total.eq(total + Mux(credit[-1], best_cost, paid)),
                used.eq(used | one_hot(write.port, ports) & usable),
                unsettled.eq(unsettled | gained & ~credit[-1]),
            ]
        summary = self.summary
        m.d.sync += summary.valid.eq(finish | summary.valid & ~summary.ready)
        with m.If(finish):
            m.d.sync += summary.payload.destination.eq(report.destination)
        m.d.comb += [
            summary.payload.cost.eq(total[BUCKET_BITS:]),
            summary.payload.used.eq(used),
            summary.payload.unsettled.eq(unsettled),
        ]
        return m
