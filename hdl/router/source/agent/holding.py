"""The source agent's rules for a payload that has no route."""

from amaranth.hdl import Module, Mux, Signal, Value

from ....pipeline import register
from ...rules import BRIEF_SHIFT, PATIENCE_SHIFT, RETRY_SHIFT
from .flow import Flow


class Holding:
    """The timers of the payload at the head of the stream. They are shared by all flows."""

    def __init__(self, m: Module, now: Value, timeout: int) -> None:
        self._m, self._retry_cycles = m, timeout >> RETRY_SHIFT
        self._holding = Signal(name="holding")
        self._allowance = Signal(range(timeout + 1), init=timeout, name="allowance")
        self._retry = Signal(range(self._retry_cycles + 1), name="retry")
        patience = Signal.like(self._allowance, name="patience")
        grows = (now[:PATIENCE_SHIFT] == 0) & (self._allowance != timeout)
        worthwhile = register(m, self._allowance >= timeout >> BRIEF_SHIFT, "worthwhile")
        granted = Mux(worthwhile, self._allowance, 0)
        m.d.sync += [
            self._allowance.eq(self._allowance + register(m, grows, "grows", reset=True)),
            patience.eq(Mux(self._holding, patience - patience.any(), granted)),
            self._retry.eq(self._retry - self._retry.any()),
        ]
        self._exhausted = register(m, patience == 0, "exhausted")
        self._asks = register(m, ~self._holding | (self._retry == 0), "asks")

    def end(self) -> None:
        self._m.d.sync += self._holding.eq(0)

    def wait_for_route(self, flow: Flow) -> Value:
        """Returns whether a smart packet goes now. The flow may give up, and drop its payload."""
        m, record = self._m, flow.record
        with m.If(record.given_up):
            flow.ask_again()
        with m.Else():
            gives_up = self._exhausted | record.restarted & flow.stale
            m.d.sync += [record.given_up.eq(gives_up), self._holding.eq(~gives_up)]
            with m.If(gives_up & self._holding):
                m.d.sync += self._allowance.eq(0)
            with m.If(self._asks):
                m.d.sync += self._retry.eq(self._retry_cycles)
        return Mux(record.given_up, flow.stale, self._asks)
