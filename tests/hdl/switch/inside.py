"""Ways into a component, for proofs."""

from importlib.util import module_from_spec
from pathlib import Path
from types import SimpleNamespace

from amaranth.lib import wiring


class Flat(wiring.Component):
    """`inner` with plain ports, as `flat_ports` cannot name those of an array of streams."""

    def __init__(self, inner):
        self._inner, ports = inner, list(inner.signature.flatten(inner))
        super().__init__({f"port_{i}": member for i, (_, member, _) in enumerate(ports)})
        vars(self).update({f"port_{i}": value for i, (_, _, value) in enumerate(ports)})

    def elaborate(self, platform):
        return self._inner


def opened(component):
    """Its registers and submodules, by name."""
    m = component.elaborate(None)
    component.elaborate = lambda platform: m
    registers = {each.name: each for step in m._statements["sync"] for each in step._lhs_signals()}
    parts = {name: part for name, (part, _) in m._named_submodules.items()}
    return SimpleNamespace(**registers | parts)


def with_fault(module, old, new):
    """A copy of `module`, with `old` replaced by `new` in its source."""
    source, copy = Path(module.__file__).read_text("utf-8"), module_from_spec(module.__spec__)
    assert source.count(old) == 1, f"{old!r} is in {module.__name__} {source.count(old)} times."
    exec(source.replace(old, new), vars(copy))
    return copy
