"""Saving and loading, on the golden model, which has the same controls as a driver."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroswitch.api import table_file
from neuroswitch.api.table_file import load_table, parse_table, save_table, table_text
from neuroswitch.hdl.router import RouterParameters
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.spp import Learned, SppModel
from neuroswitch.sim.spp.controls import TableError

SPP = SppParameters(ports=2, entries=8, key_bits=70, table="hashed")
QUICK = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def trained(parameters=SPP):
    model, rng = SppModel(parameters), np.random.default_rng(1)
    for key, port, value in rng.integers([20, 2, 2**16], size=(100, 3)).tolist():
        model.reward(key << 64, port, value)
    return model


ENTRIES = trained().entries()
TEXT = table_text(SPP, ENTRIES)


def test_the_file_is_versioned_json_and_keeps_the_order_of_eviction(tmp_path):
    path, original, warm = tmp_path / "new folder" / "table.json", trained(), SppModel(SPP)
    assert save_table(original, path) == load_table(warm, path) == 8
    saved = json.loads(path.read_text())
    assert (saved["format"], saved["version"]) == ("neuroswitch learned table", 1)
    for key in range(3):
        assert original.reward(key, 0, 1) and warm.reward(key, 0, 1)
    assert sorted(warm.entries()) == sorted(original.entries())


def test_an_empty_table_replaces_a_full_one(tmp_path):
    model = trained()
    assert save_table(SppModel(SPP), tmp_path / "t") == load_table(model, tmp_path / "t") == 0
    assert model.entries() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_save_it_again(encoding):
    text = json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).replace("\n", "\r\n")
    assert parse_table(SPP, text.encode(encoding)) == ENTRIES


def changed(**fields):
    return json.dumps(json.loads(TEXT) | fields)


def with_entry(**fields):
    first, *rest = json.loads(TEXT)["entries"]
    return changed(entries=[*rest, first | fields])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: this is not JSON"),
        (TEXT[:-40], "this is not JSON"),
        ("[" * 100_000, "does not hold a learned table"),
        ("[1]", "does not hold a learned table"),
        (changed(version=2), "version 2 of the format, and this neuroswitch reads version 1"),
        (changed(version=True), 'needs "version"'),
        (changed(core="router"), 'saved from the core "router"; this core is "spp"'),
        (
            table_text(replace(SPP, ports=3, rule="paper"), []),
            r'--ports 3 \(here 2\), --rule "paper"',
        ),
        (changed(parameters=None), r"--ports \(missing\)"),
        (changed(entries={}), 'no list of "entries"'),
        (with_entry(extra=1), "Entry 8 must have exactly: key, threshold, plus, minus"),
        (with_entry(key=5), 'Entry 8 has the key 5; give text such as "0x2a"'),
        (with_entry(key=hex(2**70)), "in key; give a whole number from 0 to"),
        (with_entry(key=hex(ENTRIES[1].key)), "has 2 entries; keep one"),
        (with_entry(threshold=True), "whole number in threshold"),
        (with_entry(plus=[1]), "1 weights in plus; give one for each of the 2 ports"),
        (with_entry(minus=[0, 65537]), "65537 in minus; give a whole number from 0 to 65536"),
        (
            table_text(SPP, [ENTRIES[0]._replace(key=key) for key in range(11)]),
            "3 of the 11 entries would not fit this core's hashed table of 8",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_gets_a_message_and_changes_nothing(text, message, tmp_path):
    model, path = trained(), tmp_path / "table.json"
    path.write_text(text)
    with pytest.raises(TableError, match=f"table.json.*{message}"):
        load_table(model, path)
    assert model.entries() == ENTRIES


def test_paths_that_cannot_be_used(tmp_path, monkeypatch):
    with pytest.raises(TableError, match=r"Cannot read .*No such file"):
        load_table(trained(), tmp_path / "missing")
    with pytest.raises(TableError, match="is a folder"):
        save_table(trained(), tmp_path)
    save_table(trained(), tmp_path / "large")
    monkeypatch.setattr(table_file, "LARGEST_FILE", 100)
    with pytest.raises(TableError, match="which no saved table is"):
        load_table(trained(), tmp_path / "large")


@pytest.mark.parametrize("action", [save_table, load_table])
def test_what_has_no_table_is_refused(action):
    with pytest.raises(TableError, match="A str has no learned table"):
        action("table.json", trained())


@pytest.mark.parametrize(
    "usual", [SppParameters(), RouterParameters(forwarding="source")], ids=["spp", "router"]
)
def test_the_layout_tells_apart_all_that_a_file_must_match(usual):
    """Or a driver with the wrong parameters would put them on the file, or accept the wrong one."""
    for name, value in json.loads(table_text(usual, []))["parameters"].items():
        other = {"rule": "paper", "key": "pair"}.get(name) or value + 1
        assert (
            replace(usual, **{name: other}).register_map["layout"] != usual.register_map["layout"]
        )


WEIGHTS = st.tuples(*[st.integers(0, 2 << 15)] * 2)
ENTRY = st.builds(Learned, st.integers(0, 2**70 - 1), st.integers(0, 2**24 - 1), WEIGHTS, WEIGHTS)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@QUICK
@given(st.lists(ENTRY, max_size=8, unique_by=lambda entry: entry.key))
def test_any_table_comes_back_as_it_was(entries):
    model = SppModel(replace(SPP, table="cam"))
    model.restore(parse_table(SPP, table_text(SPP, entries).encode()))
    assert model.entries() == entries


def loads_or_refuses(content):
    model = SppModel(SPP)
    model.preload(ENTRIES[0])
    try:
        model.restore(entries := parse_table(SPP, content))
    except TableError:
        entries = ENTRIES[:1]
    assert sorted(model.entries()) == sorted(entries)


@QUICK
@given(st.integers(0, len(TEXT)), st.integers(0, 20), st.binary(max_size=3))
def test_damaged_bytes_load_whole_or_not_at_all(place, cut, inserted):
    loads_or_refuses(TEXT[:place].encode() + inserted + TEXT[place + cut :].encode())


@QUICK
@given(st.sampled_from([*json.loads(TEXT), *Learned._fields]), JSON)
def test_any_value_in_any_field_loads_whole_or_not_at_all(name, value):
    loads_or_refuses((with_entry if name in Learned._fields else changed)(**{name: value}).encode())
