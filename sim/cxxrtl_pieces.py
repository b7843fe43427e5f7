"""Cuts CXXRTL's one `eval` function into pieces.

A C++ compiler's time and memory grow far faster than the function that it optimises.
"""

import re
from collections import Counter

_PIECE_CHARACTERS = 100_000

_CLASS = "struct p_top : public module {\n"
_EVAL = re.compile(r"(bool p_top::eval\(.*?\n(?:\tbool .*?\n)+)(.*?)(\treturn converged;\n)", re.S)
_LOCAL = re.compile(r"^\tvalue<\d+> (\w+);\n", re.M)
# CXXRTL puts a comment before each cell's statements.
_BEFORE_CELL = re.compile(r"^(?=\t// cell)", re.M)


def in_pieces(source: str) -> str:
    """The same design. A local that several pieces use becomes a member of its class."""
    head, opening, body, closing, tail = _EVAL.split(source)
    declared = {local[1]: local[0] for local in _LOCAL.finditer(body)}
    pieces = [""]
    for cell in _BEFORE_CELL.split(_LOCAL.sub("", body)):
        if len(pieces[-1]) > _PIECE_CHARACTERS:
            pieces.append("")
        pieces[-1] += cell
    used = [sorted(declared.keys() & re.findall(r"\w+", piece)) for piece in pieces]
    users = Counter(name for names in used for name in names)
    members = "".join(declared[name] for name in users if users[name] > 1)
    calls = ""
    for piece, names in zip(pieces, used, strict=True):
        own = "".join(declared[name] for name in names if users[name] == 1)
        calls += f"[&]() __attribute__((noinline)) {{\n{own}{piece}}}();\n"
    return head.replace(_CLASS, _CLASS + members) + opening + calls + closing + tail
