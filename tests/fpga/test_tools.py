import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from neuroswitch.fpga import cached_run, tools
from neuroswitch.fpga.tools import ToolError, find_program, run_yowasp


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    """An empty cache, and nothing on PATH but what a test puts in `tmp_path`."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("NEUROSWITCH_CACHE", str(tmp_path / "cache"))


def test_a_failure_gives_the_cause_and_the_log_with_no_help_from_path(bare_machine, tmp_path):
    with pytest.raises(ToolError, match=r"ERROR.*absent\.v") as failure:
        run_yowasp("yosys", ["-p", "read_verilog absent.v"], tmp_path)
    assert "Yosys Open SYnthesis Suite" in failure.value.log


def test_the_first_compile_is_announced(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path))
    tools._compile_once.cache_clear()
    for announcements in [1, 0]:
        assert "F_PLLOUT" in run_yowasp("icepll", ["-i", "12"], tmp_path)
        assert capsys.readouterr().err.count("Compiling icepll") == announcements


def test_a_program_on_path_is_preferred(bare_machine, tmp_path):
    (tmp_path / "vvp").touch(mode=0o755)
    assert find_program("vvp") == tmp_path / "vvp"


def test_callers_at_once_share_one_install(bare_machine, monkeypatch, capsys):
    installs = []

    async def install(package, prefix):
        installs.append(package)
        time.sleep(0.1)
        (prefix / "bin").mkdir(parents=True)

    monkeypatch.setattr(tools, "_install", install)
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(find_program, ["iverilog", "vvp"] * 2))
    assert installs == ["iverilog"]
    assert [path.name for path in paths] == ["iverilog", "vvp"] * 2
    assert capsys.readouterr().err.count("Installing conda-forge's iverilog") == 1


def test_a_failed_install_says_what_to_do_and_is_not_trusted_later(bare_machine, monkeypatch):
    async def install(package, prefix):
        (prefix / "bin").mkdir(parents=True)
        raise RuntimeError("no network")

    monkeypatch.setattr(tools, "_install", install)
    with pytest.raises(ToolError, match=r"no network\n.*install c\+\+ yourself"):
        find_program("c++")
    assert tools.installed_program("c++") is None


def test_a_run_is_repeated_only_if_something_changed(bare_machine, monkeypatch):
    runs = []

    def copy(tool, arguments, folder):
        runs.append(tool)
        (folder / "out").write_bytes((folder / "in").read_bytes())

    def run(option, text):
        assert cached_run.run_cached(["t", option], {"in": text}, ["out"]) == {"out": text}
        return len(runs)

    monkeypatch.setattr(cached_run, "run_yowasp", copy)
    assert [run("-a", b"1"), run("-a", b"1"), run("-b", b"1"), run("-a", b"2")] == [1, 1, 2, 3]
    monkeypatch.setattr(cached_run, "version", lambda package: "another")
    assert run("-a", b"1") == 4
