"""The queueing study of the hybrid switch."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...kernels import runner
from ...queue.links import Sharing
from ...queue.parameters import QueueParameters
from ...queue.result import summarize
from ...queue.rtl import RtlArbiter
from ...queue.run import Simulation
from ...study.progress import Progress
from ...study.statistics import Floats
from .arbiters import flip_one, new_models, rtl_one, share_pins
from .model import hybrid_loop, new_hybrid
from .result import HybridResult


class _Hybrid(Simulation):
    def _assemble(self, compiled: bool) -> None:
        parameters = self._parameters
        assert parameters.arbiter is not None
        banyans = parameters.ports // parameters.banyan_ports
        arbiters: Any
        if parameters.engine == "rtl":
            self._hardware = [RtlArbiter(parameters.arbiter) for _ in range(banyans)]
            loop, arbiters = hybrid_loop(rtl_one), share_pins(self._hardware)
        else:
            loop, arbiters = hybrid_loop(flip_one), new_models(parameters.arbiter, banyans)
        self._queues, self._state = new_hybrid(
            parameters.ports, parameters.banyan_ports, parameters.buffer, arbiters
        )
        self._run_slots = runner(loop, compiled)


def study_hybrid(
    parameters: QueueParameters, slots: int, progress: Progress, *, compiled: bool = True
) -> HybridResult:
    run, size = _Hybrid(parameters, slots, progress, compiled).run(), parameters.banyan_ports
    result = summarize(parameters, replace(run, rates=_busiest_banyan(parameters, run.rates)))
    sharers = parameters.ports // size
    return HybridResult(
        **vars(result),
        banyan_ports=size,
        memory_ports=sharers,
        mean_memory=result.mean_queue * sharers,
        buffer_per_port={loss: cells and cells / sharers for loss, cells in result.buffer.items()},
    )


def _busiest_banyan(parameters: QueueParameters, rates: Floats) -> Floats:
    """The rates, by memory and output, at the Banyan that has the busiest link."""
    size, sharing = parameters.banyan_ports, Sharing(parameters.switch)
    by_memory = rates.reshape(size, -1, len(rates)).sum(axis=1)
    by_banyan = np.moveaxis(by_memory.reshape(size, size, -1), -1, 0)
    return max(by_banyan, key=lambda each: sharing.loads(each).max())
