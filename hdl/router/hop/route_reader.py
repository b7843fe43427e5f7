"""Serves the register commands that read a destination's route."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...pipeline import delay_flag, register
from ...registers import RegisterFile
from ..parameters import RouterParameters
from .registers import Command


class RouteReader(wiring.Component):
    """Watches the sweep's visits in `seen`, and copies the wanted one into the `route_` registers.

    A command ends as soon as its destination goes by, or else when the second pass ends. It needs
    no port on any table, and so disturbs nothing.
    """

    seen: Any

    def __init__(self, parameters: RouterParameters, file: RegisterFile) -> None:
        self._file = file
        super().__init__({"seen": In(parameters.formats.seen)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        file, seen = self._file, self.seen
        wanted = Mux(
            file["command"] == Command.READ_SLOT,
            seen.slot == file["route_slot"],
            seen.address == file["route_address"],
        )
        passes_left = Signal(2)
        searching = passes_left[0]
        matches = delay_flag(m, seen.known & wanted & searching, 1, "matches")
        found, seen = matches & searching, register(m, seen, "matched")
        gives_up = delay_flag(m, self.seen.ends, 1, "pass_ended")
        with m.If(file.pulse["command"]):
            m.d.sync += passes_left.eq(0b11)
        with m.Elif(found):
            m.d.sync += passes_left.eq(0)
        with m.Elif(gives_up):
            m.d.sync += passes_left.eq(passes_left[1:])
        m.d.sync += file.done.eq(found | gives_up & (passes_left == 0b01))

        for name in ("address", "slot"):
            fill = file.fill[f"route_{name}"]
            m.d.comb += [fill.valid.eq(found), fill.value.eq(seen[name])]
        shown = {
            "found": 1,
            "distance": seen.route.distance,
            "surcharge": seen.split.surcharge,
            "sequence": seen.route.sequence,
            "base": seen.route.base_port,
            "feasible": seen.forwarding.feasible,
            "allowed": seen.forwarding.allowed,
            "used": seen.split.used,
        }
        with m.If(searching):
            m.d.sync += [file[f"route_{name}"].eq(Mux(found, v, 0)) for name, v in shown.items()]
        return m
