"""The reinforcement-learning component: the paper's state machine, with a stage for each state."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..pipeline import delay, delay_flag
from .neurons import NeuronArray
from .parameters import SppParameters
from .ranking import Ranker
from .step import LearningStep
from .threshold import Threshold
from .weights import WeightUpdate


class Learner(wiring.Component):
    """Applies a lesson to its entry, and gives the new `ranking` `schedule.learner` cycles later.

    Lessons are spaced as `RewardQueue` spaces them. `threshold`, `weights` and `q` show the results
    on the way, at the times that their components state.

    With registers, a lesson changes nothing while `inert` is high, and a fresh entry then starts
    from `given_threshold` and `given_weights`.
    """

    valid: Signal
    lesson: data.View
    threshold: Signal
    weights: data.View
    q: data.View
    ranking: data.View
    inert: Signal
    given_threshold: Signal
    given_weights: Signal

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        given = {
            "inert": In(1),
            "given_threshold": In(formats.threshold_bits),
            "given_weights": In(parameters.ports * formats.weight_pair.size),
        }
        super().__init__(
            {
                "valid": In(1),
                "lesson": In(formats.lesson),
                "threshold": Out(formats.threshold_bits),
                "weights": Out(formats.weight_beat),
                "q": Out(formats.q_beat),
                "ranking": Out(formats.ranking),
            }
            | (given if parameters.registers else {})
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, schedule = self.parameters, self.parameters.schedule
        m.submodules.threshold = threshold = Threshold(parameters)
        m.submodules.step = step = LearningStep(parameters)
        m.submodules.update = update = WeightUpdate(parameters)
        m.submodules.neurons = neurons = NeuronArray(parameters)
        m.submodules.ranker = ranker = Ranker(parameters)
        start = schedule.weights_start
        punished = delay(m, threshold.surplus[-1], start - schedule.threshold, "punished")
        m.d.comb += [
            threshold.valid.eq(self.valid),
            threshold.lesson.eq(self.lesson),
            step.surplus.eq(threshold.surplus),
            step.deficit.eq(threshold.deficit),
            step.scale.eq(threshold.scale),
            step.scale_bytes.eq(threshold.scale_bytes),
            update.valid.eq(delay_flag(m, self.valid, start, "valid")),
            update.lesson.eq(delay(m, self.lesson, start, "lesson")),
            update.punished.eq(punished),
            update.step.eq(step.step),
            neurons.marks.eq(update.marks),
            neurons.weights.eq(update.weights),
            ranker.marks.eq(neurons.q_marks),
            ranker.q.eq(neurons.q),
            self.threshold.eq(threshold.updated),
            self.weights.eq(update.weights),
            self.q.eq(neurons.q),
            self.ranking.eq(ranker.ranking),
        ]
        if parameters.registers:
            m.d.comb += [
                threshold.inert.eq(self.inert),
                threshold.given.eq(self.given_threshold),
                update.inert.eq(self.inert),
                update.given.eq(self.given_weights),
            ]
        return m
