"""The path finder core."""

from collections.abc import Sequence
from typing import Any, ClassVar

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2

from ..arithmetic import bits_of, fit, look_up
from ..pipeline import delay_flag, latch, named, register
from ..ram import SmallRam
from ..wta.choosing import choose
from .answers import Kind, Status
from .controller import COMMON_NOTES, Controller
from .desk import Desk
from .pathfinder_parameters import PathfinderParameters
from .words import assign_bits, decoded, pick, pick_first, written_words


class Pathfinder(Controller):
    """Finds a free route through a multistage switch whenever there is one, and sets it up.

    A forward search marks every crossbar that the inlet can reach, a stage a cycle. A backward one
    then picks the lowest marked crossbar with an acceptable outlet, and at each crossbar its lowest
    input that leads back. Calls in progress never move.

    Requests are served one at a time. The timing table counts from acceptance to the answer; an
    illegal request is refused in 3 cycles.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = COMMON_NOTES | {
        "connect_outlets": "Bit i is high if outlet i would do.",
        "answer_route": "A new call's crossbar in each stage, the first lowest. Otherwise 0.",
        "settings": "By stage, for each link or outlet, the input of its crossbar that feeds it.",
    }

    parameters: PathfinderParameters

    def __init__(self, parameters: PathfinderParameters) -> None:
        super().__init__(parameters)

    def _control(self, m: Module) -> Desk:
        parameters, switch = self.parameters, self.parameters.switch
        desk = Desk(m, [self.connect, self.disconnect], self.answer, parameters.ports)
        busy = [Signal(len(gap), name=f"links_busy_{i}") for i, gap in enumerate(switch.links)]

        # The request and the links hold still until the answer, so both searches run freely.
        wanted = latch(m, self.connect.payload.outlets, desk.idle, "wanted")
        has_outlet, outlets = self._free_outlets(m, named(m, wanted & ~desk.outlets_busy, "free"))
        reached, ways_back = self._search_forward(m, desk.inlet, busy)
        last = choose(m, named(m, reached & has_outlet, "candidates"), "last")
        found = register(m, last.found, "found")
        route = [register(m, fit(last.number, parameters.crossbar_bits), "last_crossbar")]
        lines = [pick(outlets, route[0])]
        inputs: list[Value] = []
        for place, ways in reversed(list(enumerate(ways_back))):
            way: Any = Signal(self._way_layout(place), name=f"way_back_{place}")
            m.d.comb += way.eq(pick(ways, route[0]))
            route.insert(0, register(m, way.crossbar, f"crossbar_{place}"))
            inputs.insert(0, register(m, way.input, f"input_{place + 1}"))
            lines.insert(0, way.link)
        inputs.insert(0, self._first_input(m, desk.inlet))

        legal = desk.judge(
            no_outlet=register(m, wanted == 0, "no_outlet"), outlet_busy=has_outlet == 0
        )
        searched = delay_flag(m, legal[Kind.CONNECT], parameters.stages - 1, "searched")
        with m.If(searched & ~found):
            m.d.comb += desk.finish.eq(1)
            m.d.sync += desk.status.eq(Status.BLOCKED)
        routed = delay_flag(m, searched & found, parameters.stages - 1, "routed")

        lines = self._remember(m, desk, lines, routed)
        changing = named(m, routed | legal[Kind.DISCONNECT], "changing")
        desk.conclude(changing, lines[-1])
        for flags, link in zip(busy, lines, strict=False):
            changed = named(m, decoded(link, len(flags), changing), f"{flags.name}_changed")
            m.d.sync += flags.eq(assign_bits(flags, changed, desk.kind[Kind.CONNECT]))
        self._set_crossbars(m, lines, inputs, routed)
        with m.If(~self.answer.valid):
            m.d.sync += self.answer.payload.route.eq(Mux(routed, Cat(route), 0))
        return desk

    def _free_outlets(self, m: Module, free: Value) -> tuple[Value, list[Value]]:
        """For each crossbar of the last stage: whether it has a free outlet, and the lowest."""
        parameters = self.parameters
        crossbars = [
            [(free[outlet], Const(outlet, parameters.port_bits)) for outlet in outlets]
            for outlets in parameters.switch.last_outlets
        ]
        return _winners(m, crossbars, "has_outlet", "outlet_of")

    def _search_forward(
        self, m: Module, inlet: Value, busy: Sequence[Value]
    ) -> tuple[Value, list[list[Value]]]:
        """The last stage's marks, and for every crossbar after the first stage its way back."""
        switch = self.parameters.switch
        first = named(m, look_up(switch.inlets, inlet), "first_crossbar")
        reached = named(m, decoded(first, switch.sizes[0]), "reached_0")
        ways_back = []
        for gap, links in enumerate(switch.links):
            usable = Cat(reached[start] for start, _ in links) & ~busy[gap]
            usable, way = named(m, usable, f"usable_{gap}"), self._way_layout(gap)
            link_at, input_at = way["link"].offset, way["input"].offset
            crossbars = [
                [
                    (
                        usable[link],
                        Const(links[link][0] | link << link_at | i << input_at, way.size),
                    )
                    for i, link in enumerate(entering)
                ]
                for entering in switch.entering[gap + 1]
            ]
            reached, ways = _winners(m, crossbars, f"reached_{gap + 1}", f"way_{gap + 1}")
            ways_back.append(ways)
        return reached, ways_back

    def _way_layout(self, gap: int) -> StructLayout:
        """A way back over this gap: to which crossbar, by which link, and from which input."""
        parameters = self.parameters
        return StructLayout(
            {
                "crossbar": parameters.crossbar_bits,
                "link": ceil_log2(len(parameters.switch.links[gap])),
                "input": parameters.layout[gap + 1].bits,
            }
        )

    def _first_input(self, m: Module, inlet: Value) -> Value:
        switch = self.parameters.switch
        places = [switch.entering[0][at].index(port) for port, at in enumerate(switch.inlets)]
        return register(m, fit(look_up(places, inlet), self.parameters.layout[0].bits), "input_0")

    def _remember(self, m: Module, desk: Desk, found: list[Value], routed: Value) -> list[Value]:
        """The links and the outlet of the call in hand: those found, or those that it has."""
        lines = [
            Signal(len(each), name=f"line_{i}", reset_less=True) for i, each in enumerate(found)
        ]
        routes = SmallRam(m, len(Cat(lines)), 1 << len(desk.inlet), "routes")
        routes.write(desk.inlet, Cat(lines), routed)
        connecting = desk.kind[Kind.CONNECT]
        m.d.sync += Cat(lines).eq(Mux(connecting, Cat(found), routes.read(desk.inlet)))
        return list(lines)

    def _set_crossbars(
        self, m: Module, lines: Sequence[Value], inputs: Sequence[Value], routed: Value
    ) -> None:
        words = []
        for place, stage in enumerate(self.parameters.layout):
            if stage.bits:
                chosen = named(m, decoded(lines[place], stage.settings, routed), f"set_{place}")
                words.append(written_words(m, bits_of(chosen), inputs[place], f"setting_{place}"))
        m.d.comb += self.settings.eq(Cat(words))


def _winners(
    m: Module, crossbars: Sequence[Sequence[tuple[Value, Value]]], found_name: str, name: str
) -> tuple[Value, list[Value]]:
    """Of (flag, word) pairs by crossbar, a cycle later: which has a flag up, and its first word."""
    found, winners = [], []
    for crossbar, pairs in enumerate(crossbars):
        flags, words = zip(*pairs, strict=True)
        found.append(Cat(flags).any())
        winners.append(register(m, pick_first(words, flags), f"{name}_{crossbar}"))
    return register(m, Cat(found), found_name), winners
