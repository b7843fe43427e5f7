import json
from pathlib import Path

import pytest

from neuroswitch.api import topo
from neuroswitch.cli import main


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_counts_and_the_assumptions_are_printed(capsys):
    assert main(["topo", "mesh:3x4", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    names = ("nodes", "links", "components", "max_degree", "diameter", "demands")
    assert [result[name] for name in names] == [12, 17, 1, 4, 5, 132]
    assert main(["topo", "mesh:3x4"]) == 0
    assert capsys.readouterr().out.endswith("\n".join(result["assumptions"]) + "\n")


def test_the_tables_that_it_writes_read_back_the_same():
    first = topo("sndlib/polska", output="out").network
    again = topo("out/topo-links.csv", demands="out/topo-demands.csv").network
    assert (again.links == first.links).all() and (again.delay == first.delay).all()
    assert all((a == b).all() for a, b in zip(again.demands, first.demands, strict=True))
    assert Path("out/network.png").read_bytes().startswith(b"\x89PNG")


def test_a_name_is_never_written_as_a_formula():
    Path("net.csv").write_text("source,target\n=1+1,b\n")
    topo("net.csv", output="out")
    assert Path("out/topo-nodes.csv").read_text().splitlines()[1] == "'=1+1,'=1+1,1,0"


@pytest.mark.parametrize("given", ["none.gml", "ring:4 --demands none.csv", "ring:4 --seed=-1"])
def test_bad_input_gives_one_line_and_no_files(capsys, given):
    assert main(["topo", *given.split(), "-o", "out"]) == 1
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n"), Path("out").exists()) == ("", 1, False)


def test_python_in_the_manual_runs(capsys):
    manual = (Path(__file__).parents[2] / "docs/networks.md").read_text(encoding="utf-8")
    exec(manual.partition("```python\n")[2].partition("```")[0], {})
    assert float(capsys.readouterr().out) == pytest.approx(0.71, abs=0.02)
