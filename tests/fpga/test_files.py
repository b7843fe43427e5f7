import pytest

from neuroswitch.fpga.files import FolderError, cache_folder, publish


def test_files_arrive_in_a_new_folder_with_nothing_beside_them(tmp_path):
    folder = tmp_path / "a b" / "c"
    paths = publish(folder, {"text": "µ\n", "raw": b"\0"})
    assert sorted(folder.iterdir()) == sorted(paths.values())
    assert (paths["text"].read_bytes(), paths["raw"].read_bytes()) == ("µ\n".encode(), b"\0")


def test_a_failed_write_leaves_the_earlier_files_as_they_were(tmp_path):
    publish(tmp_path, {"first": "old"})
    with pytest.raises(FolderError, match="Cannot write to"):
        publish(tmp_path, {"first": "new", "x" * 1000: "a name too long for any file system"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"first": "old"}


@pytest.mark.parametrize(("name", "cause"), [("file", "is a file"), ("file/in", "Not a directory")])
def test_a_file_in_the_way_is_named(tmp_path, name, cause):
    (tmp_path / "file").touch()
    with pytest.raises(FolderError, match=cause):
        publish(tmp_path / name, {})


def test_only_the_named_files_are_withdrawn(tmp_path):
    publish(tmp_path, {"stale": "", "other": ""})
    publish(tmp_path, {}, in_place_of=["stale", "absent"])
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_the_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("NEUROSWITCH_CACHE", str(tmp_path))
    assert cache_folder("a", "b") == tmp_path / "a" / "b"
    assert (tmp_path / "a" / "b").is_dir()
    (tmp_path / "file").touch()
    with pytest.raises(FolderError, match="Set NEUROSWITCH_CACHE"):
        cache_folder("file")
