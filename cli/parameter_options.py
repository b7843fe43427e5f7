"""The fields of a class of parameters, as the options of a command."""

import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import Field, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, get_type_hints

from cyclopts import Group, Parameter

from neuroswitch.hdl.parameters import Parameters

_OPTIONS = Group("Options", sort_key=1)


def with_parameters(
    parameter_class: type[Parameters],
    run: Callable[..., int | None],
    *,
    title: str = "Parameters of the core",
    leave_out: Collection[str] = (),
) -> Callable[..., int | None]:
    """The command `run(parameters, *, options)`, with an option for each field of the class."""
    group = Group(title, sort_key=2)
    specs = [spec for spec in fields(parameter_class) if spec.init and spec.name not in leave_out]
    types = get_type_hints(parameter_class)

    def command(*positional: Any, **arguments: Any) -> int | None:
        given = {s.name: _value(s, arguments.pop(s.name)) for s in specs if s.name in arguments}
        return run(parameter_class(**given), *positional, **arguments)

    _, *own = inspect.signature(run).parameters.values()
    options = [
        *(o.replace(annotation=Annotated[o.annotation, Parameter(group=_OPTIONS)]) for o in own),
        *(_option(spec, types[spec.name], group) for spec in specs),
    ]
    return with_signature(command, options)


def with_signature(
    command: Callable[..., int | None], options: Sequence[inspect.Parameter]
) -> Callable[..., int | None]:
    """Make Cyclopts see these options. It reads both the signature and the annotations."""
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    return command


def _value(spec: Field[Any], argument: Any) -> Any:
    reader = spec.metadata.get("reader")
    return argument if reader is None else resolve_name(reader)(argument)


def _option(spec: Field[Any], kind: Any, group: Group) -> inspect.Parameter:
    """The parameters check their own values, so the limits are only described here."""
    text = spec.metadata.get("help", "")
    if "range" in spec.metadata:
        text += " [{} to {}]".format(*spec.metadata["range"])
    if "choices" in spec.metadata:
        text += f" [{', '.join(spec.metadata['choices'])}]"
    if "reader" in spec.metadata:
        kind = Path | None
    return inspect.Parameter(
        spec.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=spec.default,
        annotation=Annotated[kind, Parameter(help=text, group=group)],
    )
