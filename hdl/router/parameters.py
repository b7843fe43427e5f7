"""What the user chooses about a router."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from amaranth.lib.data import StructLayout
from amaranth.utils import ceil_log2

from ..balancer import BalancerParameters
from ..parameters import ParameterError, choice, number, option_name
from ..prng import LARGEST_SEED
from ..registers import RegisterMap, WithRegisters
from ..spp import SppParameters
from ..switch import SwitchParameters
from .drops import DROP_NOTES, HOP_DROP_NOTES
from .hop.formats import Formats
from .hop.packet import HEAD_BEATS, MAX_ADDRESS_BITS, MAX_HOPS, STREAM_BITS
from .hop.registers import hop_map
from .hop.schedule import Schedule
from .packet import MAP_START, WORD_BITS
from .registers import router_map

_SHORTEST_PACKET_CYCLES = 8
_LARGEST_BUFFER = SwitchParameters.most("buffer_beats")


class Forwarding(NamedTuple):
    """All that the parameters of one kind of forwarding do not share with the other's."""

    by_hop: bool
    """Whether each router chooses the next link. Otherwise the source chooses the whole route."""
    defaults: dict[str, Any]
    limits: dict[str, int]
    """The largest values allowed, where they are below the top of a field's range."""
    unused: tuple[str, ...]
    """The fields that mean nothing here, and are refused."""
    drop_notes: dict[str, str]
    stall_cycles: int
    """The switch's stall timeout. An advertisement must not outlast it, or data would get gaps."""


FORWARDINGS = {
    "hop": Forwarding(
        by_hop=True,
        defaults={"destinations": 256, "hop_limit": MAX_HOPS, "queue_beats": 2048, "tick_shift": 2},
        limits={"address_bits": MAX_ADDRESS_BITS},
        unused=("entries", "key", "timeout_cycles", "smart_interval", "reward_shift"),
        drop_notes=HOP_DROP_NOTES,
        stall_cycles=32,
    ),
    "source": Forwarding(
        by_hop=False,
        defaults={
            "destinations": 16,
            "hop_limit": 32,
            "queue_beats": 512,
            "tick_shift": 0,
            "key": "destination",
            "timeout_cycles": 65536,
            "smart_interval": 32,
            "reward_shift": 21,
        },
        limits={"hop_limit": 128, "local_ports": 1, "destinations": 1024},
        unused=(),
        drop_notes=DROP_NOTES,
        stall_cycles=8,
    ),
}
DEFAULT_FORWARDING = "hop"


def _defaults(name: str) -> str:
    """Return the sentence of a field's help that gives its default under each forwarding."""
    hop, source = (FORWARDINGS[kind].defaults.get(name) for kind in ("hop", "source"))
    if hop is None:
        return f" Only for source forwarding, where the default is {source}."
    return f" By default {hop}, or {source} with source forwarding."


