"""A neural array's trained weights, as a JSON file."""

import json
from pathlib import Path
from typing import Any

from neuroswitch.hdl.array.parameters import CHIP_FIELDS, ArrayParameters
from neuroswitch.hdl.array.weights import Table, TrainedWeights
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.parameters import ParameterError

from .stored_json import StoredJson
from .text_file import read_text

FILE_NAME = "weights.json"
MOST_BYTES = 1 << 20
"""The largest array's weights take a twentieth of this."""
_BIASES = ("bias_input_low", "bias_input_high")
_FIX = f"give the {FILE_NAME} that `neuroswitch train -o DIR` writes"


class WeightsError(NeuroswitchError, ValueError):
    """A file does not hold weights that an array can take."""


_STORED = StoredJson("neuroswitch array weights", 1, "an array's weights", _FIX, WeightsError)


def weights_text(chip: ArrayParameters, table: Table) -> str:
    """The file for weights that were learned on `chip`, with a row of numbers on each line."""
    *rows, low, high = (json.dumps([int(v) if v == int(v) else v for v in row]) for row in table)
    members = {
        **{name: json.dumps(value) for name, value in _STORED.head.items()},
        "chip": json.dumps({name: getattr(chip, name) for name in CHIP_FIELDS}),
        "weights": "[\n    " + ",\n    ".join(rows) + "\n  ]",
        **dict(zip(_BIASES, (low, high), strict=True)),
    }
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in members.items()) + "\n}\n"


def read_weights(path: str | Path) -> TrainedWeights:
    """For `ArrayParameters(weights=...)`."""
    record = _STORED.parse(read_text(path, MOST_BYTES), path)
    chip = _member(path, record, "chip", dict)
    if unknown := [name for name in chip if name not in CHIP_FIELDS]:
        raise WeightsError(
            f'{path} has {unknown[0]!r:.40} in "chip"; give only {", ".join(CHIP_FIELDS)}.'
        )
    for name in "rows", "cols":
        _member(path, chip, name, int)
    biases = [_member(path, record, name, list) for name in _BIASES]
    try:
        checked = ArrayParameters(**chip, weights=_member(path, record, "weights", list) + biases)
    except ParameterError as error:
        raise WeightsError(f"{path}: {error}") from None
    return TrainedWeights(checked.weights, {name: getattr(checked, name) for name in CHIP_FIELDS})


def _member(path: str | Path, record: dict[str, Any], name: str, kind: type) -> Any:
    if type(record.get(name)) is not kind:
        wanted = {dict: "an object", list: "a list", int: "a whole number"}[kind]
        raise WeightsError(f'{path} needs "{name}", as {wanted}; add it, or {_FIX}.')
    return record[name]
