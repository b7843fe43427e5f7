"""Random requests, stalls and resets for the arbiter."""

import numpy as np

from ...fpga.trace import Trace, pack_fields
from ...hdl.wta.arbiter_parameters import ArbiterParameters, Level
from ..columns import narrow_column


def random_requests(
    parameters: ArbiterParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    """Spells of sparse, dense, lopsided, urgent and unchanging requests, with pauses and stalls."""
    ports = parameters.ports
    # A stream's rows are used up one a decision, and the rest one a cycle.
    spell = np.arange(cycles) // 12

    def varying(*values: float) -> np.ndarray:
        return rng.choice(values, spell[-1] + 1)[spell]

    rows = min(cycles, 2 * cycles // parameters.decision_cycles + 24)
    density = varying(0.3 / ports, 2 / ports, 0.4, 0.9)[:rows, None, None]
    popular = np.arange(ports) < varying(1, 2, ports, ports, ports)[:rows, None, None]
    held = (rng.random((rows, ports, ports), np.float32) < density) & popular
    level = held * rng.choice([1, 1, 1, 2, 2, 2, 2, 3], held.shape).astype(np.uint8)
    urgent = rng.random(held.shape, np.float32) < varying(0, 0, 0.4)[:rows, None, None]
    level[held & urgent] = Level.URGENT
    most = 2**parameters.backlog_bits - 1
    extra = rng.integers(0, 1 + varying(0, 4, 2 * most)[:rows, None], (rows, ports))
    backlog = np.minimum(level.sum(axis=2) + extra * held.any(axis=2), most)
    row = np.where(varying(0, 0, 1), spell * 12, np.arange(cycles)) % rows

    reset = np.arange(cycles) == 0
    reset[rng.integers(0, cycles, resets)] = True
    stalls = rng.choice([1, 1, 0.5, 0.03], cycles // 100 + 1)[np.arange(cycles) // 100]
    return {
        "rst": narrow_column(reset),
        "request_valid": narrow_column(rng.random(cycles) < varying(1, 1, 0.6)),
        "request_level": pack_fields(level.reshape(rows, -1), 2)[row],
        "request_backlog": pack_fields(backlog, parameters.backlog_bits)[row],
        "grant_ready": narrow_column(rng.random(cycles) < stalls),
    }
