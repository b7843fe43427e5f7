"""The golden model of a core's registers."""

from collections.abc import Callable

from ...hdl.registers import Register, RegisterMap
from ...hdl.registers.description import WORD_BITS, WORD_BYTES, word_of

Status = Callable[[Register, tuple[int, ...]], int | None]
"""The value of a status register or a counter, or None if it is not known."""


class RegisterModel:
    """Registers just out of reset. `model[name]` or `model[name, i]` is what one holds."""

    def __init__(self, registers: RegisterMap) -> None:
        self._words = registers.words()
        self._values = {(r.name, *index): r.reset for r in registers for index in r.indices()}
        self._captured: dict[str, int | None] = {}

    def __getitem__(self, key: str | tuple) -> int:
        return self._values[(key,) if isinstance(key, str) else key]

    def __setitem__(self, key: str | tuple, value: int) -> None:
        self._values[(key,) if isinstance(key, str) else key] = value

    def is_mapped(self, address: int) -> bool:
        return address - address % WORD_BYTES in self._words

    def read(self, address: int, status: Status) -> int | None:
        """The word at `address`, if that is known."""
        if not self.is_mapped(address):
            return 0
        register, element, number = self._words[address - address % WORD_BYTES]
        value: int | None = 0 if register.kind.acts else self[(register.name, *element)]
        if register.kind.live:
            if number == 0:
                self._captured[register.name] = status(register, element)
            value = self._captured.get(register.name, 0)
        return None if value is None else word_of(value, number)

    def write(self, address: int, data: int, strobes: int) -> str | None:
        """The name of the register written, or None if the write is refused."""
        if not self.is_mapped(address):
            return None
        register, element, number = self._words[address - address % WORD_BYTES]
        if not (register.kind.stored or register.kind.acts):
            return None
        key = (register.name, *element)
        lanes = sum(0xFF << 8 * byte for byte in range(WORD_BYTES) if strobes >> byte & 1)
        old = 0 if register.kind.acts else self[key]
        value = old & ~(lanes << WORD_BITS * number) | (data & lanes) << WORD_BITS * number
        if register.most is not None and value > register.most:
            return None
        self[key] = value & (1 << register.bits) - 1
        return register.name
