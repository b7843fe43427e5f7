"""A check of every output of an arbiter on every cycle."""

import numpy as np

from ...fpga.trace import Trace, unpack_fields
from ...hdl.wta.arbiter_parameters import ArbiterParameters, Level
from ..kernels import Integers
from ..streams import reset_spans
from .arbiter import ArbiterModel, Grant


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
