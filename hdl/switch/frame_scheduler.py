"""Frame mode: connections that last for many frames, with the next ones decided ahead."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from ..arithmetic import one_hot
from ..pipeline import latch, named, register
from ..wta.arbiter_parameters import Level
from ..wta.links import blocked_outputs, links_in_use
from .scheduler import Scheduler

EPOCH_BITS = 3
"""An epoch is 2^3 decisions."""
TENURE_BITS = 3
"""A connection is no longer kept once it has lasted through 2^3 epochs."""
AGE_BITS = 6
"""A queue is owed a turn once it has waited through 2^6 epochs."""

Matrix = Sequence[Value]
"""For each input, a bit for each queue."""


class FrameScheduler(Scheduler):
    """A grant is a reservation. Whatever holds its input or a link of its route stops at the end
    of its frame, and then it starts. Meanwhile the data keeps moving.

    A port can change partners only if another does, so a connection is offered to the arbiter well
    before it ends: as soon as its queue is short. Once an epoch, so is one that has lasted long or
    whose ports are claimed: by high priority, by an input that has sat out an epoch, or by a queue
    that is owed a turn. While a queue is owed one, only such queues get its ports.
    """

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, asking = self.parameters, self._ask_regularly(m)
        inputs, queues = range(parameters.ports), parameters.queues
        reserved = [Signal(queues, name=f"reserved_{i}") for i in inputs]
        current = [Signal(queues, name=f"current_{i}") for i in inputs]
        running = [Mux(control.busy, current[i], 0) for i, control in enumerate(self.inputs)]
        usable = self._usable(m)

        decisions = Signal(EPOCH_BITS + AGE_BITS)
        decided, offering = self.arbiter.request.ready, Signal()
        with m.If(decided):
            m.d.sync += [decisions.eq(decisions + 1), offering.eq(decisions[:EPOCH_BITS].all())]
        new_epoch = register(m, decided & offering, "new_epoch", reset=True)
        tenure_ends = decided & decisions[: EPOCH_BITS + TENURE_BITS].all()
        new_tenure = register(m, tenure_ends, "new_tenure", reset=True)
        new_age = register(m, decided & decisions.all(), "new_age", reset=True)

        owed = self._owed(m, usable, running, new_age)
        others = [named(m, usable[i] & ~running[i], f"others_{i}") for i in inputs]
        idle = [~each.busy & ~reserved[i].any() for i, each in enumerate(self.inputs)]
        released = self._released(m, current, idle, others, owed, offering, new_epoch, new_tenure)
        pinned = [reserved[i] | Mux(released[i], 0, running[i]) for i in inputs]
        taken, promised = self._touched(m, pinned, "taken"), self._touched(m, owed, "promised")
        in_use = self._crossing(m, running, "in_use")
        wanted_back = self._crossing(m, reserved, "wanted_back")

        for i, control in enumerate(self.inputs):
            asked = latch(m, others[i] & ~taken[i] & (owed[i] | ~promised[i]), asking, f"asked_{i}")
            granted, queue = self._ask(m, i, asked, owed[i], asking)
            m.d.comb += [
                control.start.eq(control.ready & (reserved[i] & usable[i] & ~in_use[i]).any()),
                control.queue.eq(latch(m, queue, granted, f"queue_{i}")),
            ]
            stop = reserved[i].any() | (current[i] & wanted_back[i]).any()
            # Just after a start, this would still see the connection's own reservation.
            m.d.comb += control.stop.eq(register(m, stop, f"stop_{i}") & self._settled(m, control))
            with m.If(~control.busy):
                m.d.sync += current[i].eq(reserved[i])
            started = register(m, control.start, f"started_{i}", reset=True)
            with m.If(granted):
                m.d.sync += reserved[i].eq(one_hot(queue, queues))
            with m.Else():
                m.d.sync += reserved[i].eq(Mux(started, 0, reserved[i] & usable[i]))
        return m

    def _settled(self, m: Module, control: Any) -> Value:
        busy = control.busy
        for _ in range(3):
            busy = control.busy & register(m, busy, "was_busy")
        return busy

    def _usable(self, m: Module) -> Matrix:
        """Queues that could send now. An output left in mid-frame waits for that frame's rest."""
        classes, ports = self.parameters.classes, range(self.parameters.ports)
        locked = Cat(
            Cat(control.suspended.word_select(port, classes) for control in self.inputs).any()
            for port in ports
        )
        locked = self._by_queue(register(m, locked, "locked", reset=True))
        flowing = self._by_queue(~self.stalled)
        return [
            register(
                m, each.waiting & flowing & (each.suspended | ~locked), f"usable_{i}", reset=True
            )
            for i, each in enumerate(self.inputs)
        ]

    def _owed(self, m: Module, usable: Matrix, running: Matrix, new_age: Value) -> Matrix:
        queues = self.parameters.queues
        passed_over = [Signal(queues, name=f"passed_over_{i}") for i in range(len(usable))]
        debts = [Signal(queues, name=f"debts_{i}") for i in range(len(usable))]
        owed = [named(m, debt & usable[i], f"owed_{i}") for i, debt in enumerate(debts)]
        # Old debts are paid before new ones are made.
        ageing = new_age & ~register(m, Cat(owed).any(), "owing")
        for i, control in enumerate(self.inputs):
            m.d.sync += [
                passed_over[i].eq(Mux(ageing, control.waiting, passed_over[i]) & ~running[i]),
                debts[i].eq((debts[i] | Mux(ageing, passed_over[i], 0)) & ~running[i]),
            ]
        return owed

    def _released(
        self,
        m: Module,
        current: Matrix,
        idle: list[Value],
        others: Matrix,
        owed: Matrix,
        offering: Value,
        new_epoch: Value,
        new_tenure: Value,
    ) -> list[Value]:
        classes = self.parameters.classes
        high = Cat(queue % classes for queue in range(self.parameters.queues))
        claims = []
        for i in range(len(current)):
            sat_out = Signal(name=f"sat_out_{i}")
            m.d.sync += sat_out.eq(idle[i] & (sat_out | new_epoch))
            claim = others[i] & (owed[i] | high | sat_out.replicate(len(high)))
            claims.append(register(m, claim, f"claim_{i}"))
        claimed = self._touched(m, claims, "claimed")
        released = []
        for i, control in enumerate(self.inputs):
            short = register(m, (current[i] & ~(control.long | high)).any(), f"short_{i}")
            outranked = register(m, (current[i] & claimed[i]).any(), f"outranked_{i}")
            lasted = Signal(2, name=f"lasted_{i}")
            m.d.sync += lasted.eq(Mux(control.busy, Mux(new_tenure, Cat(1, lasted), lasted), 0))
            offered = short | offering & (outranked | lasted[1])
            released.append(register(m, offered & control.busy, f"released_{i}"))
        return released

    def _ask(
        self, m: Module, source: int, asked: Value, owed: Value, asking: Value
    ) -> tuple[Value, Value]:
        """Put an input's request. Returns whether it is granted now, and which queue."""
        request, grant = self.arbiter.request.payload, self.arbiter.grant
        long = latch(m, self.inputs[source].long, asking, f"long_{source}")
        port, priority = grant.payload.port[source], Cat()
        if self.parameters.classes == 1:
            # Long queues first: a connection that lasts spares a change.
            levels = Cat(Cat(asked[d], asked[d] & long[d]) for d in range(len(asked)))
        else:
            low, high = asked[::2], asked[1::2]
            levels = Cat(
                Mux(high[d], Level.URGENT.value, Mux(low[d], 1 + long[2 * d], 0))
                for d in range(len(low))
            )
            priority = (high & ~(low & owed[::2])).bit_select(port, 1)
        m.d.comb += request.level[source].eq(levels)
        return grant.valid & grant.payload.send[source], Cat(priority, port)

    def _crossing(self, m: Module, chosen: Matrix, name: str) -> Matrix:
        """A cycle later, the queues whose route shares a contended link with one of these."""
        fabric = self.parameters.arbiter.switch
        chosen = [named(m, row, f"{name}_by_{i}") for i, row in enumerate(chosen)]
        links = links_in_use(m, fabric, chosen, name, reset=True)
        return [self._by_queue(blocked_outputs(fabric, i, links)) for i in range(len(chosen))]

    def _touched(self, m: Module, chosen: Matrix, name: str) -> Matrix:
        """As `_crossing`, and also the queues that are at the same input as one of these."""
        return [
            crossing | register(m, row.any(), f"{name}_input", reset=True).replicate(len(row))
            for row, crossing in zip(chosen, self._crossing(m, chosen, name), strict=True)
        ]

    def _by_queue(self, by_port: Value) -> Value:
        return Cat(by_port[port].replicate(self.parameters.classes) for port in range(len(by_port)))
