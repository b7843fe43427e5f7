"""From a design around a core's netlist to a placed chip, and to its bitstream."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Elaboratable

from .boards import Board
from .cached_run import run_cached
from .fit import Advice, explain_failed_placement
from .floorplan import with_block_rams_pinned
from .synthesis import Netlist
from .tools import ToolError


@dataclass(frozen=True)
class CriticalPath:
    start: str
    """The net that the first register drives."""
    end: str
    """The cell where the path stops. Yosys names a cell after a net beside it."""
    logic_ns: float
    routing_ns: float


@dataclass(frozen=True)
class Placement:
    seed: int
    fmax_mhz: float
    critical_path: CriticalPath
    log: bytes
    report: bytes
    """nextpnr's timing and utilisation report, in JSON."""
    layout: bytes


class MappedDesign:
    """A whole design, synthesized around the core's netlist and ready to place."""

    def __init__(self, design: Elaboratable, core: Netlist, board: Board) -> None:
        self.board = board
        plan = board.platform().prepare(
            design,
            "top",
            emit_src=False,
            synth_opts=board.family.synthesis_options,
            # Yosys sees only the core's ports until it has finished with the rest.
            script_after_read="; ".join(
                ["read_rtlil -lib core.il", *board.family.before_synthesis]
            ),
            script_after_synth="read_rtlil -overwrite core.il",
        )
        # Amaranth knows the options for each device, and lists its three commands as data.
        yosys, self._nextpnr, self._packer = json.loads(plan.files["build_top.json"])["commands"]
        sources = {name: plan.files[name] for name in ("top.il", "top.ys")}
        sources["core.il"] = core.rtlil
        self.netlist_json = run_cached(yosys, sources, ["top.json"])["top.json"]
        constraints = board.family.constraints_file
        self._files = {constraints: plan.files[constraints], "top.json": self.netlist_json}

    def place(
        self, seed: int, target_mhz: float, advice: Advice, tuning: Sequence[str] = ()
    ) -> Placement:
        """Place and route, with `tuning` as further options. Missing the target is no error."""
        options = ["--seed", str(seed), "--freq", f"{target_mhz:g}", "--timing-allow-fail"]
        # Without --quiet, a failure's log has the utilisation table.
        command = [word for word in self._nextpnr if word != "--quiet"]
        layout = self.board.family.placed_file
        try:
            files = run_cached(
                [*command, *options, *tuning, "--report", "report.json"],
                with_block_rams_pinned([*command, *options], self._files),
                ["top.tim", "report.json", layout],
            )
        except ToolError as error:
            explain_failed_placement(error.log, self.board, advice)
            raise
        report = json.loads(files["report.json"])
        clock = min(report["fmax"], key=lambda name: report["fmax"][name]["achieved"])
        return Placement(
            seed,
            report["fmax"][clock]["achieved"],
            _critical_path(report, clock),
            log=files["top.tim"],
            report=files["report.json"],
            layout=files[layout],
        )

    def bitstream(self, placement: Placement) -> bytes:
        family = self.board.family
        inputs = {family.placed_file: placement.layout}
        return run_cached(self._packer, inputs, [family.bitstream_file])[family.bitstream_file]


def _critical_path(report: dict[str, Any], clock: str) -> CriticalPath:
    edge = f"posedge {clock}"
    steps = next(p["path"] for p in report["critical_paths"] if p["from"] == p["to"] == edge)
    wires = [step for step in steps if step["type"] == "routing"]
    routing_ns = sum(step["delay"] for step in wires)
    return CriticalPath(
        start=wires[0]["net"],
        end=steps[-1]["to"]["cell"],
        logic_ns=round(sum(step["delay"] for step in steps) - routing_ns, 2),
        routing_ns=round(routing_ns, 2),
    )
