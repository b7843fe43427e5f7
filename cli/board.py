"""`neuroswitch board`."""

import json as json_text
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from neuroswitch.fpga.host import DEFAULT_BAUD, DEFAULT_TIMEOUT
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import Parameters

from .core_command import StrayWord, core_command, optional_core_command
from .link_options import Baud, Timeout
from .options import BoardName, Json
from .progress import progress_bar
from .report import report, waiting

Port = Annotated[
    str,
    Parameter(help="The board's serial port, such as /dev/ttyUSB1, COM4 or an emulator's."),
]

_CABLE = "An adapter from `openFPGALoader --list-cables`, in place of the board's own."
_FLASH = "Write the board's flash, so that the design outlasts the power."
_USAGE = "neuroswitch board {} [CORE] [OPTIONS]"
_FAULT = "The probability that a byte, either way, {}."

board = App(name="board", usage="neuroswitch board ACTION [OPTIONS]", group_commands="Actions")


@board.default
def no_action(*words: StrayWord) -> None:
    raise NeuroswitchError("Follow `board` with one of: program, info, test, emulate.")


@board.command(sort_key=0, help="Load a bitstream with openFPGALoader.")
def program(
    bitstream: Annotated[Path, Parameter(help="A file that `build` wrote.")],
    /,
    *,
    board: BoardName,
    cable: Annotated[str | None, Parameter(help=_CABLE)] = None,
    flash: Annotated[bool, Parameter(help=_FLASH)] = False,
    json: Json = False,
) -> None:
    from neuroswitch.api.board_program import board_program

    with waiting("Loading the bitstream"):
        result = board_program(bitstream, board=board, cable=cable, flash=flash)
    report(result, json)


def info(
    parameters: Parameters | None,
    *,
    port: Port,
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    json: Json = False,
) -> None:
    from neuroswitch.api.board_info import board_info

    report(board_info(parameters, port=port, baud=baud, timeout=timeout), json)


def test(
    parameters: Parameters | None,
    *,
    port: Port,
    cycles: Annotated[int, Parameter(help="About how many cycles to compare.")] = 2000,
    baud: Baud = DEFAULT_BAUD,
    timeout: Timeout = DEFAULT_TIMEOUT,
    json: Json = False,
) -> int:
    from neuroswitch.api.board_test import board_test

    with progress_bar() as progress:
        result = board_test(
            parameters, port=port, cycles=cycles, baud=baud, timeout=timeout, progress=progress
        )
    report(result, json)
    if wrong := result.difference:
        print(
            f"In cycle {wrong.cycle}, {wrong.port} is {wrong.seen:#x}; "
            f"the model has {wrong.expected:#x}.",
            file=sys.stderr,
        )
    return 0 if result.passed else 1


def emulate(
    parameters: Parameters,
    *,
    drop: Annotated[float, Parameter(help=_FAULT.format("is lost"))] = 0.0,
    flip: Annotated[float, Parameter(help=_FAULT.format("has a bit flipped"))] = 0.0,
    seed: Annotated[int, Parameter(help="Chooses the bytes that are lost or flipped.")] = 1,
    json: Json = False,
) -> None:
    from neuroswitch.api.board_emulate import board_emulate

    with waiting("Compiling the board design"):
        emulator = board_emulate(parameters, drop=drop, flip=flip, seed=seed)
    # Being stopped is how a server ends well.
    with emulator, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        serving = f"Serving on --port {emulator.port} until Ctrl-C."
        print(json_text.dumps({"port": emulator.port}) if json else serving, flush=True)
        emulator.wait()


_emulate = core_command(emulate)
_emulate.usage = "neuroswitch board emulate CORE [OPTIONS]"
_emulate.help = "Serve the compiled host design on a pseudo-terminal."
for order, action in enumerate(
    [
        optional_core_command(
            info, _USAGE.format("info"), "Identify a host design. With a core, refuse any other."
        ),
        optional_core_command(
            test, _USAGE.format("test"), "Compare a host design with the golden model, bit for bit."
        ),
        _emulate,
    ],
    start=1,
):
    action.sort_key = order
    board.command(action)
