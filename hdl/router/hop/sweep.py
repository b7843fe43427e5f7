"""The sweep, which visits one destination a clock and makes every decision about it."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...pipeline import delay, delay_flag, named, register, stage
from ...ram import Ram
from ..parameters import RouterParameters
from .announcer import Announcer
from .packet import UNREACHABLE
from .pricing import Pricing
from .reporter import Reporter
from .route_choice import RouteChoice, is_open
from .rules import FORGET_PERIODS
from .scanner import VISIT, Scanner, for_a_pass


class Sweep(wiring.Component):
    """Holds the tables of destinations, and runs each slot through a pipeline that never stalls.

    A visit changes nothing unless something has changed since the last one, so the sweep needs no
    queue of work that could overflow. It reads a slot, chooses the route, prices the links, and
    writes the slot back the schedule's `visit` cycles later. The `reporter` and the `announcer` at
    its end have ports of their own, toward the balancer and the links.

    `write` brings the neighbours' entries, and `used` is the number of slots to visit. The links
    are described by `up`, `distances` and `prices`. `period` pulses once in each hello period.

    `forwarding` writes the forwarding table. `seen` shows each visit's results, for the registers.
    `evictable` pulses for a destination, with the address in `seen`, that has been forgotten.
    """

    write: Any
    used: Signal
    up: Signal
    distances: Any
    prices: Any
    period: Signal
    forwarding: Any
    seen: Any
    evictable: Signal

    def __init__(self, parameters: RouterParameters) -> None:
        self.parameters, formats = parameters, parameters.formats
        super().__init__(
            {
                "write": In(formats.entry_write),
                "used": In(range(parameters.destinations + 1)),
                "up": In(parameters.ports),
                "distances": In(formats.distances),
                "prices": In(formats.prices),
                "period": In(1),
                "forwarding": Out(formats.forwarding_write),
                "seen": Out(formats.seen),
                "evictable": Out(1),
            }
        )
        self.reporter, self.announcer = Reporter(parameters), Announcer(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, schedule = self.parameters.formats, self.parameters.schedule
        m.submodules.scanner = scanner = Scanner(self.parameters)
        m.submodules.choice = choice = RouteChoice(self.parameters)
        m.submodules.pricing = pricing = Pricing(self.parameters)
        m.submodules.reporter = reporter = self.reporter
        m.submodules.announcer = announcer = self.announcer

        # Read the slot.
        slots = 1 << formats.slot_bits
        rows = Ram(m, formats.row.size, slots, "rows")
        splits = Ram(m, formats.split.size, slots, "splits")
        heard, tenant = self._read_entries(m, scanner.slot)
        row = formats.row(register(m, rows.read(scanner.slot), "row"))
        split = formats.split(register(m, splits.read(scanner.slot), "split"))
        visit = VISIT(delay_flag(m, scanner.visit.as_value(), schedule.read - 1, "read_visit"))
        stores_learned = delay_flag(m, reporter.learned.valid, 1, "stores_learned")
        rewritten = self.write.links.any() | self.write.changes_tenant
        m.d.comb += [
            # A new slot is not visited until its first entry has been written.
            scanner.used.eq(delay_flag(m, self.used, 1, "used")),
            scanner.stall.eq(rewritten & (self.write.slot == scanner.slot) | stores_learned),
        ]

        # Choose the route.
        m.d.comb += [
            choice.old.eq(row.route),
            choice.heard.eq(heard),
            choice.distances.eq(self.distances),
            choice.up.eq(self.up),
            choice.used.eq(split.used),
            choice.ages.eq(for_a_pass(m, self.period, visit, "ages")),
        ]

        # Price the links.
        surcharges = delay(m, Cat(each.surcharge for each in heard), schedule.choose, "surcharges")
        m.d.comb += [
            pricing.distance.eq(choice.new.distance),
            pricing.totals.eq(choice.totals),
            pricing.surcharges.eq(surcharges),
            pricing.prices.eq(self.prices),
            pricing.allowed.eq(choice.allowed),
        ]

        def since_read(value: Any, name: str) -> Any:
            return delay(m, delay(m, value, schedule.choose, name), schedule.price, f"{name}_late")

        def since_choice(value: Any, name: str) -> Any:
            return delay(m, value, schedule.price, name)

        visit = VISIT(delay_flag(m, visit.as_value(), schedule.choose + schedule.price, "visit"))
        slot = since_read(delay(m, scanner.slot, schedule.read, "read_slot"), "slot")
        split, tenant = since_read(split, "split"), since_read(tenant, "tenant")
        route, allowed = since_choice(choice.new, "route"), since_choice(choice.allowed, "allowed")
        reaching = since_choice(choice.reaching, "reaching")
        forgotten = since_choice(choice.new.age == FORGET_PERIODS, "forgotten")

        # Report to the balancer, and tell the neighbours.
        m.d.comb += [
            reporter.visit.eq(visit),
            reporter.slot.eq(slot),
            reporter.allowed.eq(allowed.any()),
            reporter.costs.eq(pricing.costs),
            reporter.checksum.eq(pricing.checksum),
            reporter.shortest.eq(pricing.shortest),
            reporter.split.eq(split),
            reporter.old.eq(since_read(row.reporting, "reporting")),
            announcer.visit.ends.eq(visit.ends),
            announcer.visit.valid.eq(visit.valid & ~forgotten),
            announcer.address.eq(tenant.address),
            announcer.route.eq(route),
            announcer.split.eq(split),
            announcer.changed.eq(since_choice(choice.changed, "changed")),
            announcer.old.eq(since_read(row.pending, "pending")),
            announcer.up.eq(self.up),
        ]

        # Write the slot back. A forgotten destination's slot is made blank.
        word: Any = Signal(formats.forwarding)
        m.d.comb += [
            word.open.eq(is_open(route, reaching)),
            word.balanced.eq(split.balanced),
            word.base_port.eq(route.base_port),
            word.allowed.eq(allowed),
            word.feasible.eq(since_choice(choice.feasible, "feasible")),
        ]
        blanks = visit.blanks | visit.valid & forgotten
        flags = Cat(visit.valid | visit.blanks, blanks, blanks & (visit.blanks | split.balanced))
        stores, blanks, blanks_split = delay_flag(m, flags, 1, "storing")
        now = stage(m, "decided", slot=slot, route=route, word=word)
        slot = register(m, now.slot, "stored_slot")
        route = register(m, Mux(blanks, self._blank_route(), now.route), "stored_route")
        stored = delay_flag(m, stores, 1, "stored")
        marks = Mux(delay_flag(m, blanks, 1, "blanked"), 0, Cat(reporter.new, announcer.new))
        rows.write(slot, Cat(route, marks), stored)
        self._store_split(m, splits, blanks_split, now.slot)
        m.d.comb += [
            self.forwarding.enable.eq(stored),
            self.forwarding.slot.eq(slot),
            self.forwarding.word.eq(register(m, Mux(blanks, 0, now.word), "stored_word")),
        ]

        seen = self.seen
        m.d.sync += [
            self.evictable.eq(visit.valid & forgotten & tenant.listed & ~reaching),
            seen.known.eq(visit.valid & ~forgotten),
            seen.ends.eq(visit.ends),
        ]
        m.d.comb += [
            seen.address.eq(register(m, tenant.address, "seen_address")),
            seen.split.eq(register(m, split, "seen_split")),
            seen.slot.eq(now.slot),
            seen.route.eq(now.route),
            seen.forwarding.eq(now.word),
        ]
        return m

    def _read_entries(self, m: Module, slot: Value) -> tuple[Any, Any]:
        """Build the tables that `write` fills, and return a slot's entries and its tenant."""
        formats, links, write = self.parameters.formats, self.parameters.ports, self.write
        slots, layout = 1 << formats.slot_bits, data.ArrayLayout(formats.heard, links)
        columns = Ram(m, layout.size, slots, "columns", lanes=links)
        entries = named(m, layout(write.heard.as_value().replicate(links)), "entries")
        m.d.comb += [entries[link].spoken.eq(write.spoken[link]) for link in range(links)]
        columns.write(write.slot, entries, write.links)
        tenants = Ram(m, formats.tenant.size, slots, "tenants")
        tenants.write(write.slot, write.tenant, write.changes_tenant)
        heard, tenant = register(m, columns.read(slot), "heard"), tenants.read(slot)
        return layout(heard), formats.tenant(register(m, tenant, "tenant"))

    def _blank_route(self) -> Value:
        blank = {"distance": UNREACHABLE, "least_distance": UNREACHABLE, "age": FORGET_PERIODS}
        return self.parameters.formats.route.const(blank).as_value()

    def _store_split(self, m: Module, splits: Ram, blanks: Value, blanked: Value) -> None:
        """Write a blank split, or else one that the balancer has learned, a cycle later."""
        learned = self.reporter.learned
        m.d.comb += learned.ready.eq(~blanks)
        splits.write(
            register(m, Mux(blanks, blanked, self.reporter.learned_slot), "split_slot"),
            register(m, Mux(blanks, 0, learned.payload), "stored_split"),
            delay_flag(m, blanks | learned.valid, 1, "stores_split"),
        )
