"""The examples, and the Python that the manual shows, run as written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "name", ["spp.md", "arbiter.md", "wta.md", "switch.md", "hybrid.md", "net.md", "router.md"]
)
def test_python_in_the_manual_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = python_blocks(ROOT / "docs" / name)
    assert blocks
    exec("\n".join(blocks), {})


def test_the_example_learns_and_relearns():
    script = ROOT / "examples" / "learn_a_port.py"
    printed = subprocess.run([sys.executable, script], check=True, capture_output=True, text=True)
    shares = [int(share) for share in re.findall(r"best: +(\d+)%", printed.stdout)]
    assert len(shares) == 10
    assert min(shares[4], shares[9]) >= 75
