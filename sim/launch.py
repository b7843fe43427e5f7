"""Build and simulate in the working folder. `sim.runner` starts this as a process of its own.

cocotb's runner finds its tools and settings in the environment, and exits on a failure, so it is
kept out of the caller's process.
"""

import json
import sys

from cocotb_tools.runner import get_runner

DESIGN_FILE = "design.v"


def launch(
    simulator: str, top: str, bench: str, seed: int, waves: bool, test_filter: str | None
) -> None:
    runner = get_runner(simulator)
    runner.build(
        sources=[DESIGN_FILE],
        hdl_toplevel=top,
        build_dir=".",
        waves=waves,
        timescale=("1ns", "1ps"),
    )
    runner.test(bench, top, seed=seed, waves=waves, test_filter=test_filter)


if __name__ == "__main__":
    launch(**json.loads(sys.argv[1]))
