"""The constants of the router's decisions, which the RTL and the network model share."""

ROUTE_SLOTS = 8
"""Routes that a source keeps for a flow. Data takes them in turn, and several may be the same."""
MARGIN_SHIFT = 5
"""A new route replaces the dearest if it is cheaper by more than 2^-5 of that one's cost."""
SIMILAR_SHIFT = 3
"""Otherwise it takes an empty slot, if it is within 2^-3 of the dearest's cost."""
ALERT_ACKS = 32
"""A flow that is new, or has lost a route, explores eagerly until it has so many answers."""
ALERT_PERIOD = 16
"""It waits for each answer, but for at most so many data packets. If every data packet brought a
smart one, the controllers would drop the answers, and flows would never leave their alert."""
QUIET_PERIOD = 128
"""Otherwise, one smart packet and one guided one go with every so many data packets."""
CHECK_SHIFT = 1
"""A guided one also goes with the first data packet after 2^1 timeouts without one."""
RETRY_SHIFT = 4
"""While a packet is held for want of a route, a smart packet goes every 2^-4 of the timeout."""
BRIEF_SHIFT = 3
"""A flow whose routes have died holds a packet for only 2^-3 of the timeout, and a flow that has
given up sends a smart packet at most so often."""
PATIENCE_SHIFT = 3
"""A held packet holds up all others. So none is held for over 2^-3 of the time since one was held
in vain, however many destinations are out of reach. If that is less than a brief hold, it is not
held at all: a wait too short for an answer would fail, and so keep the next one short."""

SMART_BURST = 16
"""Smart packets that a link may bring in a row, before its rate is limited."""
SILENT_PERIODS = 4
"""A learned neighbour is forgotten after so many periods without a hello."""

DEFAULT_DELAY_WEIGHT = 1
DEFAULT_LOSS_WEIGHT = 64
"""In the goal G = a·delay + b·loss, for a class whose a and b are both given as 0."""
HOP_CYCLES = 32
"""Added to each hop's delay, for the time that it takes to cross an idle router."""
