"""The golden model of the arbiter: one kernel for each policy, all called alike.

`decide(state, level, backlog, port, low)` reads `level[input, output]`, which holds `Level`s, and
`backlog[input]`, an input's total of cells. It sets `port[input]` to an output or to -1, and
`low[input]` to 1 where a low-priority cell, if there is one, must go ahead of a high-priority one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...hdl.wta.arbiter_parameters import ArbiterParameters, Level
from ..kernels import Integers, runner
from .arguments import whole_numbers
from .contest import new_contest
from .evicting import evict
from .flipping import flip, new_flipping
from .islip import islip, new_islip
from .proposing import propose

_MOST_BACKLOG = 2**63 - 1


class Policy(NamedTuple):
    new_state: Callable[[ArbiterParameters], Any]
    decide: Callable[[Any, Integers, Integers, Integers, Integers], None]


POLICIES = {
    "flipping": Policy(new_flipping, flip),
    "evicting": Policy(new_contest, evict),
    "proposing": Policy(new_contest, propose),
    "islip": Policy(new_islip, islip),
}


class Grant(NamedTuple):
    """By input."""

    port: Integers
    """The output to send to, or -1."""
    low: Integers


class ArbiterModel:
    """An arbiter just out of reset, bit for bit as the RTL."""

    def __init__(self, parameters: ArbiterParameters, *, compiled: bool = False) -> None:
        self.parameters = parameters
        policy = POLICIES[parameters.policy]
        self._state, self._decide = policy.new_state(parameters), runner(policy.decide, compiled)

    def decide(self, level: ArrayLike, backlog: ArrayLike | None = None) -> Grant:
        """One slot's grants. Without `backlog`, each queue counts for one cell or two."""
        ports = self.parameters.ports
        levels = whole_numbers("level", level, (ports, ports), int(Level.URGENT))
        if backlog is None:
            backlog = np.minimum(levels, Level.SEVERAL).sum(axis=1)
        totals = whole_numbers("backlog", backlog, (ports,), _MOST_BACKLOG)
        grant = Grant(np.zeros(ports, np.int64), np.zeros(ports, np.int64))
        self._decide(self._state, levels, totals, *grant)
        return grant
