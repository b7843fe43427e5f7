"""A command's JSON record. It lists the files beside it, so that the next run can replace them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from .files import as_bytes, publish


def json_text(value: Any) -> str:
    """A dataclass's fields with `repr=False` hold bulk data, which is left to the CSV files."""

    def shown(item: Any) -> dict[str, Any]:
        if not is_dataclass(item):
            raise TypeError(f"{item!r} has no JSON form")
        return {spec.name: getattr(item, spec.name) for spec in fields(item) if spec.repr}

    return json.dumps(value, default=shown, indent=2, allow_nan=False) + "\n"


def publish_run(
    folder: str | Path,
    command: str,
    files: Mapping[str, str | bytes],
    record_name: str,
    record: Mapping[str, Any],
) -> dict[str, Path]:
    """Write the files and their record, and return the paths by name.

    A file is deleted only if the record that this one replaces shows that the same command wrote
    it, it has not changed since, and this run does not write it.
    """
    digests = {name: _digest(as_bytes(content)) for name, content in files.items()}
    text = json_text({**record, "written": {"by": command, "sha256": digests}})
    files = {**files, record_name: text}
    earlier = _digests_in(Path(folder, record_name), command)
    stale = [
        name
        for name, digest in earlier.items()
        if name not in files and _is_unchanged(Path(folder), name, digest)
    ]
    return publish(folder, files, in_place_of=stale)


def _digests_in(record: Path, command: str) -> dict[str, Any]:
    try:
        found = json.loads(record.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    match found:
        case {"written": {"by": writer, "sha256": dict(digests)}} if writer == command:
            return digests
    return {}


def _is_unchanged(folder: Path, name: str, digest: object) -> bool:
    path = folder / name
    try:
        is_plain_file = path.name == name and path.is_file() and not path.is_symlink()
        return is_plain_file and _digest(path.read_bytes()) == digest
    except OSError:
        return False


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
