"""Wirings and constraint sets, from a user's file to the generated ones."""

import json
from pathlib import Path

import pytest

from neuroswitch.api.sets_file import read_sets
from neuroswitch.api.table_cells import TableError
from neuroswitch.api.wiring_file import read_wiring
from neuroswitch.cli import main
from neuroswitch.hdl.wta.fabric import Fabric
from tests.simulators import icarus

EXAMPLES = Path(__file__).parent.parent.parent / "examples"
SWITCH = "in0,{0}\nin1,{0}\n{0},out0\n{0},out1\n"


def saved(folder, text):
    (folder / "given.csv").write_text(text, encoding="utf-8")
    return folder / "given.csv"


def test_the_examples():
    assert Fabric(read_wiring(EXAMPLES / "wiring.csv")).ports == 6
    assert read_sets(EXAMPLES / "sets.csv")[-1] == (tuple(range(6)), 2)


@pytest.mark.parametrize(
    "text",
    [
        SWITCH.format("a"),
        "My switch\nSource;Target\nIn0;A\nIN1;a\n\na;Out0\nA ; out1\n",
        "to from\na in0\na in1\nout0 a\nout1 a\n",
    ],
)
def test_forms_of_one_wiring(text, tmp_path):
    wiring = (("in0", "a"), ("in1", "a"), ("a", "out0"), ("a", "out1"))
    assert read_wiring(saved(tmp_path, text)) == wiring


@pytest.mark.parametrize(
    "text",
    [
        "inputs,winners\n0 1 2,1\n2 4 5 6,2\n",
        "Name;K;Members\nbus;;2,1,0\npower;2;2, 4 – 6\n",
        'inputs,winners\n0..2\n"2,4-6",2.0\n',
    ],
)
def test_forms_of_one_list_of_sets(text, tmp_path):
    assert read_sets(saved(tmp_path, text)) == (((0, 1, 2), 1), ((2, 4, 5, 6), 2))


def test_sets_with_no_column_of_winners(tmp_path):
    assert read_sets(saved(tmp_path, "inputs\n0 1\n1 2\n")) == (((0, 1), 1), ((1, 2), 1))


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_wiring, "from,to\nin0,\n", "line 2: to is empty"),
        (read_wiring, SWITCH.format("x" * 65), "line 3: from is 'xxx.*1 to 64 printable"),
        (read_wiring, SWITCH.format("a") + "a,b\n", "no link from node 'b'"),
        (read_sets, "0,1\n1,2\n", "no header; start it with the row `inputs,winners`"),
        (read_sets, "inputs\n0,1,2\n", "line 2: there are 3 cells"),
        (read_sets, "inputs\n0 1\n3-Jan\n", "line 3: inputs is '3-Jan'"),
        (read_sets, "inputs\n5-2\n", "rising ranges"),
        (read_sets, "inputs\n0-999999999\n", "from 0 to 1023"),
        (read_sets, "inputs\n0-3 3\n", "line 2: the set holds input 3 more than once"),
        (read_sets, "inputs,winners\n,2\n", "line 2: the set is empty"),
        (read_sets, "inputs,winners\n0 1,0\n", "line 2: winners is '0'"),
        (read_sets, "inputs\n" + "0-1023\n" * 65, "line 66.*at most 65,536"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(read, text, message, tmp_path):
    with pytest.raises(TableError, match=r"given\.csv.*" + message):
        read(saved(tmp_path, text))


def test_the_command_line_names_a_missing_file(tmp_path, capsys):
    assert main(["gen", "wta", "--sets", str(tmp_path / "none.csv"), "-o", str(tmp_path)]) == 1
    assert "none.csv: No such file" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("core", "option", "text", "last"),
    [
        ("wta", "sets", "inputs\n0 1\n1 2\n", [[1, 2], 1]),
        (
            "arbiter",
            "wiring",
            "from,to\n" + SWITCH.format("é*/ `odd | $x\\"),
            ["é*/ `odd | $x\\", "out1"],
        ),
    ],
    ids=["sets", "wiring"],
)
def test_only_the_manifest_holds_the_file_s_data(core, option, text, last, tmp_path):
    file = saved(tmp_path, text)
    assert main(["gen", core, f"--{option}", str(file), "--name", "x", "-o", str(tmp_path)]) == 0
    manifest = json.loads((tmp_path / "x.json").read_text())
    assert manifest["parameters"][option][-1] == last
    files = manifest["files"]
    for role in ("verilog", "testbench", "datasheet"):
        written = (tmp_path / files[role]).read_text(encoding="utf-8")
        assert "rows, in the manifest" in written and "`odd" not in written
    run = icarus(tmp_path, files["verilog"], files["testbench"])
    assert run.returncode == 0 and "PASS" in run.stdout
