"""The option `--registers`."""

from dataclasses import dataclass
from typing import Any

from ..parameters import Parameters, flag
from .description import RegisterMap


@dataclass(frozen=True)
class WithRegisters(Parameters):
    """Parameters of a core that can have registers."""

    registers: bool = flag("Add an AXI4-Lite port for control and status.")

    def summary(self) -> dict[str, Any]:
        values = super().summary()
        values.pop("registers", None)
        return values | ({"registers": True} if self.registers else {})

    @property
    def register_map(self) -> RegisterMap:
        """The registers that the core has with `registers`."""
        raise NotImplementedError


def register_map(parameters: Parameters) -> RegisterMap | None:
    """The registers of any core, or None if it has none."""
    if isinstance(parameters, WithRegisters) and parameters.registers:
        return parameters.register_map
    return None
