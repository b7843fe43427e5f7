"""The text of a user's file."""

from pathlib import Path

from neuroswitch.hdl.errors import NeuroswitchError

MOST_BYTES = 64 << 20


class TextError(NeuroswitchError, ValueError):
    """A file cannot be read as text."""


def read_text(path: str | Path, most_bytes: int = MOST_BYTES) -> str:
    """Every line ends in LF. The file is opened once, so it may be a pipe."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(most_bytes + 1)
    except UnicodeDecodeError:
        raise TextError(f"{path} is not UTF-8 text; save it as UTF-8, or “CSV UTF-8”.") from None
    except OSError as error:
        raise TextError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(text) > most_bytes:
        raise TextError(f"{path} is over {most_bytes >> 20} MiB; give a smaller file.")
    return text
