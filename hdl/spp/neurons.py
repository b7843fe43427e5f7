"""The neuron array: each port's steady-state probability q, from its two weights."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..arithmetic import Term, add_all, divide, fit
from ..pipeline import delay, delay_flag, latch, register, stage
from .formats import FRACTION_BITS
from .parameters import SppParameters


class NeuronArray(wiring.Component):
    """Equation 17, q = (w⁺·S + 0.75n) / (2n + w⁻·S), in `iterations` rounds from S = n/2.

    Each round has neurons of its own, so the rate does not fall with their number. A beat of
    `q` follows its `weights` by `schedule.neurons` cycles. Lanes past the last port give 0.
    """

    marks: data.View
    weights: data.View
    q_marks: data.View
    q: data.View

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "marks": In(formats.beat_marks),
                "weights": In(formats.weight_beat),
                "q_marks": Out(formats.beat_marks),
                "q": Out(formats.q_beat),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        schedule, lanes = self.parameters.schedule, range(self.parameters.lanes)
        weights, elapsed = self.weights, schedule.first_round
        marks = delay_flag(m, self.marks, elapsed, "marks_0")
        q = [self._first_neuron(m, weights[lane], f"neuron_0_{lane}") for lane in lanes]
        for round_ in range(1, self.parameters.iterations):
            total = self._total(m, self._real_only(q, marks), marks, f"total_{round_}")
            weights = delay(m, weights, elapsed + schedule.total, f"weights_{round_}")
            elapsed = schedule.later_round
            marks = delay_flag(m, marks, schedule.total + elapsed, f"marks_{round_}")
            q = [self._neuron(m, weights[lane], total, f"neuron_{round_}_{lane}") for lane in lanes]
        m.d.comb += self.q_marks.eq(marks)
        m.d.comb += [self.q[lane].eq(value) for lane, value in enumerate(self._real_only(q, marks))]
        return m

    def _first_neuron(self, m: Module, pair: data.View, name: str) -> Value:
        """With S = n/2, the equation is (w⁺ + 1.5) / (w⁻ + 4)."""
        formats, ports = self.parameters.formats, self.parameters.ports
        one = 1 << formats.q_fraction
        plus, minus = self._shortened(pair)
        inhibition = fit(minus + 4 * one, ((ports + 4) * one).bit_length())
        return self._ratio(m, plus + 3 * one // 2, inhibition, formats.first_q_bits, name)

    def _neuron(self, m: Module, pair: data.View, total: Value, name: str) -> Value:
        formats, ports = self.parameters.formats, self.parameters.ports
        fraction = formats.q_fraction
        plus, minus = self._shortened(pair)
        scaled = stage(m, name, plus=(plus * total)[fraction:], minus=(minus * total)[fraction:])
        inhibition = scaled.minus + (2 * ports << fraction)
        return self._ratio(
            m,
            scaled.plus + (3 * ports << fraction - 2),
            fit(inhibition, ((ports + 2) * ports << fraction).bit_length()),
            formats.later_q_bits,
            name,
        )

    def _shortened(self, pair: data.View) -> tuple[Value, Value]:
        dropped = FRACTION_BITS - self.parameters.formats.q_fraction
        return pair.plus[dropped:], pair.minus[dropped:]

    def _ratio(
        self, m: Module, excitation: Value, inhibition: Value, bits: int, name: str
    ) -> Value:
        rates = stage(m, name, excitation=excitation, inhibition=inhibition)
        dividend = rates.excitation.shift_left(self.parameters.formats.q_fraction)
        return divide(m, dividend, rates.inhibition, bits, name)

    def _real_only(self, q: list[Value], marks: data.View) -> list[Value]:
        """The last beat can have more lanes than there are ports left."""
        parameters = self.parameters
        real = parameters.ports - (parameters.folds - 1) * parameters.lanes
        return q[:real] + [Mux(marks.last, 0, spare) for spare in q[real:]]

    def _total(self, m: Module, q: list[Value], marks: data.View, name: str) -> Value:
        """S, the sum of min(q, 1) over a reward's beats, held until the next reward's is ready."""
        fraction, ports = self.parameters.formats.q_fraction, self.parameters.ports
        clamped = [
            register(m, Mux(value[fraction:].any(), 1 << fraction, value[:fraction]), f"{name}_{i}")
            for i, value in enumerate(q)
        ]
        beat_sum = add_all(m, [Term(value) for value in clamped], name)
        summing = self.parameters.schedule.total - self.parameters.folds - 1
        marks = delay_flag(m, marks, summing, f"{name}_marks")
        running = Signal(range((ports << fraction) + 1), name=f"{name}_running", reset_less=True)
        m.d.sync += running.eq(Mux(marks.first, 0, running) + beat_sum)
        return latch(m, running, delay_flag(m, marks.last, 1, f"{name}_done"), name)
