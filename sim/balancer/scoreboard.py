"""Checks every output of a run, on every cycle, against the golden model."""

from ...fpga.trace import Trace
from ...hdl.balancer import BalancerParameters
from ..registers.scoreboard import require
from ..streams import reset_spans, transfers
from .controlled import ControlledRun
from .run import Run, taken


def check_trace(parameters: BalancerParameters, trace: Trace) -> int:
    """Raise AssertionError at the first output that differs. Returns the transactions checked."""
    checked = 0
    for rows in reset_spans(trace):
        span = {name: column[rows.start : rows.stop] for name, column in trace.items()}
        run = (ControlledRun if parameters.registers else Run)(parameters, span)
        require(run.expectations(), span, rows.start)
        _require_tags(span, rows.start)
        checked += len(run.routes) + len(run.summaries)
    return checked


def _require_tags(span: Trace, first_cycle: int) -> None:
    """Check the tags apart from the other outputs, since they can be of any width."""
    cycles = first_cycle + transfers(span, "route")
    tags = taken(span, "lookup", "tag"), taken(span, "route", "tag")
    for cycle, sent, seen in zip(cycles, *tags, strict=False):
        assert seen == sent, f"In cycle {cycle}, route_tag is {seen}; its lookup had {sent}."
