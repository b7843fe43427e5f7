"""The weight table's keys in block RAM, hashed into sets of four ways."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from ...arithmetic import equal, one_hot, select_one
from ...pipeline import delay, delay_flag, named, register, stage
from ...ram import Ram
from .hashing import set_of
from .sides import Directory, RouteTable


class HashedDirectory(Directory):
    """Keeps, for each set, its keys and the order in which they were last rewarded."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sets, ways = self.parameters.sets, self.parameters.ways
        way_bits = exact_log2(ways)
        usage = data.StructLayout({"used": ways, "order": data.ArrayLayout(way_bits, ways)})
        clear_set = _sweep(m, sets, self.clearing)
        usage_ram = _SetRam(m, usage, sets, "usage")
        key_rams = [_SetRam(m, len(self.key), sets, f"keys_{way}") for way in range(ways)]

        key = delay(m, self.key, 2, "key")
        same = Cat(
            equal(m, key, ram.read(self.set), f"same_{way}") for way, ram in enumerate(key_rams)
        )
        before = register(m, usage_ram.read(self.set), "usage")
        match = stage(m, "match", found=same & before.used, usage=before)

        hit = match.found.any()
        found_way = select_one(match.found, [Const(way, way_bits) for way in range(ways)])
        claim = stage(
            m,
            "claim",
            way=Mux(hit, found_way, match.usage.order[ways - 1]),
            fresh=~hit,
            usage=match.usage,
            set=delay(m, self.set, 4, "set"),
            key=delay(m, key, 2, "late_key"),
        )
        claiming = delay_flag(m, self.start, 5, "start")
        m.d.comb += [
            self.slot.eq(Cat(claim.way, claim.set)),
            self.fresh.eq(claim.fresh),
            self.evicted.eq(claiming & claim.fresh & claim.usage.used.all()),
        ]

        chosen = named(m, one_hot(claim.way, ways), "chosen")
        for way, ram in enumerate(key_rams):
            ram.write(claim.set, claim.key, claiming & chosen[way])
        after = Cat(claim.usage.used | chosen, _to_front(list(claim.usage.order), claim.way))
        if self.parameters.registers:
            to_back = _to_front(list(claim.usage.order)[::-1], claim.way)
            order = [to_back.word_select(place, way_bits) for place in reversed(range(ways))]
            after = Mux(self.removing, Cat(claim.usage.used & ~chosen, order), after)
            self._inspect(m, match.found, claim, [ram.word for ram in key_rams])
        empty = usage.const({"order": list(range(ways))}).as_value()
        usage_ram.write(
            Mux(self.clearing, clear_set, claim.set),
            Mux(self.clearing, empty, after),
            self.clearing | claiming,
        )
        return m

    def _inspect(self, m: Module, found: Value, claim: Any, keys: list[Value]) -> None:
        order = list(claim.usage.order)
        wanted_way = self.wanted_slot[: len(claim.way)]
        in_slot = one_hot(wanted_way, len(keys)) & claim.usage.used
        way = register(m, Mux(self.by_slot, in_slot, found), "wanted_way")
        by_age = Cat(way.bit_select(each, 1) for each in order)
        self._show(m, by_age, [Cat(each, claim.set) for each in order])
        m.d.comb += self.present_key.eq(register(m, select_one(way, keys), "wanted_key"))


class HashedRouteTable(RouteTable):
    """Reads the key's set and compares the key with its four entries."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        sets, ways = self.parameters.sets, self.parameters.ways
        formats, way_bits = self.parameters.formats, exact_log2(ways)
        entry = data.StructLayout({"key": len(self.key), "ranking": formats.ranking, "used": 1})
        rams = [_SetRam(m, entry, sets, f"entries_{way}") for way in range(ways)]

        clearing = Signal()
        clear_set = _sweep(m, sets, clearing)
        commit_way, commit_set = self.commit_slot[:way_bits], self.commit_slot[way_bits:]
        writing = named(m, Cat(self.commit & (commit_way == way) for way in range(ways)), "writing")
        empties = clearing | self.removing if self.parameters.registers else clearing
        new_entry = Cat(self.commit_key, self.commit_ranking, ~empties)
        for way, ram in enumerate(rams):
            ram.write(Mux(clearing, clear_set, commit_set), new_entry, clearing | writing[way])

        address = register(m, set_of(self.key, formats.set_bits), "set")
        entries = [ram.read(address) for ram in rams]
        key = delay(m, self.key, 3, "key")
        same = Cat(equal(m, key, entry.key, f"same_{way}") for way, entry in enumerate(entries))
        # Until the sweep ends the RAM holds entries from before the reset, and the table is empty.
        swept = delay_flag(m, ~clearing, 3, "swept")
        used = register(m, Mux(swept, Cat(entry.used for entry in entries), 0), "used")

        # An entry written while its set was read gave no answer, so the commit answers for it.
        same_set = address == register(m, commit_set, "commit_set")
        written = Mux(same_set, register(m, writing, "was_writing"), 0)
        written = delay(m, written, 3, "written")
        same_key = delay(m, equal(m, self.key, self.commit_key, "same_key"), 3, "same_key")
        if self.parameters.registers:
            same_key &= ~delay(m, self.removing, 4, "removing")
        new_ranking = delay(m, self.commit_ranking, 4, "new_ranking")
        found = register(m, same & used & ~written | Mux(same_key, written, 0), "found")
        rankings = [
            register(
                m,
                Mux(written[way], new_ranking, register(m, entry.ranking, f"stored_{way}")),
                f"ranking_{way}",
            )
            for way, entry in enumerate(entries)
        ]
        self._answer(m, found, rankings)
        return m


class _SetRam:
    """A word for each set, with a register on the way in and another on the way out."""

    def __init__(self, m: Module, shape: Any, sets: int, name: str) -> None:
        self._m, self._shape, self._name = m, shape, name
        self._ram = Ram(m, Shape.cast(shape).width, sets, name)

    def read(self, address: Value) -> Any:
        self.word = Signal(self._shape, name=f"{self._name}_read", reset_less=True)
        self._m.d.sync += self.word.eq(self._ram.read(address))
        return self.word

    def write(self, address: Value, word: Value, enable: Value) -> None:
        late = stage(self._m, f"{self._name}_write", address=address, word=word, enable=enable)
        self._ram.write(late.address, late.word, late.enable)


def _sweep(m: Module, sets: int, clearing: Signal) -> Value:
    """Count through the sets once after reset, with `clearing` high."""
    swept = Signal(range(sets + 1))
    m.d.comb += clearing.eq(~swept[-1])
    with m.If(clearing):
        m.d.sync += swept.eq(swept + 1)
    return swept[:-1]


def _to_front(order: list[Value], way: Value) -> Value:
    """`order` with `way` moved to the front."""
    return Cat(
        way,
        *(
            Mux(Cat(ahead == way for ahead in order[:place]).any(), order[place], order[place - 1])
            for place in range(1, len(order))
        ),
    )
