"""Random requests for an arbiter, and a check of every output on every cycle."""

import numpy as np

from ...fpga.trace import Trace, pack_fields, unpack_fields
from ...hdl.wta.arbiter_parameters import ArbiterParameters, Level
from ..columns import narrow_column
from ..kernels import Integers
from ..streams import reset_spans
from .arbiter import ArbiterModel, Grant


def random_requests(
    parameters: ArbiterParameters, rng: np.random.Generator, cycles: int, *, resets: int = 0
) -> Trace:
    """Spells of sparse, dense, lopsided and unchanging requests, with pauses and stalls."""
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


def check_trace(parameters: ArbiterParameters, trace: Trace, *, compiled: bool = False) -> int:
    """Raise AssertionError at the first output that differs. Returns the decisions checked."""
    return sum(_check_span(parameters, trace, span, compiled) for span in reset_spans(trace))


def _check_span(parameters: ArbiterParameters, trace: Trace, cycles: range, compiled: bool) -> int:
    model, ports = ArbiterModel(parameters, compiled=compiled), parameters.ports
    worked = decisions = 0
    expected: Grant | None = None

    def fields(name: str, cycle: int, bits: int, count: int = ports) -> Integers:
        return unpack_fields(trace[name][cycle : cycle + 1], bits, count)[0]

    def expect(name: str, cycle: int, seen: object, wanted: object) -> None:
        assert seen == wanted, f"In cycle {cycle}, {name} is {seen}; the model has {wanted}."

    for cycle in cycles:
        worked += bool(worked or trace["request_valid"][cycle, 0])
        ready = worked >= parameters.decision_cycles and expected is None
        expect("request_ready", cycle, trace["request_ready"][cycle, 0], int(ready))
        expect("grant_valid", cycle, trace["grant_valid"][cycle, 0], int(expected is not None))
        if expected is not None and trace["grant_ready"][cycle, 0]:
            sends = fields("grant_send", cycle, 1)
            port = np.where(sends, fields("grant_port", cycle, parameters.port_bits), -1)
            expect("the grant", cycle, port.tolist(), expected.port.tolist())
            expect(
                "grant_low", cycle, fields("grant_low", cycle, 1).tolist(), expected.low.tolist()
            )
            expected = None
        if ready:
            level = fields("request_level", cycle, 2, ports * ports).reshape(ports, ports)
            grant = model.decide(level, fields("request_backlog", cycle, parameters.backlog_bits))
            check_legal(parameters, level, grant.port)
            expected, worked, decisions = grant, 0, decisions + 1
    return decisions


def check_legal(parameters: ArbiterParameters, level: Integers, port: Integers) -> None:
    """From the fabric's routes alone, in case the model and the RTL are wrong alike."""
    cells = [(source, target) for source, target in enumerate(port.tolist()) if target >= 0]
    assert all(level[cell] != Level.EMPTY for cell in cells), f"An empty queue is in {cells}."
    links = [link for source, target in cells for link in parameters.switch.routes[source][target]]
    assert len(links) == len(set(links)), f"Two of {cells} share a link."
