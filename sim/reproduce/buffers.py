"""Table 4.1 of Brown (1991): the buffer that keeps the loss below a given level."""

from ..queue.result import QueueResult
from ..queue.tails import LOSSES
from .comparison import Cell, Comparison, Settings
from .queueing import fitted_anyway, measure, sizes

LOADS = (0.5, 0.75, 0.9)

# By fabric, the thesis's controller and ports: for each load, the cells for each loss.
Table = dict[tuple[str, str, int], tuple[tuple[int, int, int], ...]]
BERNOULLI: Table = {
    ("banyan", "analog", 8): ((5, 8, 12), (11, 20, 29), (30, 57, 84)),
    ("banyan", "analog", 32): ((7, 12, 17), (18, 28, 37), (41, 56, 70)),
    ("crossbar", "analog", 8): ((4, 7, 10), (8, 14, 19), (21, 32, 44)),
    ("crossbar", "analog", 32): ((4, 7, 9), (9, 17, 22), (32, 53, 74)),
    ("crossbar", "matching", 8): ((4, 6, 9), (7, 12, 17), (16, 26, 37)),
    ("crossbar", "matching", 32): ((3, 6, 8), (6, 11, 15), (15, 26, 36)),
}
BATCH: Table = {
    ("banyan", "analog", 8): ((210, 490, 770), (280, 470, 670), (1200, 1500, 1700)),
    ("banyan", "analog", 32): ((160, 300, 440), (560, 1100, 1700), (870, 1200, 1600)),
    ("crossbar", "matching", 8): ((140, 280, 440), (230, 390, 540), (740, 1700, 2600)),
    ("crossbar", "matching", 32): ((130, 270, 400), (260, 510, 750), (680, 1300, 1900)),
}

_COLUMNS = (
    *("fabric", "controller", "ports", "load", "loss"),
    *("thesis", "model", "model/thesis", "arbiter", "unsettled"),
)
_NOTE = (
    "Cells an input, by Appendix 4.A. `model` is our model of the thesis's controller, and\n"
    "`arbiter` is what `gen arbiter` exports. `unsettled` names a run whose queues were still\n"
    "growing, so that its figure may be low."
)


def bernoulli(settings: Settings) -> Comparison:
    return _compare(settings, BERNOULLI, "bernoulli")


def batch(settings: Settings) -> Comparison:
    return _compare(settings, BATCH, "batch")


def _compare(settings: Settings, table: Table, traffic: str) -> Comparison:
    wanted = sizes(settings, (8, 32))
    rows: list[tuple[Cell, ...]] = []
    arbiters: dict[tuple[str, int, float], QueueResult] = {}
    for (fabric, controller, ports), printed in table.items():
        for load, figures in zip(LOADS, printed, strict=True) if ports in wanted else ():
            case = {"fabric": fabric, "ports": ports, "load": load, "traffic": traffic}
            if (fabric, ports, load) not in arbiters:
                arbiters[fabric, ports, load] = measure(settings, **case)
            runs = {
                "model": measure(settings, policy=controller, **case),
                "arbiter": arbiters[fabric, ports, load],
            }
            unsettled = " ".join(name for name, run in runs.items() if not run.stable)
            model, arbiter = map(fitted_anyway, runs.values())
            for loss, thesis in zip(LOSSES, figures, strict=True):
                ratio = round(size / thesis, 2) if (size := model[loss]) else None
                cells = (thesis, size, ratio, arbiter[loss], unsettled)
                rows.append((fabric, controller, ports, load, loss, *cells))
    return Comparison(_COLUMNS, tuple(rows), note=_NOTE)
