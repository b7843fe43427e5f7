"""`train`, and the weights file that takes its result to `gen array`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroswitch.api.weights_file import WeightsError, read_weights, weights_text
from neuroswitch.hdl.array import ArrayParameters

RUN = "train --rows 3 --cols 2 --weight-error 8 --cycles 2000 --tests 1000 --seed 5"
PAIR = ArrayParameters(rows=2)
FILE = weights_text(PAIR, PAIR.prescribed)


def result_of(neuroswitch, line):
    status, text, errors = neuroswitch(f"{line} --json")
    assert (status, errors) == (0, "")
    return json.loads(text)


def test_it_runs_with_no_arguments(neuroswitch):
    status, table, _ = neuroswitch("train")
    assert status == 0 and "4×3" in table and "10,000 learning cycles" in table
    assert "Success" in table and "20,000 fresh patterns" in table


def test_the_same_seed_writes_the_same_bytes(neuroswitch):
    first, _, other = (
        result_of(neuroswitch, line) for line in (f"{RUN} -o a", f"{RUN} -o b", f"{RUN}1")
    )
    assert first["before"]["optimal"] < 0.9 < first["after"]["optimal"] <= first["after"]["valid"]
    assert first["digest"] != other["digest"]
    a, b = ({file.name: file.read_bytes() for file in Path(each).iterdir()} for each in "ab")
    assert a == b and sorted(a) == ["curve.csv", "curve.png", "train.json", "weights.json"]


def test_trained_weights_are_built_in_with_the_chip_that_learned_them(neuroswitch):
    trained = result_of(neuroswitch, f"{RUN} -o run")
    plot = Path("run/curve.png").read_bytes()
    again = result_of(neuroswitch, "train --weights run/weights.json --cycles 0 -o run")
    assert Path("run/curve.png").read_bytes() != plot
    assert again["digest"] == trained["digest"] and again["before"]["optimal"] > 0.99

    files = result_of(neuroswitch, "gen array --weights run/weights.json -o core")
    built = json.loads(Path(files["manifest"]).read_text())["parameters"]
    assert (built["rows"], built["cols"], built["weight_error"], built["error_seed"]) == (
        3,
        2,
        8,
        5,
    )
    assert (
        built["weights"][-1] == json.loads(Path("run/weights.json").read_text())["bias_input_high"]
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --rows 9 --cols 8", "the limit is 64"),
        ("train --density 1.5", "from 0 to 1"),
        ("train --tests 0", "--tests is 0"),
        ("train --target best", "balanced, nearest, arbitrary"),
        ("train --weights pair.json --start random", "would discard"),
        ("train --weights pair.json -o pair.json", "is a file"),
        ("gen array --weights pair.json --rows 3", "trained with 2"),
        ("gen array --weights missing.json", "Cannot read"),
    ],
)
def test_bad_options_get_one_message(neuroswitch, line, message):
    Path("pair.json").write_text(FILE)
    status, text, errors = neuroswitch(line)
    assert (status, text, errors.count("\n")) == (1, "", 1) and message in errors


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: this is not JSON"),
        (FILE[:-40], "this is not JSON"),
        ("[" * 100_000, "does not hold"),
        ('{"format": 1, "study": "train"}', "does not hold"),
        (FILE.replace('"version": 1', '"version": 2'), "version 2"),
        (FILE.replace('"rows": 2', '"rows": 3'), "do not fit 3 neurons"),
        (FILE.replace('"rows": 2,', ""), 'needs "rows"'),
        (FILE.replace("gain_error", "gain"), "'gain' in"),
        (FILE.replace("[0, -15]", "[0, -16]"), "from neuron 0 to neuron 1 is -16"),
        (FILE.replace("[0, -15]", f"[0, {'9' * 5000}]"), "does not hold"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "w.json").write_text(text)
    with pytest.raises(WeightsError, match=f"w.json.*{message}"):
        read_weights(tmp_path / "w.json")


def test_whole_numbers_may_have_a_point(tmp_path):
    (tmp_path / "w.json").write_text(json.dumps(json.loads(FILE, parse_int=float)))
    assert ArrayParameters(weights=read_weights(tmp_path / "w.json")).built_in == PAIR.built_in


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.integers(1, 8),
    st.integers(1, 8),
    st.integers(4, 8),
    st.integers(1, 2**32 - 1),
    st.booleans(),
)
def test_any_weights_come_back_exactly(tmp_path_factory, rows, cols, bits, seed, windows):
    chip = ArrayParameters(rows=rows, cols=cols, weight_bits=bits, weight_error=3, error_seed=seed)
    limits = 32 * np.array([chip.weight_limit] * chip.neurons + [chip.bias_limit] * 2)[:, None]
    shape = chip.neurons + 2, chip.neurons
    chip = replace(
        chip, weights=np.random.default_rng(seed).integers(-limits, limits + 1, shape) / 32
    )
    path = tmp_path_factory.getbasetemp() / "exact.json"
    saved = {"encoding": "utf-8-sig", "newline": "\r\n"} if windows else {}
    path.write_text(weights_text(chip, chip.weights), **saved)
    assert ArrayParameters(weights=read_weights(path)) == chip


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.data(), JSON)
def test_a_file_with_any_part_replaced_is_read_as_written_or_refused(tmp_path_factory, data, junk):
    holder = record = json.loads(FILE)
    while True:
        key = data.draw(st.sampled_from(list(holder if isinstance(holder, dict) else range(2))))
        if not isinstance(holder[key], dict | list) or data.draw(st.booleans()):
            break
        holder = holder[key]
    holder[key] = junk
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text(json.dumps(record))
    try:
        table = read_weights(path).table
    except WeightsError as error:
        assert "damaged.json" in str(error) and "\n" not in str(error)
    else:
        written = [*record["weights"], record["bias_input_low"], record["bias_input_high"]]
        assert list(map(list, table)) == written
