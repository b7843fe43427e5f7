"""What the study of a hybrid switch adds to a queueing study's result."""

from dataclasses import dataclass

from ...queue.result import QueueResult


@dataclass(frozen=True)
class HybridResult(QueueResult):
    """`buffer`, `max_queue` and the queue's distribution are of one shared memory.

    `mean_queue` is still for each input. There are too many flows to list.
    """

    banyan_ports: int
    memory_ports: int
    """The inputs that share a memory."""
    mean_memory: float
    buffer_per_port: dict[str, float | None]

    @property
    def title(self) -> str:
        stages = f"{self.memory_ports}-input memories, {self.banyan_ports}-port Banyans"
        return f"{self.ports}-port hybrid ({stages}), {self.traffic} traffic"
