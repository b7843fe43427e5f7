"""One Banyan of the second stage, with its own arbiter and its outputs' FIFOs."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from ...arithmetic import fit, saturate
from ...pipeline import latch, register
from ...streams import stream_of
from ...wta.arbiter import Arbiter
from ..data_path import DataPath
from .parameters import HybridParameters

_OUTPUT_CELLS = 4
_ON_THE_WAY = 2
"""The cell of the slot before may still be crossing when another is asked for."""


class Banyan(wiring.Component):
    """Decides on `levels` and `backlogs`, by memory, as they are when `ask` is high.

    `grant` then holds from the decision until the next, and `cells` cross by it when `cross` is
    high. An output whose FIFO is filling is not asked for, so its cells wait in the memories.
    """

    ask: Signal
    levels: Any
    backlogs: Any
    grant: Any
    cross: Signal
    cells: Any
    outputs: Any

    def __init__(self, parameters: HybridParameters, number: int) -> None:
        self.parameters, self._number, size = parameters, number, parameters.banyan_ports
        super().__init__(
            {
                "ask": In(1),
                "levels": In(data.ArrayLayout(data.ArrayLayout(2, size), size)),
                "backlogs": In(data.ArrayLayout(parameters.address_bits, size)),
                "grant": Out(parameters.arbiter.grant_layout),
                "cross": In(1),
                "cells": In(data.ArrayLayout(parameters.cell_layout, size)),
                "outputs": Out(stream_of(parameters.output_layout)).array(size),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, size = self.parameters, len(self.outputs)
        m.submodules.arbiter = arbiter = Arbiter(parameters.arbiter)
        m.submodules.fabric = fabric = DataPath(parameters.arbiter.switch, parameters.cell_layout)
        for memory, sent in enumerate(fabric.inputs):
            valid = self.cross & self.grant.send[memory]
            m.d.comb += sent.eq(Cat(valid, self.grant.port[memory], self.cells[memory]))

        room = Cat(self._output(m, port, fabric.outputs[port]).replicate(2) for port in range(size))
        backlogs = (saturate(each, parameters.arbiter.backlog_bits) for each in self.backlogs)
        request = Cat(
            self.levels.as_value() & room.replicate(size),
            *(fit(each, parameters.arbiter.backlog_bits) for each in backlogs),
        )
        m.d.sync += arbiter.request.valid.eq(
            self.ask | arbiter.request.valid & ~arbiter.request.ready
        )
        m.d.comb += [
            arbiter.request.payload.eq(latch(m, request, self.ask, "request")),
            arbiter.grant.ready.eq(1),
            self.grant.eq(arbiter.grant.payload),
        ]
        return m

    def _output(self, m: Module, port: int, received: Any) -> Value:
        """Returns whether it has room."""
        output, cell = self.outputs[port], Cat(received.word, received.source)
        m.submodules[f"output_{port}"] = fifo = SyncFIFOBuffered(
            width=len(cell), depth=_OUTPUT_CELLS
        )
        m.d.comb += [
            fifo.w_en.eq(received.valid),
            fifo.w_data.eq(cell),
            fifo.r_en.eq(output.ready),
            output.valid.eq(fifo.r_rdy),
            Cat(output.payload.tdata, output.payload.tid).eq(fifo.r_data),
            output.payload.tdest.eq(port * self.parameters.banyans + self._number),
        ]
        return register(m, fifo.level <= _OUTPUT_CELLS - _ON_THE_WAY, f"room_{port}")
