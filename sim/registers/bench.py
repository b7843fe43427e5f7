"""What the benches of cores with registers share: a rig, and a test of every register."""

import copy
import pickle
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any, Self

import cocotb
import numpy as np

from ...fpga.trace import Trace
from ...hdl.registers import Kind, Register, RegisterMap, register_map
from ...hdl.registers.bus import OKAY, SLVERR
from ...hdl.registers.description import WORD_BITS, WORD_BYTES, WORD_MASK, word_of
from ..harness import SETTINGS_FILE, Harness
from .bus import without_bus
from .master import MasterBus

_MOST_HOLES = 16


def with_registers(test: Any) -> Any:
    """Make a cocotb test of it only if the core under test has registers."""
    settings = pickle.loads(Path(SETTINGS_FILE).read_bytes()) if cocotb.is_simulation else None
    return cocotb.test(test) if settings and register_map(settings.parameters) else test


def cycles_of(job: Coroutine[Any, Any, Any]) -> Iterator[int]:
    """Start `job`, and yield a 0 whenever asked until it is done: the resets of `watch`."""
    task = cocotb.start_soon(job)
    while not task.done():
        yield 0
    task.result()


class RegisterBench:
    """Drives a core's bus through cocotbext-axi's master, and its other ports from stimuli."""

    bus: MasterBus

    def __init__(self, dut: Any) -> None:
        self.harness = Harness(dut)
        self.parameters, self.rng = self.harness.parameters, self.harness.rng
        self._traffic = copy.copy(self.harness)
        self._traffic.pinout = without_bus(self.harness.pinout)

    @classmethod
    async def start(cls, dut: Any) -> Self:
        """Return a bench whose core has been reset once, so that the master sees no X."""
        bench = cls(dut)
        await bench.harness.watch([1])
        bench.bus = MasterBus(dut)
        return bench

    async def from_reset(self, job: Coroutine[Any, Any, None]) -> Trace:
        """Reset the core, run `job`, and return what every port did meanwhile."""
        parts = [await self.harness.watch(resets) for resets in ([1], cycles_of(job))]
        return {name: np.vstack([part[name] for part in parts]) for name in parts[0]}

    async def play(self, stimulus: Trace) -> Trace:
        """Play `stimulus` on all ports but the bus's, and without its reset."""
        inputs = self._traffic.pinout.inputs
        columns = {name: column for name, column in stimulus.items() if name in inputs}
        return await self._traffic.play(columns | {"rst": np.zeros_like(stimulus["rst"])})


async def exercise_every_register(
    bus: MasterBus, registers: RegisterMap, rng: np.random.Generator
) -> None:
    """On an idle core just out of reset, which it leaves with the same settings."""
    words, kept = registers.words(), {}
    for address, (register, _, number) in words.items():
        word, response = await bus.read_word(address)
        assert response == OKAY, f"{register.name} cannot be read at {address:#x}."
        if register.kind is not Kind.STATUS:
            due = word_of(register.reset, number)
            assert word == due, f"{register.name} is {word:#x} after reset, not {due:#x}."
        if register.kind.stored:
            kept[address] = await _write_in_every_way(bus, register, address, number, word, rng)
        else:
            # Zero is the one value that a command or a pulse takes without effect.
            response = await bus.write_bytes(address, _bytes(0 if register.kind.acts else 1))
            due = OKAY if register.kind.acts else SLVERR
            assert response == due, f"A write to {register.name} got the response {response}."

    size = 2**registers.address_bits
    holes = {(a + step) % size for a in words for step in (-WORD_BYTES, WORD_BYTES)} - words.keys()
    for address in rng.permutation(sorted(holes))[:_MOST_HOLES].tolist():
        answers = await bus.read_word(address), await bus.write_bytes(address, _bytes(1))
        assert answers == ((0, SLVERR), SLVERR), f"Unmapped {address:#x} answered {answers}."

    # Only now, so that a write that also reached another register shows.
    for address, word in kept.items():
        register, _, number = words[address]
        assert await bus.read_word(address) == (word, OKAY), f"{register.name} was disturbed."
        await bus.write_bytes(address, _bytes(word_of(register.reset, number)))


async def _write_in_every_way(
    bus: MasterBus,
    register: Register,
    address: int,
    number: int,
    word: int,
    rng: np.random.Generator,
) -> int:
    """The largest value and one more, any value, and one byte. Returns the word left there."""
    largest = min(register.largest >> WORD_BITS * number, WORD_MASK)
    writes = [(0, _bytes(value)) for value in (largest, largest + 1, rng.integers(largest + 1))]
    byte = int(rng.integers(largest.bit_length() // 9 + 1))
    for offset, octets in [*writes, (byte, rng.bytes(1))]:
        merged = bytearray(_bytes(word))
        merged[offset : offset + len(octets)] = octets
        value = int.from_bytes(merged, "little")
        refused = register.most is not None and value > register.most
        if not refused:
            word = value & (1 << largest.bit_length()) - 1
        answers = await bus.write_bytes(address + offset, octets), await bus.read_word(address)
        due = SLVERR if refused else OKAY, (word, OKAY)
        assert answers == due, (
            f"{octets.hex()} at byte {offset} of {register.name} gave {answers}, not {due}."
        )
    return word


def _bytes(word: Any) -> bytes:
    return word_of(int(word), 0).to_bytes(WORD_BYTES, "little")
