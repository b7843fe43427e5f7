"""Synthesis of a core alone. Designs place this netlist as it is, so none can prune it."""

import json
from dataclasses import dataclass

from amaranth.hdl import ClockSignal, Instance, Value

from neuroswitch.hdl.ports import Port

from .cached_run import run_cached
from .families import Area, Family


@dataclass(frozen=True)
class Netlist:
    top: str
    rtlil: bytes
    area: Area
    log: bytes


def synthesize(verilog: str, top: str, family: Family) -> Netlist:
    """Map a core's exported Verilog to the family's cells."""
    script = [
        "read_verilog core.v",
        *family.before_synthesis,
        f"{family.synthesis} {family.synthesis_options} -top {top}",
        "tee -o cells.json stat -json",
        f"setattr -mod -unset top {top}",
        f"select {top}",
        "write_rtlil -selected core.il",
    ]
    files = run_cached(
        ["yosys", "-q", "-l", "core.log", "-p", "; ".join(script)],
        {"core.v": verilog},
        ["core.il", "cells.json", "core.log"],
    )
    cells = json.loads(files["cells.json"])["design"]["num_cells_by_type"]
    return Netlist(top, files["core.il"], family.area(cells), files["core.log"])


def port_bits(ports: list[Port], *, inputs: bool) -> int:
    """The width of all the inputs, or of all the outputs, side by side."""
    return sum(port.width for port in ports if port.is_input == inputs)


def instantiate(top: str, ports: list[Port], rst: Value, inputs: Value, outputs: Value) -> Instance:
    """The exported core, with its inputs and its outputs each side by side in port order."""
    connections = [("i", "clk", ClockSignal()), ("i", "rst", rst)]
    for direction, bus in [("i", inputs), ("o", outputs)]:
        start = 0
        for port in ports:
            if port.width and port.is_input == (direction == "i"):
                connections.append((direction, port.name, bus[start : start + port.width]))
                start += port.width
    return Instance(top, *connections)
