import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from neuroswitch.api import gen
from neuroswitch.fpga.identifiers import ModuleNameError
from neuroswitch.hdl.spp import SppParameters
from tests.simulators import assert_lint_free, icarus
from tests.toy import ToyParameters


@pytest.mark.parametrize(("bits", "reset_low"), [(8, False), (8, True), (1100, False)])
def test_the_testbench_passes_from_any_folder(toy, tmp_path, bits, reset_low):
    result = gen(ToyParameters(data_bits=bits), output=tmp_path / "my core", reset_low=reset_low)
    assert result.top == "neuroswitch_toy"
    run = icarus(tmp_path, result.verilog, result.testbench)
    assert (run.returncode, run.stdout.splitlines()[0]) == (0, "PASS: 1000 cycles")
    verilog = result.verilog.read_text()
    assert ("aresetn" in verilog, bool(re.search(r"\bclk\b", verilog))) == (
        reset_low,
        not reset_low,
    )
    assert_lint_free(tmp_path, verilog)


@pytest.mark.parametrize("fault", [r"\1 ^ 8'h10;", "8'hxx;"])
def test_the_testbench_fails_on_a_fault(toy, tmp_path, fault):
    result = gen(toy, output=tmp_path)
    faulty = re.sub(r"(?<=assign total_data = )(.*);", fault, result.verilog.read_text())
    result.verilog.write_text(faulty)
    run = icarus(tmp_path, result.verilog, result.testbench)
    assert run.returncode == 1
    assert "cycle 1: total_data is" in run.stdout
    assert "FAIL" in run.stdout and "PASS" not in run.stdout


def test_two_cores_go_into_one_design(tmp_path):
    edge = gen(SppParameters(), output=tmp_path, name="edge_router")
    small = gen(SppParameters(ports=2, entries=2, key_bits=4), output=tmp_path)
    run = icarus(tmp_path, edge.verilog, small.verilog, edge.testbench, standard="2012")
    assert (run.returncode, run.stdout[:4]) == (0, "PASS")


def test_same_bytes_in_two_folders(tmp_path):
    def generate(name, hash_seed):
        folder = tmp_path / name
        folder.mkdir()
        # Its own cache, so that everything is really made again.
        script = (
            "from neuroswitch import api; from neuroswitch.hdl.spp import SppParameters;"
            "from neuroswitch.fpga import cache; from pathlib import Path;"
            "cache.cache_folder = lambda kind: Path.cwd();"
            "api.gen(SppParameters(ports=3, entries=4, key_bits=8), output='out')"
        )
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)
        assert list(folder.glob("*.npz")) and list(folder.glob("*.v"))
        return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}

    first = generate("one", "1")
    assert len(first) == 5
    assert first == generate("another folder", "2")


def test_manifest_datasheet_and_core_file(toy, tmp_path):
    result = gen(toy, output=tmp_path, name="sum", reset_low=True)
    manifest = json.loads(result.manifest.read_text())
    assert (manifest["manifest_version"], manifest["core"], manifest["top"]) == (1, "toy", "sum")
    assert ToyParameters(**manifest["parameters"]) == toy
    assert manifest["reset"] == {"name": "aresetn", "active": "low"}
    assert set(manifest["files"].values()) == {path.name for path in tmp_path.iterdir()}
    declared = re.findall(r"(?m)^  (\w+) +wire (?:\[(\d+):0\] )?(\w+)", result.verilog.read_text())
    assert [(port["direction"], port["width"], port["name"]) for port in manifest["ports"]] == [
        (direction, int(top_bit or 0) + 1, name) for direction, top_bit, name in declared
    ]
    for line in [
        "Answers each item with the sum so far.",
        "| `--data-bits` | 8 | Width of each value and of the sum. |",
        r"| `bias` | input | 8 | Added to each value \| every cycle. |",
        "| `latency` | 1 |",
    ]:
        assert line in result.datasheet.read_text().splitlines()
    named = re.findall(r'(?:files: \[|toplevel: )"(.*)"', result.fusesoc.read_text())
    assert named == ["sum.v", "sum_tb.v", "sum", "sum_tb", "sum"]


@pytest.mark.long
def test_a_header_goes_when_the_registers_do(tmp_path):
    small = SppParameters(ports=2, entries=2, key_bits=4)
    header = gen(replace(small, registers=True), output=tmp_path).header
    gen(small, output=tmp_path, name="another")
    assert header.exists()
    gen(small, output=tmp_path)
    assert not header.exists()


def test_a_bad_name_writes_nothing(toy, tmp_path):
    with pytest.raises(ModuleNameError):
        gen(toy, output=tmp_path / "out", name="../escape")
    assert not any(tmp_path.iterdir())
