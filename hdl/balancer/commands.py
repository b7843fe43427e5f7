"""The commands by which software reads and loads a destination's split."""

from typing import Any

from amaranth.hdl import Array, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import look_up
from ..pipeline import register, stage
from ..ram import Ram
from ..registers import RegisterFile
from .formats import even_buckets
from .parameters import BalancerParameters
from .registers import Command
from .sequencer import RoundSequencer
from .sweep import BucketSweep


class SplitCommands(wiring.Component):
    """Runs each command of `file` as a round of its own, in which the sweep reads or loads.

    A command is `pending` from the cycle after it is written until the learner is `free`, and is
    answered as its round finishes. `destination` and `usable` are what software wrote, and
    `loading` is high throughout the round of a load. It watches the learner's `write`, so that
    `filled` can say, from the third cycle of any round, whether its buckets have ever been set.
    """

    free: Signal
    write: data.View
    pending: Signal
    destination: Signal
    usable: Signal
    loading: Signal
    filled: Signal

    def __init__(
        self,
        parameters: BalancerParameters,
        file: RegisterFile,
        sequencer: RoundSequencer,
        sweep: BucketSweep,
    ) -> None:
        self.parameters, self._file = parameters, file
        self._sequencer, self._sweep = sequencer, sweep
        super().__init__(
            {
                "free": In(1),
                "write": In(parameters.formats.table_write),
                "pending": Out(1),
                "destination": Out(parameters.formats.destination_bits),
                "usable": Out(parameters.ports),
                "loading": Out(1),
                "filled": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        file, sweep, finish = self._file, self._sweep, self._sequencer.finish
        reading = Signal()
        with m.If(self.pending & self.free):
            m.d.sync += [
                self.pending.eq(0),
                reading.eq(file["command"] == Command.READ),
                self.loading.eq(file["command"] == Command.LOAD),
            ]
        with m.If(file.pulse["command"]):
            m.d.sync += self.pending.eq(1)
        with m.If(finish):
            m.d.sync += [reading.eq(0), self.loading.eq(0)]

        group = self._stored_group(m)
        m.d.comb += [
            file.done.eq(finish & (reading | self.loading)),
            self.destination.eq(file["split_destination"]),
            self.usable.eq(file["split_usable"]),
            self.filled.eq(group.filled),
            sweep.given.eq(Value.cast(Array(file["split_bucket"])[sweep.read.bucket])),
            file.fill["split_usable"].valid.eq(reading & finish),
            file.fill["split_usable"].value.eq(Mux(group.reported, group.usable, -1)),
        ]
        even = look_up(even_buckets(self.parameters.ports), sweep.read.bucket)
        found = stage(
            m, "found", bucket=sweep.read.bucket, port=Mux(group.filled, sweep.read.port, even)
        )
        filling = register(m, reading & sweep.read.enable, "filling", reset=True)
        for bucket, fill in enumerate(file.fill["split_bucket"]):
            m.d.comb += [
                fill.valid.eq(filling & (found.bucket == bucket)),
                fill.value.eq(found.port),
            ]
        return m

    def _stored_group(self, m: Module) -> Any:
        """Keep a copy of every destination's group, and return that of the present round."""
        write, plan = self.write, self._sweep.plan
        layout = data.StructLayout({"reported": 1, "filled": 1, "usable": self.parameters.ports})
        ram = Ram(m, layout.size, self.parameters.destinations, "groups")
        old = layout(register(m, ram.read(plan.destination), "old_group"))
        new: Any = Signal(layout)
        m.d.comb += [
            new.reported.eq(write.group.reported),
            new.filled.eq(~write.clearing & (old.filled | plan.writing)),
            new.usable.eq(write.group.usable),
        ]
        ram.write(write.destination, new, write.group_enable)
        return old
