"""What every reproduction is given, and what it gives back."""

from dataclasses import dataclass, field

from ..study.plots import Plot
from ..study.progress import Progress

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Settings:
    slots: int | None
    """Of every run; None for each policy's usual."""
    ports: int | None
    """Only this size, where the paper has several; in place of its size, where it has one."""
    seed: int
    progress: Progress


@dataclass(frozen=True)
class Claim:
    """Something that the paper's text states, and whether our runs bear it out."""

    statement: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Comparison:
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    claims: tuple[Claim, ...] = ()
    note: str = ""
    plots: dict[str, Plot] = field(default_factory=dict, repr=False)
