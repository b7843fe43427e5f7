"""Reading back a JSON file that this program wrote, with its format and version."""

import json
from dataclasses import dataclass
from typing import Any

from neuroswitch.hdl.errors import NeuroswitchError


@dataclass(frozen=True)
class StoredJson:
    """One kind of file."""

    format: str
    version: int
    holds: str
    """Such as "a learned table"."""
    fix: str
    """Where a good file comes from."""
    error: type[NeuroswitchError]

    @property
    def head(self) -> dict[str, Any]:
        """The members that a file starts with."""
        return {"format": self.format, "version": self.version}

    def parse(self, content: str | bytes, name: object) -> dict[str, Any]:
        """The members of the file called `name`."""
        try:
            record = json.loads(content, parse_float=_number)
        except json.JSONDecodeError as fault:
            place = f"{name}, line {fault.lineno}"
            raise self.error(f"{place}: this is not JSON; {self.fix}.") from None
        except (RecursionError, ValueError):
            record = None
        if not isinstance(record, dict) or record.get("format") != self.format:
            raise self.error(f"{name} does not hold {self.holds}; {self.fix}.")
        if type(version := record.get("version")) is not int:
            raise self.error(f'{name} needs "version", as a whole number; {self.fix}.')
        if version != self.version:
            raise self.error(
                f"{name} is in version {version!r:.20} of the format, and this neuroswitch reads "
                f"version {self.version}; use the neuroswitch that wrote it."
            )
        return record


def _number(text: str) -> float:
    """JSON does not tell 5.0 from 5."""
    value = float(text)
    return int(value) if value.is_integer() else value
