"""The cycles that real routers add to a packet's journey, for the model to add too."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ...hdl.router import RouterParameters
from ...hdl.router.hop.packet import HEAD_BEATS
from ...hdl.router.packet import MAP_START
from ...hdl.switch import SwitchParameters
from ..topology.network import Indices, Network

_USUAL = RouterParameters(forwarding="hop")
_SWITCH_CROSSING, _LOCAL_SAVING = 31, 5
"""These are measured on the RTL, and a test holds the model to it."""

HOP_CROSSING = _SWITCH_CROSSING + _USUAL.timing["link_to_switch"]
"""From a data packet's last beat in to its first beat out, in the default router, if the switch's
next decision is not waited for."""
HOP_ENTRY = _SWITCH_CROSSING + _USUAL.timing["local_to_switch"] - _LOCAL_SAVING
"""The same for a packet from a local port, less what it saves by leaving through another."""
ADVERTISING_CYCLES = 32
"""From the slot in which the sweep visits a destination until its entry can be on the link."""

SOURCE_CROSSING = 38
"""As `HOP_CROSSING`, under source forwarding."""
AGENT_CYCLES = 15
"""For which the local input stalls with each payload, besides the packet's head."""
PROBE_CYCLES = 25
"""For which it stalls to send a smart packet and take in the answer, besides the answer's beats."""
INPUT_CYCLES = 7
"""The part of a crossing that a packet from the local port is spared."""
_SHORTEST_WIRE = 16

DECISION_PERIOD = _USUAL.switch.decision_period
GRANT_CYCLES = _USUAL.switch.arbiter.decision_cycles + 1
"""From a request to the switch's arbiter until its ports are reserved."""
READ_CYCLES = 11
"""From the start of a read to its first beat on the link."""
CHANGE_GAP = 5
"""From the end of a connection that was not warned to the start of the next one."""
NOTICE_CYCLES = 7
"""A grant that comes so long before a packet ends stops its connection there, and leaves no gap."""
SETTLE_CYCLES = 4
"""By which the scheduler's view of an input lags behind the input."""
OUTPUT_ROOM = 6
"""Beats that may back up in an output's FIFO before it stalls the read."""
RESUME_CYCLES = 8 + 3 + DECISION_PERIOD // 2 + GRANT_CYCLES + READ_CYCLES - 16
"""For which a link then idles: the stall is noticed, the input lets go, and it asks, is granted
and reads again, while the FIFO's 16 beats go out."""

CONTROL_ENTRY = 5
"""From a control packet's last beat in until the controller can take it."""
LOADING_CYCLES = 3
"""That the controller spends on every packet, besides one for each beat in and each beat out."""
TURNING_CYCLES = 3
"""For each entry of the acknowledgment that it builds."""
CONTROL_EXIT = 5
"""From the controller's first beat out to that beat on the link."""


class Timing(NamedTuple):
    """In cycles. They are all 0 for ideal routers."""

    contended: bool = False
    """Whether packets queue for each router's switch and its controller."""
    crossing: int = 0
    """From a packet's last beat in until it asks the switch or, with no switch, can leave."""
    agent: int = 0
    probe: int = 0
    entry: int = 0
    """As `crossing`, from the agent's last beat."""
    payload: int = 0
    """A packet also has a beat for each word of its head, which shrinks at every hop."""
    shortest_wire: int = 0
    advertising: int = 0
    stall_beats: int = 0
    """If more than so many beats back up behind control packets, an input leaves its output."""

    @property
    def idle_crossing(self) -> int:
        """The mean time from a packet's last beat in to its first beat out, in an idle router."""
        return self.crossing + self.contended * (GRANT_CYCLES + READ_CYCLES + DECISION_PERIOD // 2)


def can_be_built(network: Network, local_ports: Indices) -> bool:
    """Return whether the RTL can form the network, so that there are real switches to model."""
    narrow = (network.degrees + local_ports).max() <= SwitchParameters.most("ports")
    return bool(narrow and np.all(network.capacity == 1))


def _until_switch(least_crossing: int, contended: bool) -> int:
    """Return the part of a crossing that the model of the switch does not add, if there is one."""
    return least_crossing + (-GRANT_CYCLES - READ_CYCLES if contended else DECISION_PERIOD // 2)


@cache
def report_cycles(ports: int) -> int:
    """Return the cycles from one report to the next that a router's balancer can take."""
    slower = replace(_USUAL.balancer, ports=max(1, ports)).timing["report_interval"]
    return _USUAL.timing["report_interval"] + slower - _USUAL.balancer.timing["report_interval"]


@cache
def lookup_cycles(links: int, local_ports: int) -> int:
    """Return how much longer a packet takes to cross such a router than to cross the default."""
    router = replace(_USUAL, ports=max(1, links), local_ports=local_ports)
    return router.timing["link_to_switch"] - _USUAL.timing["link_to_switch"]


def hop_timing(slot_cycles: int, contended: bool) -> Timing:
    """Return the timing of hop forwarding, in which a packet with its head takes just a slot."""
    return Timing(
        contended=contended,
        crossing=_until_switch(HOP_CROSSING, contended),
        entry=_until_switch(HOP_ENTRY, contended),
        payload=slot_cycles - HEAD_BEATS,
        shortest_wire=_SHORTEST_WIRE,
        advertising=ADVERTISING_CYCLES,
        stall_beats=_USUAL.switch.stall_cycles - 1,
    )


def source_timing(network: Network, slot_cycles: int, contended: bool) -> Timing:
    """Return the timing of source forwarding, in which the average packet takes a slot."""
    crossing = _until_switch(SOURCE_CROSSING, contended)
    hops, rates = _hops(network), network.demands.rate
    # On a route of h links the map has h + 1 words, then h, and so down to 2.
    head = MAP_START + round(np.average((hops + 3) / 2, weights=rates * hops))
    return Timing(
        contended=contended,
        crossing=crossing,
        stall_beats=OUTPUT_ROOM,
        agent=AGENT_CYCLES,
        probe=PROBE_CYCLES + control_beats(network),
        entry=crossing - INPUT_CYCLES,
        payload=max(1, slot_cycles - head),
        shortest_wire=_SHORTEST_WIRE,
    )


def control_beats(network: Network) -> int:
    """Of the average flow's acknowledgment."""
    return MAP_START + 1 + round(np.average(_hops(network), weights=network.demands.rate))


def _hops(network: Network) -> np.ndarray:
    hops = network.hop_counts()[network.demands.source, network.demands.target]
    return np.where(np.isfinite(hops), hops, 1)
