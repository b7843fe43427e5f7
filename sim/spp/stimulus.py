"""The processor's inputs: random ones that visit its corners, and scripted ones."""

from collections.abc import Iterator

import numpy as np

from ...fpga.trace import Column, Trace, pack_fields, to_column, to_integers
from ...hdl.spp import SppParameters
from ...hdl.spp.formats import REWARD_BITS
from ...hdl.spp.registers import Command
from ..columns import narrow_column
from ..kernels import Integers
from ..registers.stimulus import Write, bus_stimulus, stray_writes, writes_of
from .table import empty_table, set_of

_SPELL_CYCLES = 96
"""Rates and habits change this often."""


def random_stimulus(
    parameters: SppParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    """Spells of idle, light and saturated traffic, with stalls, over few keys and many."""
    formats, ports = parameters.formats, parameters.ports
    spell = np.arange(cycles) // _SPELL_CYCLES

    def varying(*levels: float) -> np.ndarray:
        return rng.choice(levels, spell[-1] + 1)[spell]

    def flags(*rates: float) -> Column:
        return narrow_column(rng.random(cycles) < varying(*rates))

    def masks(*densities: float) -> Column:
        return pack_fields(
            rng.random((cycles, ports), np.float32) < varying(*densities)[:, None], 1
        )

    def port_numbers(real: int, bits: int) -> Column:
        wild = rng.random(cycles) < 0.1
        return narrow_column(rng.integers(0, np.where(wild, 1 << bits, real)))

    keys = tricky_keys(parameters, rng)
    ways = parameters.ways
    in_use = np.minimum(
        varying(1, 2, ways // 2 + 1, ways, ways + 1, 2 * ways, len(keys)), len(keys)
    )
    reset = np.arange(cycles) == 0
    reset[rng.integers(0, cycles, resets)] = True
    traffic = {
        "rst": narrow_column(reset),
        "link_up": masks(1, 1, 1, 0.9, 0.5, 0.5 / ports),
        "lookup_valid": flags(1, 1, 0.9, 0.5, 0.1),
        "lookup_key": keys[rng.integers(0, in_use)],
        "lookup_in_port": port_numbers(ports + 1, ports.bit_length()),
        "lookup_avoid": masks(0, 0, 0.1, 0.5, 0.95),
        "route_ready": flags(1, 1, 1, 0.9, 0.5, 0.1),
        "reward_valid": flags(1, 1, 0.7, 0.3, 0.05),
        "reward_key": keys[rng.integers(0, in_use)],
        "reward_port": port_numbers(ports, formats.port_bits),
        "reward_value": narrow_column(
            _reward_values(rng, varying(0, 1, 2, 3), varying(*range(14)))
        ),
    }
    if not parameters.registers:
        return traffic
    writes = _random_writes(parameters, rng, to_integers(keys[: 2 * ways]))
    return traffic | bus_stimulus(parameters.register_map, rng, cycles, writes)


def _random_writes(
    parameters: SppParameters, rng: np.random.Generator, keys: list[int]
) -> Iterator[Write]:
    """Commands for the keys that the traffic uses most, among changes of every setting."""
    registers = parameters.register_map
    strays = stray_writes(registers, rng, sparing=["frozen", "force_down"])
    stored = [register for register in registers if register.kind.stored]
    while True:
        yield next(strays)
        for register in (stored[i] for i in rng.integers(len(stored), size=3)):
            usual = [register.reset] * (4 if register.name in ("frozen", "force_down") else 1)
            any_value = int.from_bytes(rng.bytes(40)) % (register.largest + 1)
            values = [*usual, register.largest, any_value]
            index = rng.integers(register.shape).tolist() if register.shape else []
            yield from writes_of(register, values[rng.integers(len(values))], *index)
        if rng.random() < 0.2:
            yield from writes_of(registers["frozen"], 0)
        command = int(rng.choice(list(Command), p=[0.2, 0.2, 0.28, 0.28, 0.04]))
        key = keys[rng.integers(1 + rng.integers(len(keys)))]
        yield from writes_of(registers["entry_key"], key)
        if command == Command.READ_SLOT:
            yield from writes_of(registers["entry_slot"], int(rng.integers(parameters.ways)))
        yield from writes_of(registers["command"], command)


def tricky_keys(parameters: SppParameters, rng: np.random.Generator) -> Column:
    """Four times more keys than entries: first a crowd for one set, then near twins, then any."""
    bits, table = parameters.key_bits, empty_table(parameters)
    any_keys = rng.random((4 * parameters.entries + 8, bits)) < 0.5
    twins = any_keys[0] ^ np.eye(bits, dtype=bool)[rng.permutation(bits)[: parameters.entries]]
    keys = pack_fields(
        np.concatenate([np.zeros((1, bits), bool), any_keys[:1], twins, any_keys[1:]]), 1
    )
    # The hash is linear, so XOR with its own hash moves a key into set 0, beside key 0.
    for key in keys[: 2 * parameters.ways]:
        key[0] ^= set_of(table, key.astype(np.int64))
    return keys


def _reward_values(rng: np.random.Generator, kind: Integers, scale: Integers) -> Integers:
    """Any value, any size, the extremes, or nearly steady."""
    largest, count = 2**REWARD_BITS - 1, len(kind)
    uniform = rng.integers(0, largest + 1, count)
    return np.choose(
        kind,
        [
            uniform,
            uniform >> rng.integers(0, REWARD_BITS, count),
            rng.choice([0, 1, largest], count),
            (largest - uniform // 16) >> scale,
        ],
    )


class Script:
    """Inputs written out cycle by cycle. It starts with a reset, every link up and no stalls."""

    def __init__(self, parameters: SppParameters) -> None:
        self._parameters = parameters
        self._rows: list[dict[str, int]] = []
        self.reset()

    def cycle(self, **inputs: int) -> None:
        """One cycle with these inputs."""
        self._rows.append(inputs)

    def reset(self) -> None:
        """Reset, and wait until rewards are accepted."""
        self.cycle(rst=1)
        self.wait(self._parameters.schedule.clearing)

    def wait(self, cycles: int) -> None:
        self._rows += [{}] * cycles

    def settle(self, rewards: int = 1) -> None:
        """Wait until so many rewards in flight, and every lookup, have had their effect."""
        timing = self._parameters.timing
        self.wait(timing["reward_to_route"] + rewards * timing["same_key_interval"])

    def reward(self, key: int, port: int, value: int) -> None:
        self.cycle(reward_valid=1, reward_key=key, reward_port=port, reward_value=value)

    def lookup(self, key: int, **inputs: int) -> None:
        self.cycle(lookup_valid=1, lookup_key=key, **inputs)

    def stimulus(self) -> Trace:
        ports, formats = self._parameters.ports, self._parameters.formats
        resting = {"link_up": 2**ports - 1, "route_ready": 1, "lookup_in_port": ports}
        widths = {"link_up": ports} | {
            f"{stream}_{name}": field.width
            for stream, layout in {"lookup": formats.lookup, "reward": formats.reward}.items()
            for name, field in layout
        }
        return {
            name: to_column(
                (row.get(name, resting.get(name, 0)) for row in self._rows), widths.get(name, 1)
            )
            for name in resting.keys() | set().union(*self._rows)
        }
