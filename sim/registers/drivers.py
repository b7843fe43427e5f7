"""Each core's controls, in its own terms."""

from typing import Any, NamedTuple

from ...hdl.balancer import BalancerParameters
from ...hdl.balancer.registers import Command as SplitCommand
from ...hdl.parameters import Parameters
from ...hdl.router import RouterParameters
from ...hdl.router.hop.registers import Command as RouteCommand
from ...hdl.spp import SppParameters
from ...hdl.spp.registers import Command
from ..balancer.splits import Split, checked_split
from ..spp.controls import Learned, Reading, TableControls
from .bus import Bus
from .driver import Driver, checked, required_map


def _setting(name: str, kind: type = int) -> Any:
    return property(
        lambda driver: kind(driver.read(name)), lambda driver, value: driver.write(name, value)
    )


class LinkDriver(Driver):
    """The controls of any core that has the input `link_up`."""

    force_up = _setting("force_up")
    force_down = _setting("force_down")

    @property
    def links_alive(self) -> int:
        return self.read("links_alive")

    def _links(self, *measures: str) -> list[dict[str, int]]:
        """Return, for each of a router's links: `alive`, `neighbour`, and these registers."""
        alive = self.links_alive
        return [
            {"alive": alive >> link & 1}
            | {
                name.removeprefix("link_"): self.read(name, link)
                for name in ("neighbour", *measures)
            }
            for link in range(self.map["links_alive"].bits)
        ]


class SppDriver(LinkDriver, TableControls):
    """The controls that `SppModel` has, on the real core. Traffic may run meanwhile."""

    TAG = "NSPP"
    frozen = _setting("frozen", bool)
    exploration = _setting("exploration")

    @property
    def table_parameters(self) -> SppParameters:
        assert isinstance(self.parameters, SppParameters)
        return self.parameters

    def read_key(self, key: int) -> Reading | None:
        self.write("entry_key", key)
        return self._reading(self._command(Command.READ_KEY))

    def read_slot(self, slot: int) -> Reading | None:
        self.write("entry_slot", slot)
        return self._reading(self._command(Command.READ_SLOT))

    def preload(self, entry: Learned) -> None:
        self.check_entry(entry)
        self.write("entry_key", entry.key)
        self.write("entry_threshold", entry.threshold)
        for port, (plus, minus) in enumerate(zip(entry.plus, entry.minus, strict=True)):
            self.write("entry_plus", plus, port)
            self.write("entry_minus", minus, port)
        self.write("command", Command.PRELOAD)

    def flush(self, key: int) -> bool:
        self.write("entry_key", key)
        return bool(self._command(Command.FLUSH_KEY)["found"])

    def flush_all(self) -> None:
        self.write("command", Command.FLUSH_ALL)

    def _command(self, command: Command) -> dict[str, int]:
        self.write("command", command)
        return self.read_fields("entry_status")

    def _reading(self, status: dict[str, int]) -> Reading | None:
        if not status.pop("found"):
            return None
        entry = Learned(
            self.read("entry_key"),
            self.read("entry_threshold"),
            tuple(self.read_array("entry_plus")),
            tuple(self.read_array("entry_minus")),
        )
        return Reading(entry, **status)


class RouterDriver(SppDriver):
    """The processor, goals and links of a router with source forwarding."""

    TAG = "NRTR"
    parameters: RouterParameters

    @property
    def table_parameters(self) -> SppParameters:
        return self.parameters.spp

    def key(self, destination: int, qos: int = 0, source: int | None = None) -> int:
        """Of the table. With `--key pair`, the source is this router unless it is given."""
        router, facts = self.parameters, self.map.facts
        key = checked("destination", destination, 2**router.address_bits - 1)
        if router.key == "pair":
            source = self.read("own_address") if source is None else source
            key |= (
                checked("source", source, 2**router.address_bits - 1) << facts["key_source_shift"]
            )
        return key | checked("qos", qos, router.qos_classes - 1) << facts["key_qos_shift"]

    def set_goal(self, qos: int, delay_weight: int, loss_weight: int) -> None:
        """Two zeros hand the class back to the port `goals`."""
        self.write_fields("goal", qos, delay_weight=delay_weight, loss_weight=loss_weight)

    def links(self) -> list[dict[str, int]]:
        """For each: `alive`, `neighbour`, `delay` and `loss`."""
        return self._links("link_delay", "link_loss")


class HopRoute(NamedTuple):
    """What a router knows of one destination, as in the `route_` registers of these names."""

    address: int
    distance: int
    surcharge: int
    sequence: int
    base: int
    feasible: int
    allowed: int
    used: int


class HopRouterDriver(LinkDriver):
    """Reads a hop router's routes and links. Traffic may run meanwhile."""

    TAG = "NHOP"
    parameters: RouterParameters

    def route(self, destination: int) -> HopRoute | None:
        """Return the route to this address, or None if the router does not know the address."""
        self.write("route_address", destination)
        return self._fetch(RouteCommand.READ_ADDRESS)

    def routes(self) -> list[HopRoute]:
        """Return the route to every destination that the router knows, each of its own moment."""
        found = []
        for slot in range(self.read("slots_used")):
            self.write("route_slot", slot)
            found.append(self._fetch(RouteCommand.READ_SLOT))
        return [route for route in found if route is not None]

    def links(self) -> list[dict[str, int]]:
        """Return, for each link: `alive`, `neighbour`, `distance`, `price` and `loss`."""
        return self._links("link_distance", "link_price", "link_loss")

    def _fetch(self, command: RouteCommand) -> HopRoute | None:
        self.write("command", command)
        if not self.read("route_found"):
            return None
        return HopRoute(*(self.read(f"route_{name}") for name in HopRoute._fields))


class SwitchDriver(Driver):
    """A switch's counters and queues."""

    TAG = "NSWI"

    def queue_depths(self) -> list[list[int]]:
        """Beats waiting, by input and queue. Each is read in a cycle of its own."""
        return self.read_array("queue_depth")


class BalancerDriver(LinkDriver):
    """The controls that `BalancerModel` has, on the real core. Traffic may run meanwhile."""

    TAG = "NBAL"
    parameters: BalancerParameters
    frozen = _setting("frozen", bool)
    gap_cycles = _setting("gap_cycles")

    def split(self, destination: int) -> Split:
        """Return the buckets and the usable ports that lookups for `destination` now see."""
        self.write("split_destination", destination)
        self.write("command", SplitCommand.READ)
        return Split(tuple(self.read_array("split_bucket")), self.read("split_usable"))

    def load(self, destination: int, split: Split) -> None:
        """Replace the split of `destination`. Later reports change it, unless `frozen` is set."""
        split = checked_split(self.parameters, split)
        self.write("split_destination", destination)
        self.write("split_usable", split.usable)
        for bucket, port in enumerate(split.buckets):
            self.write("split_bucket", port, bucket)
        self.write("command", SplitCommand.LOAD)


def driver_for(parameters: Parameters, bus: Bus) -> Any:
    """The driver of whichever core these parameters describe."""
    kinds = (SppDriver, SwitchDriver, HopRouterDriver, RouterDriver, BalancerDriver)
    drivers = {kind.TAG: kind for kind in kinds}
    return drivers[required_map(parameters).tag](parameters, bus)
