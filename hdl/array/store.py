"""The memory of the weights, with their fractions and their flags."""

from amaranth.hdl import Cat, Module, Value
from amaranth.lib.memory import Memory

from ..arithmetic import one_hot, select_one
from ..pipeline import delay, register
from .parameters import ArrayParameters

NO_BYPASS = {"no_rw_check": 1}
"""For a memory in which a word that is read while it is written is never used."""

_PIECE_BITS = 10
"""Of an address within one ECP5 block RAM."""


def padded(parameters: ArrayParameters, row: list[int]) -> list[int]:
    """With a word for every number that a neuron's field can hold."""
    return row + [0] * (2 ** parameters.command_layout["neuron"].width - len(row))


class Store:
    """Every row has a built-in bank, which is never written, and a working bank.

    Block RAM answers late in the cycle. So the memory is in pieces of one block each, and the
    choice among them comes after their registers, where synthesis would put it before.
    """

    def __init__(self, m: Module, parameters: ArrayParameters) -> None:
        self._m, bits = m, parameters.entry_layout["value"].width
        words = []
        for values, flags in zip(parameters.built_in, parameters.connected, strict=True):
            row = [v % 2**bits | flag << bits for v, flag in zip(values, flags, strict=True)]
            words += padded(parameters, row) + padded(parameters, [])
        self._pieces: list[Memory] = []
        for start in range(0, len(words), 1 << _PIECE_BITS):
            init = words[start : start + (1 << _PIECE_BITS)]
            piece = Memory(shape=bits + 1, depth=len(init), init=init, attrs=NO_BYPASS)
            m.submodules[f"stored_{len(self._pieces)}"] = piece
            self._pieces.append(piece)

    def read(self, source: Value, neuron: Value, working: Value) -> Value:
        """The word, two cycles later."""
        m, address = self._m, Cat(neuron, working, source)
        words = []
        for place, piece in enumerate(self._pieces):
            port = piece.read_port()
            m.d.comb += port.addr.eq(address)
            words.append(register(m, port.data, f"stored_{place}_word"))
        if len(words) == 1:
            return words[0]
        return select_one(delay(m, self._piece_of(address), 2, "stored_piece"), words)

    def write(self, source: Value, neuron: Value, word: Value, enable: Value) -> None:
        """Into the working bank."""
        address = Cat(neuron, 1, source)
        chosen = self._piece_of(address)
        for place, piece in enumerate(self._pieces):
            port = piece.write_port()
            self._m.d.comb += [
                port.addr.eq(address),
                port.data.eq(word),
                port.en.eq(enable & chosen[place]),
            ]

    def _piece_of(self, address: Value) -> Value:
        return one_hot(address.shift_right(_PIECE_BITS), len(self._pieces))
