"""Commands that take a core: one subcommand for each row of the table, with its parameters."""

from collections.abc import Callable
from inspect import Parameter as Argument
from inspect import signature
from typing import Annotated, Any

from cyclopts import App, Parameter

from neuroswitch.api.cores import CORES
from neuroswitch.hdl.errors import NeuroswitchError

from .parameter_options import with_parameters, with_signature

Run = Callable[..., int | None]
StrayWord = Annotated[str, Parameter(show=False, allow_leading_hyphen=True)]


def core_command(run: Run) -> App:
    """The command `run(parameters, *, options)`, named after `run`."""
    app = _with_cores(run, f"neuroswitch {run.__name__} CORE [OPTIONS]")

    @app.default
    def no_core(*words: StrayWord) -> None:
        named = words and not words[0].startswith("-")
        problem = f"There is no core {words[0]!r}" if named else "Name a core"
        raise NeuroswitchError(
            f"{problem}; follow `{run.__name__}` with one of: {', '.join(CORES)}."
        )

    return app


def optional_core_command(run: Run, usage: str, summary: str) -> App:
    """The same, where no core at all gives `parameters` as None."""
    app = _with_cores(run, usage)
    app.help = summary

    def any_core(*words: str, **options: Any) -> int | None:
        if words:
            raise NeuroswitchError(
                f"There is no core {words[0]!r}; give none, or one of: {', '.join(CORES)}."
            )
        return run(None, **options)

    hidden = Annotated[str, Parameter(show=False)]
    _, *own = signature(run).parameters.values()
    words = Argument("words", Argument.VAR_POSITIONAL, annotation=hidden)
    app.default(with_signature(any_core, [words, *own]))
    return app


def _with_cores(run: Run, usage: str) -> App:
    app = App(name=run.__name__, usage=usage, group_commands="Cores")
    for core in CORES.values():
        app.command(with_parameters(core.parameter_class, run), name=core.name, help=core.summary)
    return app
