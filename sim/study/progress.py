"""How a study tells its caller how far it has got."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the current activity, the steps of it that are done, and their total."""


def silent(activity: str, done: int, total: int) -> None:
    """The `Progress` of a caller who is not watching."""
