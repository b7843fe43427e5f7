"""The constants of the router's decisions, which the RTL and the network model share."""

ROUTE_SLOTS = 8
"""Routes that a source keeps for a flow. Data takes them in turn, and several may be the same."""
MARGIN_SHIFT = 5
"""A new route replaces the dearest if it is cheaper by more than 2^-5 of that one's cost."""
ALERT_ACKS = 16
"""A flow that is new, or has lost a route, measures with every packet until it has so many."""
QUIET_PERIOD = 128
"""Otherwise, one smart packet and one guided one go with every so many data packets."""

SMART_BURST = 16
"""Smart packets that a link may bring in a row, before its rate is limited."""
SILENT_PERIODS = 4
"""A learned neighbour is forgotten after so many periods without a hello."""

DEFAULT_DELAY_WEIGHT = 1
DEFAULT_LOSS_WEIGHT = 64
"""In the goal G = a·delay + b·loss, for a class whose a and b are both given as 0."""
HOP_CYCLES = 32
"""Added to each hop's delay, for the time that it takes to cross an idle router."""
