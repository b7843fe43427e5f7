"""A study's progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress as Bar

from neuroswitch.sim.study.progress import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, if that is a terminal. It leaves nothing behind."""
    with Bar(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=None)

        def show(activity: str, done: int, total: int) -> None:
            if done == 0:
                bar.reset(task)
            bar.update(task, description=activity, completed=done, total=total)

        yield show
