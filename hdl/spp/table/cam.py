"""The weight table's keys in a CAM of registers."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value

from ...arithmetic import bits_of, equal, select_one
from ...pipeline import delay, delay_flag, latch, named, register
from ...ram import SmallRam
from ..parameters import SppParameters
from .sides import Directory, RouteTable


class CamDirectory(Directory):
    """Keeps the keys in a list, the most recently rewarded first.

    A reward pushes its key in at the front, and the keys ahead of its old place move back by one.
    On a miss they all do, and the last falls off. That is exact LRU for the price of a clock
    enable, and the only one-cycle loop in it is a single LUT.
    """

    def __init__(self, parameters: SppParameters) -> None:
        super().__init__(parameters)
        self.keys = [
            Signal.like(self.key, name=f"key_{place}", reset_less=True)
            for place in range(parameters.entries)
        ]
        self.used = Signal(parameters.entries)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        entries = self.parameters.entries
        # Bit i: the reward now moving the list has no key ahead of place i. The top bit is a miss.
        move = Signal(entries + 1)
        last_move = register(m, move, "last_move", reset=True)

        # The list moves up to three times between a key's compare and its own move.
        same = Cat(equal(m, self.key, key, f"same_{place}") for place, key in enumerate(self.keys))
        found = named(m, same & register(m, self.used, "was_used"), "found")
        found = named(m, _follow(found, last_move), "found_after_one")
        found = named(m, _follow(found, move), "found_after_two")
        # Looking ahead by fours begins a cycle early, since `move` has far to go.
        fours = register(m, Cat(found[i : i + 4].any() for i in range(0, entries, 4)), "fours")
        found = register(m, found, "found_at")
        start = delay_flag(m, self.start, 2, "start")
        ahead = (
            Cat(fours[: place // 4], found[place & ~3 : place]) for place in range(entries + 1)
        )
        not_ahead = named(m, Cat(start & ~bits.any() for bits in ahead), "not_ahead")
        next_move = not_ahead | Cat(0, not_ahead[:-1]) & move
        m.d.sync += move.eq(next_move)

        front_key = delay(m, self.key, 3, "key")
        front_used: Value | int = 1
        if self.parameters.registers:
            turn_next = self._turns(m)
            m.d.sync += move.eq(next_move | turn_next.replicate(entries))
            turning = register(m, turn_next, "turning", reset=True)
            front_key = Mux(turning, self.keys[-1], front_key)
            front_used = Mux(turning, self.used[-1], ~self.removing)
        _push(m, self.keys, front_key, move)
        _push(m, bits_of(self.used), front_used, move)

        # Slot numbers ride in a second list, a cycle behind.
        slots = [Signal.like(self.slot, name=f"slot_{i}", init=i) for i in range(entries)]
        leaving = register(m, move[:-1] & ~Cat(move[1:-1], 0), "leaving")
        _push(m, slots, select_one(leaving, slots), last_move)
        m.d.comb += [
            self.slot.eq(slots[0]),
            self.fresh.eq(register(m, last_move[-1], "missed")),
            self.evicted.eq(delay_flag(m, move[-1] & self.used[-1], 2, "evicting")),
        ]
        if self.parameters.registers:
            in_slot = Cat(slot == self.wanted_slot for slot in slots) & self.used
            self._show(m, Mux(self.by_slot, in_slot, found), list(slots))
            # A copy of the keys in LUT RAM is far smaller than a multiplexer over the list.
            copies = SmallRam(m, len(self.key), entries, "copies")
            copies.write(slots[0], register(m, self.keys[0], "newest"), Const(1))
            m.d.comb += self.present_key.eq(copies.read(self.present_slot))
        return m

    def _turns(self, m: Module) -> Value:
        """A removed key goes to the front, unused. The list turns until that is at the back."""
        entries = self.parameters.entries
        left = Signal(range(entries))
        removed = delay_flag(m, self.start & self.removing, 1, "removed")
        m.d.sync += left.eq(Mux(removed, entries - 1, left - left.any()))
        return register(m, left.any(), "turn_next", reset=True)


def _follow(places: Value, move: Value) -> Value:
    """Where the marked places of the list are after `move`."""
    moved = move[: len(places)]
    return Cat(0, places[:-1]) & moved | places & ~moved


def _push(m: Module, items: list[Any], front: Any, move: Value) -> None:
    for place, ahead in enumerate([front, *items[:-1]]):
        with m.If(move[place]):
            m.d.sync += items[place].eq(ahead)


class CamRouteTable(RouteTable):
    """Compares a key with every entry at once."""

    def __init__(self, parameters: SppParameters) -> None:
        super().__init__(parameters)
        self.keys = [
            Signal.like(self.key, name=f"key_{slot}", reset_less=True)
            for slot in range(parameters.entries)
        ]
        self.used = Signal(parameters.entries)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        slots = range(self.parameters.entries)
        chosen = Cat(self.commit & (self.commit_slot == slot) for slot in slots)
        write_key = delay_flag(m, chosen, 1, "write_key")
        new_key = register(m, self.commit_key, "new_key")
        used = self.used | write_key
        if self.parameters.registers:
            used = Mux(self.removing, self.used & ~write_key, used)
        m.d.sync += self.used.eq(used)
        for slot, key in enumerate(self.keys):
            with m.If(write_key[slot]):
                m.d.sync += key.eq(new_key)

        # A lookup reads the rankings two cycles after the keys, so they are written as much later.
        write_ranking = delay(m, write_key, 2, "write_ranking")
        rankings = [
            latch(m, self.commit_ranking.as_value(), write_ranking[slot], f"ranking_{slot}")
            for slot in slots
        ]

        same = Cat(equal(m, self.key, key, f"same_{slot}") for slot, key in enumerate(self.keys))
        found = register(m, same & register(m, self.used, "was_used"), "found")
        self._answer(m, found, rankings)
        return m