@dataclass(frozen=True)
class RouterParameters(WithRegisters):
    """Parameters of the router, which learns its routes."""

    ports: int = number(4, 1, 31, "Links. The local ports are extra.")
    data_bits: int = number(64, WORD_BITS, 512, "Width of tdata, in whole bytes.")
    address_bits: int = number(16, 2, 32, "Width of an address. 0 is nobody's address.")
    destinations: int = number(
        None,
        1,
        4096,
        "Other routers that it can reach, or with source forwarding the flows that start here."
        + _defaults("destinations"),
    )
    entries: int = number(
        None, 1, 16384, "Keys that source forwarding learns. By default, as many as the flows."
    )
    hop_limit: int = number(
        None, 1, MAX_HOPS, "Links that a packet may cross." + _defaults("hop_limit")
    )
    qos_classes: int = number(2, 1, 16, "Classes of traffic. Of several, the last has priority.")
    rule: str = choice(
        "adaptive",
        ("adaptive", "paper"),
        "`paper` is source forwarding with the paper's rules for learning and for smart packets.",
    )
    key: str = choice(
        None,
        ("destination", "pair"),
        "`pair` learns for each source, as the paper does." + _defaults("key"),
    )
    payload_beats: int = number(192, 1, 8192, "The longest payload.")
    queue_beats: int = number(
        None,
        16,
        16384,
        "Data is dropped while so much waits for its output." + _defaults("queue_beats"),
    )
    buffer_beats: int = number(None, 256, 65536, "Of each input. By default, enough for a queue.")
    hello_cycles: int = number(4096, 64, 2**22, "Cycles between the hellos on a link.")
    timeout_cycles: int = number(
        None, 64, 2**28, "A route unheard of for so long is dead." + _defaults("timeout_cycles")
    )
    smart_interval: int = number(
        None,
        1,
        2**16,
        "A link may bring a smart packet every so often." + _defaults("smart_interval"),
    )
    tick_shift: int = number(
        None,
        0,
        12,
        "Delays are in ticks of 2^this cycles, and stop at 2^18 ticks." + _defaults("tick_shift"),
    )
    reward_shift: int = number(
        None, 16, 32, "A goal of G earns 2^this / G, up to 65,535." + _defaults("reward_shift")
    )
    counter_bits: int = number(32, 4, 62, "Width of the counters, which stop at their maximum.")
    prng_seed: int = number(1, 1, LARGEST_SEED, "Seed of the processor's random choices.")
    forwarding: str = choice(
        None,
        tuple(FORWARDINGS),
        "With `hop` each router chooses a packet's next link, and with `source` the first router "
        f"chooses its whole route. By default `{DEFAULT_FORWARDING}`, "
        "or `source` with --rule paper.",
    )
    local_ports: int = number(
        1, 1, 31, "Ports by which payloads enter and leave. Source forwarding has only one."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle_forwarding()
        if self.switch_ports > SwitchParameters.most("ports"):
            raise ParameterError(
                f"--ports {self.ports} and --local-ports {self.local_ports} make "
                f"{self.switch_ports} ports, but the switch has at most "
                f"{SwitchParameters.most('ports')}; lower one of them."
            )
        if self.entries is None and not self.by_hop:
            many = self.destinations > 32
            self._settle(
                "entries", 1 << ceil_log2(self.destinations) if many else self.destinations
            )
        if self.buffer_beats is None:
            self._settle("buffer_beats", min(_LARGEST_BUFFER, 1 << ceil_log2(self._buffer_needed)))
        try:
            assert self.switch and (self.balancer if self.by_hop else self.spp)
        except ParameterError as error:
            raise ParameterError(f"The router's switch or table cannot be built. {error}") from None

    def _settle_forwarding(self) -> None:
        """Choose the forwarding, refuse what it cannot use, and fill in its defaults."""
        paper = self.rule == "paper"
        if self.forwarding is None:
            self._settle("forwarding", "source" if paper else DEFAULT_FORWARDING)
        chosen = FORWARDINGS[self.forwarding]
        other = next(name for name in FORWARDINGS if name != self.forwarding)
        if paper and chosen.by_hop:
            raise ParameterError(
                "--rule paper routes from the source; leave out either it or --forwarding hop."
            )
        for name in chosen.unused:
            if getattr(self, name) is not None:
                raise ParameterError(
                    f"{option_name(name)} means nothing to {self.forwarding} forwarding; "
                    f"leave it out, or add --forwarding {other}."
                )
        for name, value in chosen.defaults.items():
            if getattr(self, name) is None:
                self._settle(name, value)
        for name, limit in chosen.limits.items():
            if getattr(self, name) > limit:
                raise ParameterError(
                    f"{option_name(name)} is {getattr(self, name)}, but {self.forwarding} "
                    f"forwarding allows at most {limit}; lower it, or use --forwarding {other}."
                )

    @classmethod
    def most(cls, name: str, forwarding: str = DEFAULT_FORWARDING) -> int:
        """Return the largest value of a numeric field that this forwarding allows."""
        return FORWARDINGS[forwarding].limits.get(name, super().most(name))

    @property
    def _buffer_needed(self) -> int:
        """The beats that an input's buffer should hold, before rounding up to a power of two."""
        for_the_switch = 4 * self.frame_beats + 32 * (self.switch_ports + 8)
        if self.by_hop:
            # An output's queue is spread over the inputs that feed it.
            return max(self.queue_beats, for_the_switch)
        # The switch gives one queue at most half of what is left beside a whole frame.
        for_a_queue = 2 * self.queue_beats + 2 * self.frame_beats + 16 * (self.ports + 8)
        return max(for_a_queue, for_the_switch)

    @property
    def by_hop(self) -> bool:
        """Whether each router chooses the next link, instead of the source choosing them all."""
        return FORWARDINGS[self.forwarding].by_hop

    @property
    def switch_ports(self) -> int:
        """The links and the local ports together."""
        return self.ports + self.local_ports

    @property
    def local_names(self) -> list[str]:
        """The local ports' names, which follow `s_` and `m_`: `local_axis`, `local1_axis`, ..."""
        return [f"local{port or ''}_axis" for port in range(self.local_ports)]

    @property
    def map_words(self) -> int:
        return self.hop_limit + 1

    @property
    def control_beats(self) -> int:
        """The longest smart packet or acknowledgment."""
        return MAP_START + self.map_words

    @property
    def frame_beats(self) -> int:
        """The longest data packet."""
        return (HEAD_BEATS if self.by_hop else self.control_beats) + self.payload_beats

    @property
    def qos_bits(self) -> int:
        return max(1, ceil_log2(self.qos_classes))

    @cached_property
    def spp(self) -> SppParameters:
        """Its key is the destination, then the source if `key` is `pair`, then the QoS class."""
        return SppParameters(
            ports=self.ports,
            entries=self.entries,
            key_bits=self.address_bits * (2 if self.key == "pair" else 1) + self.qos_bits,
            rule=self.rule,
            lanes=-(-self.ports // _SHORTEST_PACKET_CYCLES),
            counter_bits=self.counter_bits,
            prng_seed=self.prng_seed,
            registers=self.registers,
        )

    @cached_property
    def balancer(self) -> BalancerParameters:
        """The balancer of hop forwarding, whose destinations are the router's slots."""
        return BalancerParameters(
            ports=self.ports,
            destinations=1 << self.formats.slot_bits,
            tag_bits=1,
            flowlets=0,
            prng_seed=self.prng_seed,
        )

    @cached_property
    def formats(self) -> Formats:
        """The layouts inside hop forwarding."""
        return Formats(self)

    @cached_property
    def schedule(self) -> Schedule:
        """The latencies inside hop forwarding."""
        return Schedule(self)

    @property
    def pace(self) -> int:
        """The `pace` that it asks for, so that all its links bring under one entry a clock."""
        return self.ports + 1

    @property
    def drop_notes(self) -> dict[str, str]:
        """The counters that this router has, each with its meaning."""
        return FORWARDINGS[self.forwarding].drop_notes

    @property
    def drop_layout(self) -> StructLayout:
        """A pulse for each counter."""
        return StructLayout(dict.fromkeys(self.drop_notes, 1))

    @cached_property
    def switch(self) -> SwitchParameters:
        """The links, then the local ports."""
        return SwitchParameters(
            ports=self.switch_ports,
            data_bits=self.data_bits,
            when_full="drop",
            drop_bad_frames=True,
            stall_cycles=FORWARDINGS[self.forwarding].stall_cycles,
            user_bits=2,  # Bit 0 marks a bad packet on its last beat, and bit 1 is its priority.
            buffer_beats=self.buffer_beats,
            max_frame_beats=self.frame_beats,
            classes=min(2, self.qos_classes),
            counter_bits=self.counter_bits,
        )

    @property
    def link_layout(self) -> StructLayout:
        return StructLayout({"tdata": self.data_bits, "tkeep": self.data_bits // 8, "tlast": 1})

    def local_layout(self, address: str) -> StructLayout:
        """Return the layout of payloads, with the far end's address in the field so named.

        The QoS class is in tuser. Under hop forwarding an input also has its stream in tid.
        """
        fields = dict(self.link_layout.members)
        stream = {"tid": STREAM_BITS} if self.by_hop and address == "tdest" else {}
        return StructLayout(fields | {address: self.address_bits, "tuser": self.qos_bits} | stream)

    @cached_property
    def register_map(self) -> RegisterMap:
        return hop_map(self) if self.by_hop else router_map(self)

    @property
    def timing(self) -> dict[str, int]:
        """The cycle counts. `hop.schedule.Schedule` explains those of hop forwarding.

        Those of source forwarding are for packets with a map of four hops, and `smart_forwarding`
        is from last beat in to first beat out.
        """
        if self.by_hop:
            return self.schedule.timing | {"hello_period": self.hello_cycles}
        return {
            "smart_forwarding": 20 + self.spp.timing["lookup_latency"],
            "ack_interval": 16,
            "hello_period": self.hello_cycles,
            "timeout": self.timeout_cycles,
        } | ({"table_command": self.spp.schedule.command} if self.registers else {})
