"""`train`: teach the neural array to solve an allocation problem."""

from dataclasses import asdict, replace
from pathlib import Path

from neuroswitch.fpga.files import publish
from neuroswitch.fpga.host import DEFAULT_BAUD, DEFAULT_TIMEOUT, connect
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.sim.array import charts
from neuroswitch.sim.array.device import Device
from neuroswitch.sim.array.parameters import TrainParameters
from neuroswitch.sim.array.study import TrainResult, study
from neuroswitch.sim.host.array import AnyEngineParameters, board_device
from neuroswitch.sim.study.files import save_study
from neuroswitch.sim.study.progress import Progress, silent

from .study_parameters import given_or_default
from .weights_file import FILE_NAME, weights_text


def train(
    parameters: TrainParameters | None = None,
    *,
    device: Device | None = None,
    port: str | Path | None = None,
    baud: int = DEFAULT_BAUD,
    timeout: float = DEFAULT_TIMEOUT,
    output: str | Path | None = None,
    progress: Progress = silent,
) -> TrainResult:
    """Score an array on fresh patterns, teach it by example, and score it again.

    `device` is an array of your own, in place of the parameters' engine, and so is the board on
    the serial `port`. `output` is a folder for the trained weights, the learning curve and a record
    of the run.
    """
    parameters = given_or_default(TrainParameters, parameters)
    if device is not None and device.neurons != parameters.neurons:
        raise ParameterError(
            f"The device has {device.neurons} neurons, and the problem takes "
            f"{parameters.neurons}; give the device's rows and cols."
        )
    if device is not None and device.weight_bits != parameters.weight_bits:
        raise ParameterError(
            f"The device has {device.weight_bits}-bit weights; give that as weight_bits."
        )
    if port is None and parameters.engine == "board":
        raise ParameterError(
            "--engine board needs --port: the serial port of a board with the array's host design, "
            "or the one that `neuroswitch board emulate array` prints."
        )
    if port is None and (baud, timeout) != (DEFAULT_BAUD, DEFAULT_TIMEOUT):
        raise ParameterError("--baud and --timeout are for a board's --port; leave them out.")
    if port is not None and device is not None:
        raise ParameterError("Both a device and a port are given; leave out one of them.")
    if output is not None:
        publish(output, {})

    if port is None:
        result = study(parameters, progress, device)
    else:
        parameters = replace(AnyEngineParameters(**asdict(parameters)), engine="board")
        with connect(port, baud=baud, timeout=timeout) as link:
            result = study(parameters, progress, board_device(link, parameters.chip))
    if output is not None:
        publish(output, {FILE_NAME: weights_text(parameters, result.weights)})
        save_study(
            output,
            "train",
            parameters=asdict(parameters),
            result=result,
            tables=charts.tables(result),
            plots=charts.plots(result),
        )
    return result
