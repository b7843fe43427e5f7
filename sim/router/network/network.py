"""Routers and links, run together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

from ....fpga.tools import usable_cores
from ....hdl.parameters import ParameterError
from ....hdl.router import RouterParameters
from ....hdl.router.packet import WORD_BITS
from .node import LONGEST_BATCH, Node
from .payloads import Ledger, NetworkFault, Payload
from .wire import Crossing, Wire


class Link(NamedTuple):
    """Between two addresses. A beat takes `delay` cycles."""

    one: int
    other: int
    delay: int


class RouterNetwork:
    """Routers by address, from power-up. Each one's ports go to its links in the order given.

    Routers with equal parameters share a build. `source_packets` bounds the queue in front of each
    local port. Each router runs ahead as far as its links' delays allow, and routers that are not
    neighbours run at the same time on different cores. Neither changes any cycle.
    """

    def __init__(
        self,
        routers: Mapping[int, RouterParameters],
        links: Sequence[Link],
        *,
        source_packets: int | None = None,
        seed: int = 1,
    ) -> None:
        _check(routers, links)
        self.now = self.offered = 0
        self._ledger = Ledger()
        self.nodes = {
            address: Node(address, parameters, self._ledger, source_packets)
            for address, parameters in routers.items()
        }
        self.wires = {
            ends: Wire(*ends, link.delay, f"{seed} {ends}")
            for link in links
            for ends in ((link.one, link.other), (link.other, link.one))
        }
        for (here, there), wire in self.wires.items():
            self.nodes[here].ports.append((self.nodes[there], self.wires[there, here], wire))
        self._groups = _independent_groups(list(self.nodes.values()))

    def watch(self, source: int, destination: int) -> list[Crossing]:
        """Return a list that gains an item whenever a data packet of this flow is put on a link.

        Each link's items are in order of time, but the links' are mixed; `sorted` orders them all.
        """
        crossings: list[Crossing] = []
        for wire in self.wires.values():
            wire.watched[source, destination] = crossings
        return crossings

    def offer(self, payload: Payload) -> Payload:
        """Give each source its payloads in order of time."""
        self.nodes[payload.source].coming.append(payload)
        self.offered += 1
        return payload

    def set_link(
        self,
        one: int,
        other: int,
        *,
        up: bool | None = None,
        delay: int | None = None,
        loss: float | None = None,
    ) -> None:
        """Change both directions from now on. `loss` is a share of the packets."""
        if delay is not None:
            _check_delay(Link(one, other, delay))
        for wire in (self.wires[one, other], self.wires[other, one]):
            wire.up = wire.up if up is None else up
            wire.delay = wire.delay if delay is None else delay
            wire.loss = wire.loss if loss is None else loss

    def run(self, until: int) -> None:
        """Bring every router to that cycle."""
        for node in self.nodes.values():
            node.sense_carriers()
        with ThreadPoolExecutor(usable_cores()) as threads:
            while any(node.now < until for node in self.nodes.values()):
                for group in self._groups:
                    _run_together(group, until, threads)
        self.now = max(self.now, until)
        for node in self.nodes.values():
            _check_counters(node)

    @property
    def delivered(self) -> list[Payload]:
        """Each was checked byte for byte."""
        return self._ledger.delivered

    @property
    def drops(self) -> Counter[str]:
        """Of data, by cause: from the routers' counters, the wires and the sources' queues."""
        drops = Counter[str]()
        for node in self.nodes.values():
            counts = node.counts
            drops.update({cause: counts[cause] for cause in node.mode.data_drops})
            # A router counts a packet that its link cut short as malformed, whatever its kind.
            cut = counts["malformed"] - sum(wire.control_cut for _, wire, _ in node.ports)
            drops.update(source_full=node.refused, link_down=max(0, cut))
        for wire in self.wires.values():
            drops.update(wire.data_lost)
        return drops

    def drain(self) -> int:
        """Run until every payload is delivered or counted as dropped. Returns how many that took,
        and so were in flight. Raises `NetworkFault` if the counts never add up.
        """
        before = settled = self._settled
        # A payload may be held for want of a route, and then cross every link.
        patience = max(node.mode.patience(node.parameters) for node in self.nodes.values())
        patience += sum(wire.delay for wire in self.wires.values()) + 2 * LONGEST_BATCH
        moved_at = self.now
        while settled < self.offered and self.now - moved_at < patience:
            self.run(self.now + LONGEST_BATCH)
            if self._settled > settled or any(node.coming for node in self.nodes.values()):
                settled, moved_at = self._settled, self.now
        if settled != self.offered:
            raise NetworkFault(
                f"{self.offered:,} payloads were offered, but the routers delivered "
                f"{len(self.delivered):,} and {self.drops.total():,} were counted as dropped."
            )
        return settled - before

    def replay(self, *, compiled: bool = False) -> tuple[int, int]:
        """Check every router's balancer or processor against its golden model.

        Returns how many lookups they served, and how many reports or rewards they learned from.
        """
        counts = [node.replay(compiled=compiled) for node in self.nodes.values()]
        return sum(lookups for lookups, _ in counts), sum(lessons for _, lessons in counts)

    @property
    def _settled(self) -> int:
        return len(self.delivered) + self.drops.total()


def _independent_groups(nodes: Sequence[Node]) -> list[list[Node]]:
    """Split the nodes into groups in which no two are neighbours, by a greedy colouring."""
    colours: dict[Node, int] = {}
    for node in nodes:
        taken = {colours.get(neighbour) for neighbour, _, _ in node.ports}
        colours[node] = next(colour for colour in count() if colour not in taken)
    return [[n for n in nodes if colours[n] == colour] for colour in sorted(set(colours.values()))]


def _run_together(nodes: Sequence[Node], until: int, threads: ThreadPoolExecutor) -> None:
    """Take each of these nodes, of which no two are neighbours, as far as it can go."""
    batches = []
    for node in nodes:
        if (end := min(until, node.horizon)) > node.now:
            node.prepare(end)
            batches.append((node, threads.submit(node.simulate)))
    for node, batch in batches:
        batch.result()
        node.collect()


def _check_counters(node: Node) -> None:
    """Sound routers give one another no bad packets, but a link's failure can make some."""
    wires, counts = [wire for _, wire, _ in node.ports], node.counts
    allowed = {"malformed": sum(wire.cut.total() for wire in wires), "oversize": 0}
    if not any(wire.missed_hello for wire in wires):
        allowed["mismatched"] = 0
    for cause, most in allowed.items():
        if counts.get(cause, 0) > most:
            raise NetworkFault(f"Router {node.address} has dropped a packet as {cause}.")


def _check(routers: Mapping[int, RouterParameters], links: Sequence[Link]) -> None:
    degrees = Counter(end for link in links for end in (link.one, link.other))
    for address in degrees.keys() | routers.keys():
        if address not in routers or routers[address].ports < degrees[address]:
            raise ParameterError(
                f"Router {address} has {degrees[address]} links; give it as many ports."
            )
        if routers[address].data_bits != WORD_BITS:
            raise ParameterError(f"Router {address} is too wide; give {WORD_BITS} data bits.")
    if len({router.forwarding for router in routers.values()}) > 1:
        raise ParameterError("The routers differ in their forwarding; give them all the same.")
    if len({frozenset(link[:2]) for link in links if link.one != link.other}) < len(links):
        raise ParameterError("A link is a loop or is repeated; join two routers at most once.")
    for link in links:
        _check_delay(link)


def _check_delay(link: Link) -> None:
    if link.delay < 1:
        raise ParameterError(
            f"The link {link.one}-{link.other} has a delay of {link.delay}; give 1 cycle or more."
        )
