"""Commands that take a core: one subcommand for each row of the table, with its parameters."""

from collections.abc import Callable
from typing import Annotated

from cyclopts import App, Parameter

from neuroswitch.api.cores import CORES
from neuroswitch.hdl.errors import NeuroswitchError

from .parameter_options import with_parameters


def core_command(run: Callable[..., int | None]) -> App:
    """The command `run(parameters, *, options)`, named after `run`."""
    name = run.__name__
    app = App(name=name, usage=f"neuroswitch {name} CORE [OPTIONS]", group_commands="Cores")
    for core in CORES.values():
        app.command(with_parameters(core.parameter_class, run), name=core.name, help=core.summary)

    @app.default
    def no_core(*words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)]) -> None:
        named = words and not words[0].startswith("-")
        problem = f"There is no core {words[0]!r}" if named else "Name a core"
        raise NeuroswitchError(f"{problem}; follow `{name}` with one of: {', '.join(CORES)}.")

    return app
