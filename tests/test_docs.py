"""The manual's links, commands and Python work as written."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from neuroswitch.cli import main, program

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Their Python compiles RTL or places a design. The last two have tests of their own.
SLOW = {"commands.md", "host.md", "registers.md", "router.md", "verilog.md"}
TESTED_ELSEWHERE = {"integrating.md", "sweep.md"}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = "".join(blocks(page, "", "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(x, comments=True)[1:] for x in lines if x.startswith("neuroswitch ")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def by_name(pages):
    return [pytest.param(page, id=page.name) for page in pages]


@pytest.mark.parametrize("page", by_name(PAGES))
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ] == []


def test_the_reference_is_current():
    script = "import reference; print(reference.page(), end='')"
    # In a process of its own, as other tests add a core.
    written = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "docs", text=True)
    assert written == (ROOT / "docs" / "reference.md").read_text(), "Run `make docs`."


@pytest.mark.parametrize("page", by_name(filter(commands, PAGES)))
def test_the_program_takes_each_command_shown(page):
    for words in commands(page):
        program().parse_args(words, print_error=False, exit_on_error=False)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.long] * (page.name in SLOW))
        for page in PAGES
        if blocks(page, "python") and page.name not in TESTED_ELSEWHERE
    ],
)
def test_python_in_the_manual_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.long
def test_the_tutorial_works_word_for_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tutorial = ROOT / "docs" / "tutorial.md"
    assert {main(words) for words in commands(tutorial)} == {0}
    named = re.findall(r"`(\w+/\w+\.\w+)`", tutorial.read_text())
    assert named and all(Path(name).exists() for name in named)


def test_the_example_learns_and_relearns(capsys):
    runpy.run_path(str(ROOT / "examples" / "learn_a_port.py"))
    shares = [int(share) for share in re.findall(r"best: +(\d+)%", capsys.readouterr().out)]
    assert len(shares) == 10
    assert min(shares[4], shares[9]) >= 75
