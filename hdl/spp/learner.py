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
    """

    valid: Signal
    lesson: data.View
    threshold: Signal
    weights: data.View
    q: data.View
    ranking: data.View

    def __init__(self, parameters: SppParameters) -> None:
        self.parameters = parameters
        formats = parameters.formats
        super().__init__(
            {
                "valid": In(1),
                "lesson": In(formats.lesson),
                "threshold": Out(formats.threshold_bits),
                "weights": Out(formats.weight_beat),
                "q": Out(formats.q_beat),
                "ranking": Out(formats.ranking),
            }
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
        return m
