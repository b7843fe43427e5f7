"""Measures each output's queue and its drops, from which the links' costs are worked out."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from ..arithmetic import Term, add_all, at_least, count_ones, saturate
from ..pipeline import delay, register
from ..switch.input_port import InputPort
from ..switch.parameters import OFFSET_BITS
from .parameters import RouterParameters
from .rules import HOP_CYCLES


def monitor_outputs(
    m: Module,
    parameters: RouterParameters,
    status: Any,
    inputs: Sequence[InputPort],
    overflows: Sequence[Value],
    link_delays: Sequence[Value],
    period: Value,
) -> None:
    """Drive `congested` of `status`, and its measurements of each link's queue and delay."""
    classes = parameters.switch.classes
    # All inputs measure the same queue in the same cycle, so one adder tree serves.
    pages = add_all(m, [Term(each.backlog.pages) for each in inputs], "pages")
    latency = (len(inputs) - 1).bit_length()
    queue = delay(m, inputs[0].backlog.measured, latency, "measured")
    settled = Signal(latency + 3)
    m.d.sync += settled.eq(Cat(1, settled))
    depths = [Signal(len(pages), name=f"depth_{q}") for q in range(parameters.switch.queues)]
    for number, depth in enumerate(depths):
        with m.If(settled[-1] & (queue == number)):
            m.d.sync += depth.eq(pages)

    for port in range(parameters.switch_ports):
        own = depths[classes * port : classes * (port + 1)]
        beats = register(m, sum(own[1:], own[0][:]), f"waiting_{port}", reset=True)
        beats = beats.shift_left(OFFSET_BITS)
        m.d.sync += status.congested[port].eq(at_least(beats, parameters.queue_beats))
        if port >= parameters.ports:
            continue
        refused = (each.gate.refused & (each.gate.queue[classes - 1 :] == port) for each in inputs)
        dropped = Cat(*refused, *(overflow[port] for overflow in overflows))
        dropped = register(m, count_ones(dropped), f"dropped_{port}", reset=True)
        if parameters.by_hop:
            m.d.sync += [
                status.link_delay[port].eq(link_delays[port]),
                status.waiting[port].eq(beats),
                status.dropped[port].eq(dropped),
            ]
            continue
        cycles = register(m, beats + link_delays[port] + HOP_CYCLES, f"cycles_{port}", reset=True)
        ticks, loss = cycles[parameters.tick_shift :], status.loss[port]
        m.d.sync += status.delay[port].eq(saturate(ticks, len(status.delay[port])))
        m.d.sync += loss.eq(saturate(Mux(period, loss[1:], loss) + dropped, len(loss)))
