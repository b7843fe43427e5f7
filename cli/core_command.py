"""Commands that take a core: one subcommand for each row of the table, with its parameters."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any, get_type_hints

from cyclopts import App, Group, Parameter

from neuroswitch.api.cores import CORES, Core
from neuroswitch.hdl.errors import NeuroswitchError

_PARAMETERS = Group("Parameters of the core", sort_key=2)
_OPTIONS = Group("Options", sort_key=1)


def core_command(run: Callable[..., int | None]) -> App:
    """The command `run(parameters, *, options)`, named after `run`."""
    name = run.__name__
    app = App(name=name, usage=f"neuroswitch {name} CORE [OPTIONS]", group_commands="Cores")
    for core in CORES.values():
        app.command(_for_core(core, run), name=core.name, help=core.summary)

    @app.default
    def no_core(*words: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)]) -> None:
        named = words and not words[0].startswith("-")
        problem = f"There is no core {words[0]!r}" if named else "Name a core"
        raise NeuroswitchError(f"{problem}; follow `{name}` with one of: {', '.join(CORES)}.")

    return app


def _for_core(core: Core, run: Callable[..., int | None]) -> Callable[..., int | None]:
    specs = [spec for spec in fields(core.parameter_class) if spec.init]
    types = get_type_hints(core.parameter_class)

    def command(**arguments: Any) -> int | None:
        given = {spec.name: arguments.pop(spec.name) for spec in specs if spec.name in arguments}
        return run(core.parameter_class(**given), **arguments)

    _, *own = inspect.signature(run).parameters.values()
    options = [
        *(o.replace(annotation=Annotated[o.annotation, Parameter(group=_OPTIONS)]) for o in own),
        *(_option(spec, types[spec.name]) for spec in specs),
    ]
    # Cyclopts reads both.
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    return command


def _option(spec: Field[Any], kind: type) -> inspect.Parameter:
    """The parameters check their own values, so the limits are only described here."""
    text = spec.metadata.get("help", "")
    if "range" in spec.metadata:
        text += " [{} to {}]".format(*spec.metadata["range"])
    if "choices" in spec.metadata:
        text += f" [{', '.join(spec.metadata['choices'])}]"
    return inspect.Parameter(
        spec.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=spec.default,
        annotation=Annotated[kind, Parameter(help=text, group=_PARAMETERS)],
    )
