"""Where files go: the user's cache, and output folders that never hold half a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs

from neuroswitch.hdl.errors import NeuroswitchError

CACHE_VARIABLE = "NEUROSWITCH_CACHE"
_CHOOSE_ANOTHER = "Choose another output folder."


class FolderError(NeuroswitchError):
    """Files cannot be written where the user asked for them."""


def cache_folder(*parts: str) -> Path:
    """A folder in the user's cache, created if need be. Anything there can be made again."""
    root = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("neuroswitch")
    folder = Path(root, *parts).absolute()
    with _writing_to(folder, f"Set {CACHE_VARIABLE} to a folder that you can write to."):
        return folder


def publish(
    folder: str | Path, files: Mapping[str, str | bytes], *, in_place_of: Iterable[str] = ()
) -> dict[str, Path]:
    """Write files into a folder, each whole or not at all, and return their paths by name.

    The files named `in_place_of` are deleted. With neither, it only checks the folder, which is
    worth doing before a long job.
    """
    folder = Path(folder)
    with (
        _writing_to(folder, _CHOOSE_ANOTHER),
        TemporaryDirectory(dir=folder, prefix=".partial-") as staging,
    ):
        for name, content in files.items():
            Path(staging, name).write_bytes(as_bytes(content))
        for name in in_place_of:
            (folder / name).unlink(missing_ok=True)
        return {name: Path(staging, name).replace(folder / name) for name in files}


def as_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


@contextmanager
def _writing_to(folder: Path, fix: str) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except FileExistsError:
        raise FolderError(f"{folder} is a file, not a folder. {fix}") from None
    except OSError as error:
        raise FolderError(f"Cannot write to {folder}: {error.strerror}. {fix}") from None
