"""Reads the numbers inside the RTL's learning pipeline, which the core's ports do not show."""

from collections.abc import Sequence

from amaranth.sim import Simulator, SimulatorContext

from ...hdl.spp import SppParameters
from ...hdl.spp.learner import Learner
from .model import Entry


def learn_in_rtl(parameters: SppParameters, rewards: Sequence[tuple[int, int]]) -> list[Entry]:
    """A new entry's state after each (port, value) of `rewards`, given at the highest rate."""
    learner, schedule = Learner(parameters), parameters.schedule
    interval = schedule.same_key_interval
    cycles = []

    async def bench(context: SimulatorContext) -> None:
        for cycle in range(len(rewards) * interval + schedule.learner + parameters.folds):
            number, phase = divmod(cycle, interval)
            context.set(learner.valid, phase == 0 and number < len(rewards))
            if number < len(rewards):
                port, value = rewards[number]
                context.set(learner.lesson, {"fresh": number == 0, "port": port, "value": value})
            outputs = (learner.threshold, learner.weights, learner.q, learner.ranking)
            cycles.append([context.get(output) for output in outputs])
            await context.tick("sync")

    simulator = Simulator(learner)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    threshold, weights, q, ranking = zip(*cycles, strict=True)

    def by_port(beats: Sequence, first: int) -> list:
        lanes = [lane for beat in beats[first : first + parameters.folds] for lane in beat]
        return lanes[: parameters.ports]

    def entry(start: int) -> Entry:
        moved = start + schedule.weights_start + schedule.weights
        pairs, ranked = by_port(weights, moved), ranking[start + schedule.learner]
        return Entry(
            threshold[start + schedule.threshold + 1],
            tuple(pair.plus for pair in pairs),
            tuple(pair.minus for pair in pairs),
            tuple(by_port(q, moved + schedule.neurons)),
            ranked.best,
            ranked.second,
        )

    return [entry(number * interval) for number in range(len(rewards))]
