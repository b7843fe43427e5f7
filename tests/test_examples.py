"""The examples of a core in a user's design run by the commands that they give."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from neuroswitch.cli import main
from neuroswitch.fpga.tools import find_program

EXAMPLES = Path(__file__).parent.parent / "examples"
MODULES = {"python": [], "fusesoc": ["-m", "fusesoc.main"]}


@pytest.fixture(autouse=True)
def as_a_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(EXAMPLES)
    monkeypatch.setenv("PATH", os.pathsep.join([*os.get_exec_path(), str(icarus_folder())]))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):  # FuseSoC would read the user's libraries.
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("PYTEST_CURRENT_TEST")


def icarus_folder():
    return find_program("iverilog").parent


def commands_in(name):
    text = (EXAMPLES / name).read_text()
    return re.findall(r"(?m)^#? *((?:neuroswitch|python|fusesoc) .*)", text)


def run(command):
    program, *arguments = shlex.split(command)
    if program == "neuroswitch":
        assert main(arguments) == 0
        return None
    line = [sys.executable, *MODULES[program], *arguments]
    return subprocess.run(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def printed_by(name):
    *_, last = map(run, commands_in(name))
    assert last.returncode == 0, last.stdout
    return last.stdout


def test_a_core_inside_an_amaranth_design():
    assert printed_by("amaranth_design.py") == "!!!abcabcabc\n"


def test_the_balancer_spreads_axi_stream_packets_by_rate_and_leaves_a_dead_link():
    printed = printed_by("balance_packets.py")
    before, after = (list(map(int, re.findall(r"(\d+)%", x))) for x in printed.splitlines()[:2])
    assert min(before[:2]) > max(before[2:]) and min(before) >= 10
    assert min(after[:2]) > after[2] > after[3] == 0
    assert "in order" in printed


def test_a_core_inside_a_verilog_design_through_fusesoc():
    printed = printed_by("fusesoc/balancer.core")
    assert int(re.search(r"(\d+) of the last 100 jobs", printed)[1]) >= 75


BENCHES = {
    "axi_bench.py": ("out/edge_switch.v", "m01_axis_tdata"),
    "stream_bench.py": ("out/two_of_four.v", "winners_mask"),
}


@pytest.mark.parametrize("bench", BENCHES)
def test_a_core_under_a_users_bench(bench):
    assert "TESTS=1 PASS=1" in printed_by(bench)


@pytest.mark.long
@pytest.mark.parametrize("bench", BENCHES)
def test_a_users_bench_fails_on_a_fault(bench):
    (generate, simulate), (file, port) = commands_in(bench), BENCHES[bench]
    run(generate)
    faulty, count = re.subn(rf"(assign {port} = )(.*);", r"\1(\2) ^ 1;", Path(file).read_text())
    assert count == 1
    Path(file).write_text(faulty)
    done = run(simulate)
    assert done.returncode == 1
    assert "TESTS=1 PASS=0 FAIL=1" in done.stdout


@pytest.mark.parametrize("name", ["amaranth_design.py", "fusesoc/balancer.core", *BENCHES], ids=str)
def test_the_manual_gives_the_same_commands(name):
    manual = (EXAMPLES.parent / "docs/integrating.md").read_text()
    assert "\n".join(["```sh", *commands_in(name), "```"]) in manual
