"""The package works when installed away from the checkout. These tests need a package index."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SMALL_CORE = ["spp", "--ports", "2", "--entries", "2", "--key-bits", "8", "--counter-bits", "8"]


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_the_checkout(folder):
    """A repository of the working files, so that edits not yet committed are tested too."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in [["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]]:
        run("git", *step, folder=folder)
    return folder


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_generates_checks_and_builds(source, tmp_path, monkeypatch):
    checkout = copy_of_the_checkout(tmp_path / "checkout")
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    pip, program = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/neuroswitch"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", checkout, folder=tmp_path)
        (package,) = tmp_path.glob("neuroswitch-*.whl")
    else:
        package = f"git+{checkout.as_uri()}"
    run(pip, "install", package, folder=tmp_path)
    shutil.rmtree(checkout)

    work = tmp_path / "my project"
    work.mkdir()
    monkeypatch.setenv("NEUROSWITCH_CACHE", str(tmp_path / "cache"))

    def neuroswitch(command, *options):
        return json.loads(run(program, command, *SMALL_CORE, *options, "--json", folder=work))

    generated = neuroswitch("gen", "-o", "rtl")
    assert f"module {generated['top']} " in (work / generated["verilog"]).read_text()
    checked = neuroswitch("check", "--cycles", "300")
    assert checked["passed"] > 0 == checked["failed"]
    built = neuroswitch("build", "--board", "ulx3s-12f")
    assert b"LFE5U-12F" in (work / built["bitstream"]).read_bytes()
