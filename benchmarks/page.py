"""docs/figures.md: one section for each part of the benchmarks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from neuroswitch.hdl.parameters import option_name

PAGE = Path(__file__).parent.parent / "docs" / "figures.md"

_INTRODUCTION = """# Measured figures

`make bench` writes this page; `.venv/bin/python -m benchmarks PART` rewrites one part. Nothing has
run on a physical board. Fmax is nextpnr's post-route figure, the median of seeds 1 to 3 unless a
table says otherwise, by the method in [boards.md](boards.md). Software times are from one core.
"""


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def options_text(options: Mapping[str, object]) -> str:
    words = " ".join(f"{option_name(name)} {value}" for name, value in options.items())
    return f"`{words}`" if words else "defaults"


def rewrite(part: str, text: str, order: Sequence[str]) -> None:
    """Replace the section of `part`, and keep the others."""
    pieces = re.split(r"\n<!-- part: (\S+) -->\n", PAGE.read_text() if PAGE.exists() else "")
    sections = dict(zip(pieces[1::2], pieces[2::2], strict=True)) | {part: text}
    marked = (f"\n<!-- part: {name} -->\n{sections[name]}" for name in order if name in sections)
    PAGE.write_text(_INTRODUCTION + "".join(marked))
