"""The random values from which the router's benches make up their traffic."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ...hdl.router import RouterParameters

_Item = TypeVar("_Item")


class Dice:
    """Draws values of the sizes that this router takes."""

    def __init__(self, router: RouterParameters, rng: np.random.Generator) -> None:
        self.router, self.rng = router, rng

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[int(self.rng.integers(len(items)))]

    def bits(self, width: int) -> int:
        return int.from_bytes(self.rng.bytes(width // 8 + 1)) % (1 << width)

    def payload(self, beats: int) -> tuple[int, ...]:
        """Return so many beats, as `Wires.send` takes them, with null bytes anywhere."""
        return tuple(self.bits(self.router.data_bits * 9 // 8) for _ in range(beats))

    def addresses(self, count: int) -> list[int]:
        """Return so many different addresses, or all of them if there are fewer."""
        usable = (1 << self.router.address_bits) - 1
        return (1 + self.rng.choice(usable, min(usable, count), replace=False)).tolist()
