"""Hop forwarding, put together."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal, Value
from amaranth.lib import wiring

from ...arithmetic import at_least
from ...balancer import Balancer
from ...pipeline import register
from ...registers import RegisterFile
from ..delivery import Delivery
from ..forwarder import Forwarder
from ..parameters import RouterParameters
from ..periods import every
from .advertiser import Advertiser
from .directory import Directory
from .intake import EntryIntake
from .link_input import LinkInput
from .local_input import LocalInput
from .meter import DistanceMeter, PriceMeter
from .numbering import LossMeter, Numberer
from .packet import HEAD_BEATS
from .route_reader import RouteReader
from .rules import BUDGET_SHIFT, STARTING_PERIODS, STRAY_ROOM_SHIFT
from .steering import Steering
from .sweep import Sweep
from .transit import Transit


class HopForwarder(Forwarder):
    """Gives each data packet its next link, by routes and splits learned from advertisements.

    In the data plane, each input asks `steering` for a verdict, which comes from the directory, the
    forwarding table and the balancer. In the control plane, `intake` stores what the neighbours
    advertise and the meters measure the links. From those the `sweep` fills the forwarding table,
    teaches the balancer, and gives each link's advertiser the entries to send.
    """

    def __init__(self, parameters: RouterParameters, file: RegisterFile | None) -> None:
        # Packets are dropped by each input, and by the steering and the directory together.
        super().__init__(parameters, droppers=parameters.switch_ports + 1, overflowers=1)
        self._file = file
        self.balancer, self.steering = Balancer(parameters.balancer), Steering(parameters)
        self.directory, self.intake = Directory(parameters), EntryIntake(parameters)
        self.sweep = Sweep(parameters)
        self.distance_meter, self.price_meter = DistanceMeter(parameters), PriceMeter(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parts = ("balancer", "steering", "directory", "intake", "sweep")
        for name in (*parts, "distance_meter", "price_meter"):
            m.submodules[name] = getattr(self, name)
        m.d.sync += self.up.eq(self.status.up & self.distance_meter.measured & self.intake.clean)
        self._steer(m)
        self._learn(m)

        credit = every(m, 2**BUDGET_SHIFT, "credit")
        for link in range(self.parameters.ports):
            self._send(m, link, *self._receive(m, link), credit)
        starting = self._starting(m)
        for port in range(self.parameters.local_ports):
            self._local_port(m, port, starting)
        if self._file is not None:
            self._show(m, self._file)
        return m

    def _steer(self, m: Module) -> None:
        steering, directory, intake, status = (
            self.steering,
            self.directory,
            self.intake,
            self.status,
        )
        wiring.connect(m, steering.lookup, self.balancer.lookup)
        wiring.connect(m, self.balancer.route, steering.route)
        stray_room = self.parameters.queue_beats >> STRAY_ROOM_SHIFT
        m.d.sync += steering.crowded.eq(
            Cat(at_least(beats, stray_room) for beats in status.waiting)
        )
        m.d.comb += [
            self.balancer.link_up.eq(self.up),
            steering.address.eq(status.address),
            steering.up.eq(self.up),
            steering.congested.eq(status.congested),
            steering.answer.eq(directory.answer),
            steering.write.eq(self.sweep.forwarding),
            directory.own_address.eq(status.address),
            directory.query.eq(steering.query.as_value() | intake.query.as_value()),
            directory.creates.eq(intake.creates),
            intake.directory_free.eq(steering.spares_directory),
            intake.answer.eq(directory.answer),
            self.overflows[0].eq(steering.overflow),
            self.drops[-1].eq(steering.drops),
            self.drops[-1].table_drops.eq(directory.answer.refused),
        ]

    def _learn(self, m: Module) -> None:
        sweep, intake, status = self.sweep, self.intake, self.status
        wiring.connect(m, sweep.reporter.report, self.balancer.report)
        wiring.connect(m, self.balancer.summary, sweep.reporter.summary)
        m.d.comb += [
            self.distance_meter.status.eq(status),
            self.price_meter.status.eq(status),
            intake.alive.eq(status.up),
            intake.up.eq(self.up),
            intake.evictable.eq(sweep.evictable & self.directory.can_remove),
            intake.forgotten.eq(sweep.seen.address),
            sweep.write.eq(intake.write),
            sweep.used.eq(self.directory.used),
            sweep.up.eq(self.up),
            sweep.distances.eq(self.distance_meter.distances),
            sweep.prices.eq(self.price_meter.prices),
            sweep.period.eq(self.period),
            sweep.announcer.own_address.eq(status.address),
            sweep.announcer.own_sequence.eq(intake.sequence),
            sweep.announcer.renewed.eq(intake.renewed),
        ]

    def _receive(self, m: Module, link: int) -> tuple[LinkInput, LossMeter]:
        parameters, steering, intake = self.parameters, self.steering, self.intake
        m.submodules[f"input_{link}"] = input_ = LinkInput(parameters)
        m.submodules[f"transit_{link}"] = transit = Transit(parameters)
        m.submodules[f"loss_meter_{link}"] = meter = LossMeter(parameters)
        wiring.connect(m, wiring.flipped(self.links[link]), input_.link)
        wiring.connect(m, input_.request, steering.requests[link])
        wiring.connect(m, transit.packets, wiring.flipped(self.to_switch[link]))
        _join(m, input_, transit, "passed", "first", "bad", "beat")
        _join(m, input_, meter, "numbered", "number", "reported", "report")
        m.d.comb += [
            input_.cut.eq(self.cut[link]),
            transit.answered.eq(steering.answered[link]),
            transit.verdict.eq(steering.verdict),
            meter.up.eq(self.up[link]),
            meter.lost_entries.eq(intake.overflow[link] | intake.made_room),
            intake.entered[link].eq(input_.entered),
            intake.entries[link].eq(input_.entry),
            self.price_meter.losses[link].eq(meter.loss_out),
            self.heard[link].eq(input_.hello),
            self.drops[link].eq(input_.drops),
            self.drops[link].control_drops.eq(intake.overflow[link]),
        ]
        return input_, meter

    def _send(
        self, m: Module, link: int, input_: LinkInput, meter: LossMeter, credit: Value
    ) -> None:
        announcer = self.sweep.announcer
        m.submodules[f"advertiser_{link}"] = advertiser = Advertiser(self.parameters)
        m.submodules[f"numberer_{link}"] = numberer = Numberer(self.parameters)
        wiring.connect(m, advertiser.words, wiring.flipped(self.control[link]))
        wiring.connect(m, wiring.flipped(self.from_switch[link]), numberer.packets)
        wiring.connect(m, numberer.numbered, wiring.flipped(self.to_links[link]))
        _join(m, input_, advertiser, "reported", "report")
        _join(m, announcer, advertiser, "entry", "pass_ended")
        for name in ("has_room", "has_budget", "resend", "resend_urgently"):
            m.d.comb += getattr(announcer, name)[link].eq(getattr(advertiser, name))
        m.d.comb += [
            advertiser.up.eq(self.up[link]),
            advertiser.sends.eq(announcer.sends[link]),
            advertiser.entry.via_you.eq(announcer.via_you[link]),
            advertiser.period.eq(self.period),
            advertiser.credit.eq(credit),
            advertiser.on_link.eq(self.status.advertising[link]),
            advertiser.number.eq(numberer.number),
            advertiser.missing.eq(meter.missing),
            advertiser.loss.eq(meter.loss_in),
            numberer.up.eq(self.up[link]),
            numberer.advertised.eq(advertiser.advertised),
            self.drops[link].link_drops.eq(numberer.discarded),
        ]

    def _starting(self, m: Module) -> Value:
        """Return whether the router is still learning of destinations after its reset."""
        # The periods that go by while the tables are being cleared do not count.
        first = STARTING_PERIODS + self.parameters.schedule.clearing // self.parameters.hello_cycles
        periods_left = Signal(range(first + 1), init=first)
        with m.If(periods_left.any() & self.directory.answer.created):
            m.d.sync += periods_left.eq(STARTING_PERIODS)
        with m.Elif(periods_left.any() & self.period):
            m.d.sync += periods_left.eq(periods_left - 1)
        return register(m, periods_left.any(), "starting")

    def _local_port(self, m: Module, number: int, starting: Value) -> None:
        parameters, steering = self.parameters, self.steering
        port = parameters.ports + number
        m.submodules[f"local_input_{number}"] = input_ = LocalInput(parameters)
        m.submodules[f"delivery_{number}"] = delivery = Delivery(parameters, HEAD_BEATS)
        wiring.connect(m, wiring.flipped(self.sent[number]), input_.payloads)
        wiring.connect(m, input_.request, steering.requests[port])
        wiring.connect(m, input_.packets, wiring.flipped(self.to_switch[port]))
        wiring.connect(m, wiring.flipped(self.from_switch[port]), delivery.packets)
        wiring.connect(m, delivery.payloads, wiring.flipped(self.delivered[number]))
        m.d.comb += [
            input_.address.eq(self.status.address),
            input_.starting.eq(starting),
            input_.answered.eq(steering.answered[port]),
            input_.verdict.eq(steering.verdict),
            self.drops[port].eq(input_.drops),
        ]

    def _show(self, m: Module, file: RegisterFile) -> None:
        """Drive the registers that only hop forwarding has."""
        m.submodules.route_reader = reader = RouteReader(self.parameters, file)
        m.d.comb += [
            reader.seen.eq(self.sweep.seen),
            Cat(file["link_distance"]).eq(self.distance_meter.distances),
            Cat(file["link_price"]).eq(self.price_meter.prices),
            Cat(file["link_loss"]).eq(self.price_meter.losses),
            file["own_sequence"].eq(self.intake.sequence),
            file["slots_used"].eq(self.directory.used),
        ]


def _join(m: Module, source: wiring.Component, sink: wiring.Component, *names: str) -> None:
    """Drive each of the named ports of `sink` from the port of `source` that has the same name."""
    m.d.comb += [getattr(sink, name).eq(getattr(source, name)) for name in names]
