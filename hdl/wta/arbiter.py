"""The arbiter of an input-queued switch: streams around one of the policies."""

from typing import Any, ClassVar

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..streams import Stream, stream_of
from .arbiter_parameters import ArbiterParameters
from .contest import Contest
from .flipping import Flipping
from .islip import Islip
from .policy import Policy

_POLICIES: dict[str, type[Policy]] = {
    "flipping": Flipping,
    "evicting": Contest,
    "proposing": Contest,
    "islip": Islip,
}


class Arbiter(wiring.Component):
    """Chooses, from the state of every input's queues, cells that can cross the fabric together.

    The arbiter reads a request in place, so it must hold still until it is accepted, as on any
    stream. That is in the last of its `decision` cycles, or later if the grant before has not been
    taken by then. The grant is offered in the next cycle.

    No two cells of a grant share a link, and each is from a queue that has one. A cell at the head
    of its class's queue goes within `wait_bound` decisions.
    """

    PORT_NOTES: ClassVar[dict[str, str]] = {
        "request_valid": "A decision is wanted. Hold the request until `request_ready`.",
        "request_ready": "High in the last cycle of the decision.",
        "request_level": "Two bits for input i and output d, from bit 2·(i·ports + d): "
        "0 no cell, 1 one cell, 2 several, 3 at least one of high priority.",
        "request_backlog": "Each input's total of cells, held at the most that its field can say.",
        "grant_valid": "A decision is offered.",
        "grant_ready": "The decision is taken.",
        "grant_send": "Bit i is high if input i sends a cell.",
        "grant_port": "The output that each input sends to. Ignore it for the others.",
        "grant_low": "Bit i is high if input i must send a low-priority cell, if that queue has "
        "one. Otherwise high priority goes first.",
    }

    request: Stream
    grant: Stream

    def __init__(self, parameters: ArbiterParameters) -> None:
        self.parameters = parameters
        super().__init__(
            {
                "request": In(stream_of(parameters.request_layout)),
                "grant": Out(stream_of(parameters.grant_layout)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.policy = policy = _POLICIES[self.parameters.policy](self.parameters)
        idle, finished = Signal(init=1), Signal()
        working = Signal(self.parameters.decision_cycles - 2)
        commit = self.request.ready
        steps = Cat(idle & self.request.valid, working)
        m.d.comb += [policy.request.eq(self.request.payload), policy.phase.eq(Cat(steps, commit))]

        # `commit` enables many registers, so it is one itself, worked out a cycle ahead.
        will_finish = steps[-1] | finished & ~commit
        will_offer = commit | self.grant.valid & ~self.grant.ready
        m.d.sync += [
            idle.eq(Mux(idle, ~self.request.valid, commit)),
            working.eq(steps),
            finished.eq(will_finish),
            commit.eq(will_finish & ~will_offer),
            self.grant.valid.eq(will_offer),
        ]
        with m.If(commit):
            m.d.sync += self.grant.payload.eq(policy.grant)
        return m
