"""Checks every output of a winner-take-all core, on every cycle, against the golden model."""

from collections import deque

import numpy as np

from ...fpga.trace import Trace, to_integers
from ...hdl.wta.wta_parameters import WtaParameters
from .wta import WtaModel


def check_trace(parameters: WtaParameters, trace: Trace, *, compiled: bool = False) -> int:
    """Raise AssertionError at the first output that differs. Returns the answers checked."""
    columns = [to_integers(column) for column in trace.values()]
    model, free_from, checked = None, 0, 0
    answers: deque[tuple[int, int]] = deque()
    """Those not yet taken: the cycle from which each is due, and its mask."""
    for cycle, values in enumerate(zip(*columns, strict=True)):
        now = dict(zip(trace, values, strict=True))
        if model is not None:
            offered = bool(answers) and answers[0][0] <= cycle
            expected = {
                "request_ready": int(cycle >= free_from and len(answers) < parameters.room),
                "winners_valid": int(offered),
                **({"winners_mask": answers[0][1]} if offered else {}),
            }
            for name, value in expected.items():
                if now[name] != value:
                    raise AssertionError(
                        f"In cycle {cycle}, {name} is {now[name]:#x}; the model has {value:#x}."
                    )
            if offered and now["winners_ready"]:
                answers.popleft()
                checked += 1
            if now["request_valid"] and now["request_ready"]:
                winners, rounds = model.decide(
                    _unpack(now["request_mask"], parameters.ports, 1),
                    _unpack(
                        now.get("request_priority", 0), parameters.ports, parameters.priority_bits
                    ),
                )
                answers.append((cycle + parameters.latency(rounds), sum(1 << i for i in winners)))
                free_from = cycle + parameters.interval(rounds)
        if now["rst"]:
            model, free_from = WtaModel(parameters, compiled=compiled), 0
            answers.clear()
    return checked


def _unpack(word: int, count: int, bits: int) -> np.ndarray:
    return np.array([word >> bits * i & (1 << bits) - 1 for i in range(count)])
