"""What `gen --registers` writes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from neuroswitch.api import gen
from neuroswitch.api.datasheet import register_table
from neuroswitch.fpga.c_header import c_header
from neuroswitch.fpga.tools import find_program
from neuroswitch.hdl.balancer import BalancerParameters
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.hdl.switch import SwitchParameters
from tests.simulators import assert_lint_free, icarus

MANUAL = Path(__file__).parents[3] / "docs" / "registers.md"
SPP = SppParameters(ports=3, entries=4, key_bits=36, registers=True)
MAPS = {
    "spp": SppParameters(ports=64, key_bits=264).register_map,
    "edge_switch": SwitchParameters(ports=3, classes=2, counter_bits=40).register_map,
    "edge_router": RouterParameters(forwarding="source", key="pair").register_map,
}


@pytest.mark.parametrize(("language", "standard"), [("c", "c89"), ("c", "c11"), ("c++", "c++11")])
def test_the_headers_compile_together_and_give_every_address(language, standard, tmp_path):
    lines = []
    for top, registers in MAPS.items():
        (tmp_path / f"{top}.h").write_text(c_header(registers, top))
        lines += [f'#include "{top}.h"'] * 2
        for address, (register, element, word) in registers.words().items():
            index = ", ".join(f"{i} + 0" for i in element)
            macro = f"{top}_{register.name}".upper() + (f"({index})" if element else "")
            lines.append(
                f"typedef char {top}_{address}[{macro} + 4 * {word} == {address} ? 1 : -1];"
            )
    lines += [
        "typedef char identity[SPP_IDENTITY_VALUE == 0x4E535050 && SPP_PORTS == 64 ? 1 : -1];",
        "typedef char key[SPP_ENTRY_KEY_WORDS == 9 && SPP_COMMAND_FLUSH_ALL == 5 ? 1 : -1];",
        "typedef char mask[SPP_ENTRY_STATUS_BEST_MASK == 0x3F00 ? 1 : -1];",
        "typedef char shift[SPP_ENTRY_STATUS_BEST_SHIFT == 8 ? 1 : -1];",
    ]
    (example,) = re.findall(r"```c\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "user.c").write_text("\n".join([*lines, example]))
    flags = ["-x", language, f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    command = [find_program("c++"), *flags, "-c", "user.c"]
    compiler = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (compiler.returncode, compiler.stderr) == (0, "")


@pytest.mark.parametrize(
    "core",
    [SppParameters(), BalancerParameters(), SwitchParameters()]
    + [RouterParameters(forwarding=forwarding) for forwarding in ("hop", "source")],
    ids=lambda core: core.register_map.tag,
)
def test_the_manual_has_the_descriptions_table(core):
    table = register_table(core.register_map)
    assert f"\n\n{table}\n\n" in MANUAL.read_text(encoding="utf-8"), table


def test_gen_writes_the_header_and_lists_it(tmp_path):
    files = gen(SPP, output=tmp_path, name="edge_core", reset_low=True)
    manifest = json.loads(files.manifest.read_text())
    assert files.header.read_text() == c_header(SPP.register_map, "edge_core")
    assert manifest["files"]["header"] == "edge_core.h"
    assert 'files: ["edge_core.h"]' in files.fusesoc.read_text()
    assert SppParameters(**manifest["parameters"]) == SPP
    addresses = {each["name"]: each["address"] for each in manifest["registers"]}
    assert addresses == {each.name: each.address for each in SPP.register_map}
    assert all(port["notes"] for port in manifest["ports"])
    assert register_table(SPP.register_map) in files.datasheet.read_text()
    assert "//   --registers\n" in files.verilog.read_text()
    assert_lint_free(tmp_path, files.verilog.read_text())
    assert "PASS" in icarus(tmp_path, files.verilog, files.testbench).stdout


@pytest.mark.long
@pytest.mark.parametrize(
    "parameters",
    [
        SppParameters(ports=5, lanes=2, entries=64, rule="paper", registers=True),
        SppParameters(ports=1, entries=1, key_bits=1, registers=True),
        SwitchParameters(ports=3, classes=2, registers=True),
    ],
    ids=lambda parameters: parameters.register_map.tag + str(parameters.ports),
)
def test_it_is_free_of_lint_and_runs_through_fusesoc(parameters, tmp_path):
    assert_lint_free(
        tmp_path, gen(parameters, output=tmp_path, name="edge_core").verilog.read_text()
    )
    tools = os.pathsep.join([*os.get_exec_path(), str(find_program("iverilog").parent)])
    command = "-m fusesoc.main --cores-root . run --target sim ::edge_core"
    run = subprocess.run(
        [sys.executable, *command.split()],
        cwd=tmp_path,
        env=os.environ | {"PATH": tools, "XDG_CONFIG_HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and "PASS" in run.stdout, run.stdout + run.stderr
    assert list(tmp_path.glob("build/**/edge_core.h"))
