"""Mean-field annealing: sweeps over the neurons, one at a time, while the gain rises."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.data import ArrayLayout
from amaranth.lib.wiring import In, Out

from ..arithmetic import look_up, select_one
from ..pipeline import delay, latch, named, register
from ..ram import SmallRam
from .fields import accumulate_fields
from .formats import ONE, VISIT_CYCLES
from .neuron import noise_sample, respond
from .parameters import ArrayParameters
from .turns import Turns, take_turns


class Settler(wiring.Component):
    """Settles the neurons from all off. `start` comes with the last bias, and `on` with `done`.

    A sweep skips the neurons that, as it begins, are off and have a negative field. Settling ends
    after a sweep that no later one would differ from, or after the last.

    Most visits change nothing, so one enters the neuron circuit in every cycle. When one does
    change an output, those behind it are dropped, and made again once the fields are up to date.
    """

    start: Signal
    bias_valid: Signal
    bias: Signal
    held: Signal
    target: Signal
    row: Any
    visited: Signal
    visited_index: Signal
    done: Signal
    on: Signal

    def __init__(self, parameters: ArrayParameters) -> None:
        self.parameters = parameters
        size = parameters.neurons
        super().__init__(
            {
                **dict.fromkeys(["start", "bias_valid"], In(1)),
                "bias": In(parameters.field_shape),
                **dict.fromkeys(["held", "target"], In(size)),
                "row": In(ArrayLayout(parameters.felt_shape, size)),
                **dict.fromkeys(["visited", "on"], Out(size)),
                "visited_index": Out(parameters.command_layout["neuron"].shape),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, depth = self.parameters, self.parameters.visit_cycles
        listing, picking, selecting, comparing = Signal(), Signal(), Signal(), Signal()
        rewind, adding, goes_on = Signal(), Signal(), Signal()
        digits, falls = Signal(parameters.change_bits), Signal(reset_less=True)
        fields = accumulate_fields(
            m,
            parameters,
            bias=self.bias,
            bias_valid=self.bias_valid,
            row=list(self.row),
            adding=adding,
            digit=digits[0],
            falls=falls,
        )
        turns = take_turns(
            m,
            self._awake(fields),
            listing=listing & goes_on,
            pause=adding,
            rewind=rewind,
            distance=depth,
        )
        # The row has to arrive as the new level is compared.
        m.d.comb += [
            self.visited.eq(delay(m, turns.visited, depth - VISIT_CYCLES, "visited")),
            self.visited_index.eq(delay(m, turns.number, depth - VISIT_CYCLES, "visited_index")),
        ]

        sweep = Signal(range(parameters.most_sweeps + 1), reset_less=True)
        level, undecided = respond(
            m,
            parameters,
            field=register(m, select_one(turns.visited, fields), "visited_field"),
            index=turns.number,
            held=register(m, (turns.visited & self.held).any(), "visited_held"),
            target=register(m, (turns.visited & self.target).any(), "visited_target"),
            gain=latch(m, look_up(parameters.gains, sweep), listing, "gain"),
            finishing=latch(m, sweep >= parameters.anneal_steps, listing, "finishing"),
        )
        steady = self._steady_level(m, turns, level, comparing, sweep)
        changes = named(m, level != steady, "changes")
        compared = delay(m, self.visited, VISIT_CYCLES - 1, "compared")
        restless = Signal(reset_less=True)
        m.d.sync += digits.eq(digits[1:])
        with m.If(comparing):
            m.d.sync += [
                digits.eq(Mux(level < steady, steady - level, level - steady)),
                falls.eq(level < steady),
                self.on.eq(self.on & ~compared | Mux(level.any(), compared, 0)),
                restless.eq(restless | changes | undecided),
            ]
        with m.If(listing):
            m.d.sync += [sweep.eq(sweep + 1), restless.eq(0)]
        with m.If(self.start):
            m.d.sync += [sweep.eq(0), restless.eq(1), self.on.eq(0)]

        # With noise nearly every visit changes something, and the next sample needs the time.
        interrupts = comparing if parameters.output_noise else comparing & changes
        under_way = selecting
        for step in range(1, depth - 1):
            under_way = register(m, under_way & ~rewind, f"under_way_{step}", reset=True)
        more = delay(m, turns.more, depth - 1, "more")
        more_after = latch(m, more, comparing, "more_after")
        added = adding & ~digits[1:].any()
        swept = picking & ~turns.more | comparing & ~interrupts & ~more | added & ~more_after
        in_time = register(m, (sweep != parameters.most_sweeps) | self.start, "in_time")
        m.d.comb += [goes_on.eq(restless & in_time), self.done.eq(listing & ~goes_on)]
        m.d.sync += [
            listing.eq(self.start | swept),
            picking.eq(listing & goes_on),
            selecting.eq(Mux(adding, added & more_after, turns.more)),
            comparing.eq(under_way & ~rewind & ~interrupts),
            rewind.eq(interrupts),
            adding.eq(interrupts | adding & ~added),
        ]
        return m

    def _awake(self, fields: list[Signal]) -> Value:
        if self.parameters.output_noise:
            # Noise reaches the others even from a neuron that is off.
            return Const(-1, len(fields))
        awake = self.on | Cat(~field[-1] for field in fields)
        return awake & ~self.held | self.target & self.held

    def _steady_level(
        self, m: Module, turns: Turns, level: Value, comparing: Value, sweep: Value
    ) -> Value:
        """The level at which the compared neuron's output, with this visit's noise, would stay."""
        parameters, most = self.parameters, self.parameters.output_noise
        shape = Shape.cast(range(-most, ONE + most + 1))
        outputs = SmallRam(m, shape.width, max(2, parameters.neurons), "outputs")
        noise = noise_sample(m, parameters, comparing)
        compared = delay(m, self.visited_index, VISIT_CYCLES - 2, "compared_index")
        outputs.write(compared, level + noise, comparing)
        # The RAM is never cleared, so it is believed only where this settling has written it.
        known = sweep != 1 if most else register(m, (turns.visited & self.on).any(), "visited_on")
        before = Signal(shape, reset_less=True)
        m.d.sync += before.eq(Mux(known, outputs.read(turns.number), 0))
        waited = delay(m, before, parameters.visit_cycles - VISIT_CYCLES, "before")
        return register(m, waited - noise if most else waited, "steady")
