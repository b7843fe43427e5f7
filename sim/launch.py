"""Build and simulate in the working folder. `sim.runner` starts this as a process of its own.

cocotb's runner finds its tools and settings in the environment, and exits on a failure, so it is
kept out of the caller's process.
"""

import json
import sys
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from cocotb_tools import config
from cocotb_tools.runner import get_runner

from ..fpga.cache import cached_file
from ..fpga.tools import find_program
from .icarus import with_ram_loops

DESIGN_FILE = "design.v"
_TIMESCALE = ("1ns", "1ps")


class Layout(NamedTuple):
    """A simulator's programs, and the names that cocotb gives to what it makes."""

    programs: tuple[str, ...]
    built: str
    waves: str


SIMULATORS = {
    "icarus": Layout(("iverilog", "vvp"), "sim.vvp", "{top}.fst"),
    "verilator": Layout(("verilator", "c++"), "{top}", "dump.vcd"),
}


def launch(
    simulator: str, top: str, bench: str, seed: int, waves: bool, test_filter: str | None
) -> None:
    layout = SIMULATORS[simulator]
    built = Path(layout.built.format(top=top))
    built.write_bytes(_built(simulator, top, waves))
    built.chmod(0o700)
    get_runner(simulator).test(
        bench,
        top,
        hdl_toplevel_lang="verilog",
        build_dir=".",
        seed=seed,
        waves=waves,
        # Icarus would write where the design was compiled.
        plusargs=[f"+dumpfile_path={layout.waves.format(top=top)}"],
        test_filter=test_filter,
    )


def _built(simulator: str, top: str, waves: bool) -> bytes:
    """What the simulator compiles the design to, from the cache if it has done so before."""
    layout, verilog = SIMULATORS[simulator], Path(DESIGN_FILE).read_text(encoding="utf-8")
    if simulator == "icarus":
        verilog = with_ram_loops(verilog)
        Path(DESIGN_FILE).write_text(verilog, encoding="utf-8")

    def build(folder: Path) -> bytes:
        get_runner(simulator).build(
            sources=[DESIGN_FILE],
            hdl_toplevel=top,
            build_dir=folder,
            waves=waves,
            timescale=_TIMESCALE,
        )
        return (folder / layout.built.format(top=top)).read_bytes()

    if "`include" in verilog:  # The other file may have changed.
        return build(Path("included"))
    # The result holds the paths of the simulator's libraries, and of cocotb's.
    programs = [find_program(name).resolve() for name in layout.programs]
    tools = [version("cocotb"), config.libs_dir, *((p, p.stat().st_mtime_ns) for p in programs)]
    sources = [repr([tools, top, waves, _TIMESCALE]), verilog]
    packed = cached_file("simulations", ".z", sources, lambda at: zlib.compress(build(at), 1))
    return zlib.decompress(packed.read_bytes())


if __name__ == "__main__":
    launch(**json.loads(sys.argv[1]))
