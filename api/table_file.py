"""A learned table in a file, so that a processor or a router can start warm."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neuroswitch.fpga.files import publish
from neuroswitch.hdl.parameters import Parameters, option_name
from neuroswitch.sim.registers import HopRouterDriver
from neuroswitch.sim.spp.controls import Learned, TableControls, TableError

from .cores import core_of
from .stored_json import StoredJson

_STORED = StoredJson(
    "neuroswitch learned table", 1, "a learned table", "give a file from save_table", TableError
)
LARGEST_FILE = 128 * 2**20
"""Bytes. The largest table, of 16,384 entries for 64 ports, takes about a sixth of it."""

# What gives the keys and the numbers their meaning. The table's size and kind may differ.
_MUST_MATCH = {
    "spp": ("ports", "key_bits", "rule", "iterations"),
    "router": ("ports", "address_bits", "qos_classes", "key", "rule", "tick_shift", "reward_shift"),
}


def save_table(table: TableControls, path: str | Path) -> int:
    """Write what a driver's core, or a model, has learned. Returns the number of entries."""
    _require_table(table)
    path = Path(path)
    if path.is_dir():
        raise TableError(f"{path} is a folder; give a file's name.")
    publish(path.parent, {})
    entries = table.entries()
    publish(path.parent, {path.name: table_text(table.parameters, entries)})
    return len(entries)


def load_table(table: TableControls, path: str | Path) -> int:
    """Replace what it has learned, and count the entries. A faulty file changes nothing."""
    _require_table(table)
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise TableError(f"Cannot read {path}: {error.strerror}.") from None
    entries = parse_table(table.parameters, content, path)
    with _blaming(path):
        table.restore(entries)
    return len(entries)


def table_text(parameters: Parameters, entries: Iterable[Learned]) -> str:
    """JSON, with a line for each entry. Keys are text, as many readers round large numbers."""
    head = _STORED.head | _origin(parameters)
    lines = [f"  {json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
    rows = (json.dumps(entry._asdict() | {"key": hex(entry.key)}) for entry in entries)
    listed = ",".join(f"\n    {row}" for row in rows)
    return "\n".join(["{", *lines, f'  "entries": [{listed}\n  ]', "}\n"])


def parse_table(parameters: Parameters, content: bytes, name: object = "The file") -> list[Learned]:
    """The entries of a file that was saved from a core like this one, oldest first."""
    if len(content) > LARGEST_FILE:
        raise TableError(f"{name} is over {LARGEST_FILE // 2**20} MiB, which no saved table is.")
    saved = _STORED.parse(content, name)
    with _blaming(name):
        _require_same_core(saved, _origin(parameters))
        if not isinstance(saved.get("entries"), list):
            raise TableError('It has no list of "entries".')
        return [_entry(number, row) for number, row in enumerate(saved["entries"], 1)]


@contextmanager
def _blaming(name: object) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableError(f"{name}: {error}") from None


def _require_table(table: object) -> None:
    if isinstance(table, HopRouterDriver):
        raise TableError(
            "A router with hop forwarding learns its routes afresh after each reset, and has no "
            "table to save or load; to use a saved table, generate it with --forwarding source."
        )
    if not isinstance(table, TableControls):
        raise TableError(
            f"A {type(table).__name__} has no learned table; give an SppDriver, a RouterDriver or "
            "an SppModel, and then the path."
        )


def _origin(parameters: Parameters) -> dict[str, Any]:
    core = core_of(parameters).name
    return {"core": core, "parameters": {n: getattr(parameters, n) for n in _MUST_MATCH[core]}}


def _require_same_core(saved: dict[str, Any], ours: dict[str, Any]) -> None:
    if saved.get("core") != ours["core"]:
        there, here = _shown(saved.get("core")), _shown(ours["core"])
        raise TableError(f"It was saved from the core {there}; this core is {here}.")
    theirs = saved["parameters"] if isinstance(saved.get("parameters"), dict) else {}
    differences = [
        f"{option_name(name)} {_shown(theirs.get(name))} (here {_shown(value)})"
        for name, value in ours["parameters"].items()
        if theirs.get(name) != value
    ]
    if differences:
        raise TableError(
            f"It was learned with {', '.join(differences)}; load it into a core that has the same."
        )


def _entry(number: int, row: Any) -> Learned:
    if not (isinstance(row, dict) and row.keys() == set(Learned._fields)):
        raise TableError(f"Entry {number} must have exactly: {', '.join(Learned._fields)}.")
    key, threshold, plus, minus = (row[name] for name in Learned._fields)
    if not (isinstance(key, str) and re.fullmatch(r"0[xX][0-9a-fA-F]{1,80}", key)):
        raise TableError(f'Entry {number} has the key {_shown(key)}; give text such as "0x2a".')
    lists = isinstance(plus, list) and isinstance(minus, list)
    if not (lists and all(type(value) is int for value in (threshold, *plus, *minus))):
        raise TableError(
            f"Entry {number} must have a whole number in threshold, and lists of them in plus "
            "and minus."
        )
    return Learned(int(key, 16), threshold, tuple(plus), tuple(minus))


def _shown(value: Any) -> str:
    return "(missing)" if value is None else json.dumps(value)[:40]
