"""A digest of source files, for whatever is kept until they change."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def source_digest(folders: Iterable[str | Path]) -> str:
    """Of the Python and C++ under `folders`. A plain name, such as "hdl", is of this package."""
    digest = hashlib.sha256()
    for folder in folders:
        for pattern in ("*.py", "*.cc"):
            for source in sorted((_PACKAGE / folder).rglob(pattern)):
                digest.update(source.read_bytes())
    return digest.hexdigest()
