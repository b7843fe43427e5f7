"""Table 4.2 of Brown (1991): the shared memory that the hybrid switch needs."""

from dataclasses import replace

from ..queue.tails import LOSSES
from .buffers import BERNOULLI, LOADS
from .comparison import Cell, Claim, Comparison, Settings
from .queueing import fitted_anyway, measure, sizes

MEMORY_PORTS = 32
_SLOTS = 100_000

# By traffic and the Banyans' ports: for each load, the cells for each loss.
TABLE = {
    ("bernoulli", 8): ((51, 64, 78), (140, 170, 190), (370, 430, 480)),
    ("bernoulli", 32): ((74, 93, 110), (290, 340, 380), (830, 900, 960)),
    ("batch", 8): ((1300, 1800, 2300), (2900, 3700, 4500), (12000, 16000, 19000)),
    ("batch", 32): ((1300, 1700, 2200), (5000, 6300, 7600), (12000, 14000, 17000)),
}

_COLUMNS = (
    *("traffic", "ports", "banyan", "load", "loss"),
    *("thesis", "ours", "ours/thesis", "ours a port", "unsettled"),
)
_NOTE = (
    "Cells in each 32-input shared memory. Ours are fitted by Appendix 4.A to a simulation of the\n"
    "whole switch, with the arbiter of `gen hybrid`. The thesis derives its own from a lone\n"
    "Banyan, whose Bernoulli traffic is smoother, and so calls those figures a lower bound."
)


def shared_memory(settings: Settings) -> Comparison:
    wanted = sizes(settings, (8 * MEMORY_PORTS, 32 * MEMORY_PORTS))
    if settings.slots is None:
        settings = replace(settings, slots=_SLOTS)
    rows: list[tuple[Cell, ...]] = []
    heaviest: list[tuple[int | None, int]] = []
    for (traffic, banyan), printed in TABLE.items():
        ports = banyan * MEMORY_PORTS
        for load, figures in zip(LOADS, printed, strict=True) if ports in wanted else ():
            case = {"ports": ports, "banyan_ports": banyan, "load": load, "traffic": traffic}
            run = measure(settings, fabric="hybrid", **case)
            fitted = fitted_anyway(run).values()
            for loss, thesis, size in zip(LOSSES, figures, fitted, strict=True):
                shares = (size and round(size / each, 2) for each in (thesis, MEMORY_PORTS))
                rows.append(
                    (traffic, ports, banyan, load, loss, thesis, size, *shares, not run.stable)
                )
            if (traffic, load) == ("bernoulli", LOADS[-1]):
                alone = BERNOULLI["banyan", "analog", banyan][-1]
                heaviest += zip(fitted, alone, strict=True)
    claim = Claim(
        "A port needs less memory than in Table 4.1a's Banyan, at load 0.9",
        all(size is not None and size < MEMORY_PORTS * alone for size, alone in heaviest),
        ", ".join(
            f"{size and round(size / MEMORY_PORTS)} against {alone}" for size, alone in heaviest
        ),
    )
    return Comparison(_COLUMNS, tuple(rows), (claim,), _NOTE)
