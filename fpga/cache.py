"""Results of slow tools, kept in the user's cache under a hash of what they were made from."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from .files import as_bytes, cache_folder, publish


def cached_file(
    kind: str, suffix: str, sources: Iterable[str | bytes], make: Callable[[Path], bytes]
) -> Path:
    """The file made from `sources`. If it is new, `make` builds its bytes in an empty folder.

    Callers that want the same file at once wait for one of them to make it.
    """
    digest = hashlib.sha256()
    for source in sources:
        digest.update(hashlib.sha256(as_bytes(source)).digest())
    path = cache_folder(kind) / (digest.hexdigest()[:32] + suffix)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with TemporaryDirectory(prefix="neuroswitch-") as folder:
                publish(path.parent, {path.name: make(Path(folder))})
    return path
