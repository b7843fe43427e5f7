"""A run deletes what the run before it left, and never a file of the user's."""

import hashlib
import json

import pytest

from neuroswitch.fpga.files import FolderError
from neuroswitch.fpga.records import publish_run


def run(folder, *names, command="calls"):
    publish_run(folder, command, dict.fromkeys(names, "ours"), "run.json", {"format": 1})
    return {path.name for path in folder.iterdir()} - {"run.json"}


def test_only_unchanged_files_of_the_last_run_go(tmp_path):
    run(tmp_path, "kept", "stale", "edited", "linked", "deleted")
    (tmp_path / "copy").write_text("ours")
    (tmp_path / "edited").write_text("mine")
    (tmp_path / "deleted").unlink()
    (tmp_path / "linked").unlink()
    (tmp_path / "linked").symlink_to("copy")
    assert run(tmp_path, "kept") == {"kept", "edited", "linked", "copy"}


def test_the_rule_moves_with_the_folder(tmp_path):
    run(tmp_path / "here", "stale")
    assert run((tmp_path / "here").rename(tmp_path / "there")) == set()


def test_another_command_keeps_its_files(tmp_path):
    run(tmp_path, "core.v", command="gen")
    assert run(tmp_path) == {"core.v"}


def test_a_failed_run_deletes_nothing(tmp_path):
    run(tmp_path, "stale")
    with pytest.raises(FolderError):
        run(tmp_path, "x" * 1000)
    assert (tmp_path / "stale").exists()


@pytest.mark.parametrize(
    "text", ["", "[1]", "[" * 100_000, '{"written": {"by": "calls", "sha256": 1}}'], ids=len
)
def test_a_damaged_record_deletes_nothing(tmp_path, text):
    run(tmp_path, "stale")
    (tmp_path / "run.json").write_text(text)
    assert run(tmp_path) == {"stale"}


def test_a_record_cannot_reach_outside_its_folder(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "out"
    outside.write_text("ours")
    folder.mkdir()
    names = ["../outside", str(outside), "..", "", "\0", "x" * 1000]
    digests = dict.fromkeys(names, hashlib.sha256(b"ours").hexdigest())
    (folder / "run.json").write_text(json.dumps({"written": {"by": "calls", "sha256": digests}}))
    assert run(folder) == set() and outside.exists()
