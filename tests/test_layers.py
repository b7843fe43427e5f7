import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["hdl", "fpga", "sim", "api", "cli"]


def imports_of(path):
    package = ".".join(["neuroswitch", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports_from(layer, forbidden):
    files = list((ROOT / layer).rglob("*.py"))
    assert files
    prefixes = tuple(f"{name}." for name in forbidden)
    return [(f, name) for f in files for name in imports_of(f) if f"{name}.".startswith(prefixes)]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    above = [f"neuroswitch.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    assert imports_from(layer, [*above, "tests"]) == []


def test_hardware_descriptions_touch_no_files_and_run_nothing():
    assert imports_from("hdl", ["os", "pathlib", "shutil", "subprocess", "tempfile"]) == []
