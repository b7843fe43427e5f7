"""Source forwarding, put together."""

from typing import Any

from amaranth.hdl import Cat, Module, Value
from amaranth.lib import wiring

from ...registers import RegisterFile
from ...spp import SmartPacketProcessor
from ..control_queue import ControlQueue
from ..controls import goals_in_force, held_for_a_command
from ..delivery import Delivery
from ..forwarder import Forwarder
from ..packet import MAP_START
from ..parameters import RouterParameters
from ..periods import every
from .agent import SourceAgent
from .controller import SystemController
from .link_input import LinkInput
from .mailbox import Mailbox


class SourceForwarder(Forwarder):
    """Finds routes with smart packets, and sends each payload along a route written in its head.

    The local input stalls while a route is sought, and for some cycles before each payload.
    """

    def __init__(self, parameters: RouterParameters, file: RegisterFile | None) -> None:
        # Packets are dropped by each link's input, the agent, the controller and the mailbox.
        super().__init__(
            parameters, droppers=parameters.ports + 3, overflowers=parameters.ports + 1
        )
        self._file = file
        self.spp = SmartPacketProcessor(parameters.spp, file)
        self.controller, self.agent = SystemController(parameters), SourceAgent(parameters)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for name in ("spp", "controller", "agent"):
            m.submodules[name] = getattr(self, name)
        token = every(m, self.parameters.smart_interval, "token")
        inputs = [self._link(m, link, token) for link in range(self.parameters.ports)]
        self._local_port(m)
        unrewarded = self._learn(m)
        entrances: list[LinkInput | SourceAgent] = [*inputs, self.agent]
        m.d.comb += [
            self.up.eq(self.status.up),
            self.overflows.eq(Cat(each.overflow for each in entrances)),
            self.drops[:-1].eq(Cat(*(each.drops for each in entrances), self.controller.drops)),
            self.drops[-1].control_drops.eq(unrewarded),
        ]
        if self._file is not None:
            m.d.comb += [
                Cat(self._file["link_delay"]).eq(self.status.delay),
                Cat(self._file["link_loss"]).eq(self.status.loss),
            ]
        return m

    def _link(self, m: Module, link: int, token: Value) -> LinkInput:
        m.submodules[f"input_{link}"] = input_ = LinkInput(self.parameters, link)
        wiring.connect(m, wiring.flipped(self.links[link]), input_.link)
        wiring.connect(m, input_.data, wiring.flipped(self.to_switch[link]))
        wiring.connect(m, input_.control, self.controller.loader.queues[link])
        wiring.connect(
            m, wiring.flipped(self.from_switch[link]), wiring.flipped(self.to_links[link])
        )
        queue = self._queue_from_controller(m, link)
        wiring.connect(m, queue.words, wiring.flipped(self.control[link]))
        m.d.comb += [
            input_.status.eq(self.status),
            input_.cut.eq(self.cut[link]),
            input_.smart_token.eq(token),
            self.heard[link].eq(input_.hello),
        ]
        return input_

    def _local_port(self, m: Module) -> None:
        port, agent = self.parameters.ports, self.agent
        # A packet that has arrived has one entry left on its map, which is this router.
        m.submodules.delivery = delivery = Delivery(self.parameters, MAP_START + 1)
        wiring.connect(m, wiring.flipped(self.sent[0]), agent.payloads)
        wiring.connect(m, agent.data, wiring.flipped(self.to_switch[port]))
        wiring.connect(m, agent.smart, self.controller.loader.queues[port])
        wiring.connect(m, self._queue_from_controller(m, port).words, agent.acks)
        wiring.connect(m, wiring.flipped(self.from_switch[port]), delivery.packets)
        wiring.connect(m, delivery.payloads, wiring.flipped(self.delivered[0]))
        m.d.comb += agent.status.eq(self.status)

    def _queue_from_controller(self, m: Module, target: int) -> ControlQueue:
        controller = self.controller
        m.submodules[f"control_{target}"] = queue = ControlQueue(self.parameters.control_beats)
        m.d.comb += [
            queue.write.eq(controller.write[target]),
            queue.word.eq(controller.word),
            queue.commit.eq(1),
            controller.fits_ack[target].eq(queue.fits_ack),
            controller.fits_smart[target].eq(queue.fits_smart),
        ]
        return queue

    def _learn(self, m: Module) -> Value:
        """Returns a pulse for each reward that the processor could not take."""
        controller, spp = self.controller, self.spp
        m.submodules.mailbox = mailbox = Mailbox(self.parameters)
        wiring.connect(m, controller.lookup, spp.lookup)
        wiring.connect(m, spp.route, controller.route)
        rewards, goals = mailbox.reward, self.goals
        if self._file is not None:
            rewards, goals = held_for_a_command(m, rewards), goals_in_force(m, self._file, goals)
        wiring.connect(m, rewards, spp.reward)
        m.d.comb += [
            controller.status.eq(self.status),
            controller.cost.eq(mailbox.cost),
            mailbox.deposit.eq(controller.deposit),
            mailbox.goals.eq(goals),
            spp.link_up.eq(self.status.up),
        ]
        return mailbox.reward.valid & ~mailbox.reward.ready
