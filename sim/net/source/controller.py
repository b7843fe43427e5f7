"""A real router's system controller in the model: it serves one control packet at a time."""

from ....hdl.router.packet import MAP_START
from ....hdl.router.source.mailbox import COST_LATENCY
from ...kernels import kernel
from ...router.records import NONE
from ..instructions import lowest_bit
from ..links import enqueue, input_port
from ..packets import ACK, SMART, drop, pop, push
from ..state import QUEUE_FULL, State
from ..timing import CONTROL_EXIT, LOADING_CYCLES, TURNING_CYCLES
from .control import links_back, take_control


@kernel
def wait_for_controller(state: State, index: int) -> None:
    """Each input has a queue, with room that only acknowledgments and the agent's packets get."""
    packet, settings = state.packets[index], state.settings[0]
    controller = state.controllers[packet.node]
    source, room = input_port(state, packet), settings.ack_room
    if packet.link == NONE:
        packet.beats = MAP_START + 1 + packet.last
    elif packet.kind == SMART:
        room = settings.smart_room
    queue = state.control_queues[controller.first_port + source]
    if queue.beats >= room:
        drop(state, index, QUEUE_FULL)
        return
    push(state, queue, index)
    queue.beats += packet.beats
    if not controller.waiting:
        run = state.run[0]
        state.busy_controllers[run.busy_controllers] = packet.node
        run.busy_controllers += 1
    controller.waiting |= 1 << source


@kernel
def run_controllers(state: State) -> None:
    """Serve the packets whose turn comes in this slot. Each controller takes its inputs in turn."""
    run = state.run[0]
    end, still_busy = (run.slot + 1) * state.settings[0].slot_cycles, 0
    for place in range(run.busy_controllers):
        node = state.busy_controllers[place]
        controller = state.controllers[node]
        while controller.waiting and controller.free_at < end:
            later = controller.waiting & -2 << controller.last_served
            source = controller.last_served = lowest_bit(later if later else controller.waiting)
            queue = state.control_queues[controller.first_port + source]
            index = pop(state, queue)
            queue.beats -= state.packets[index].beats
            if not queue.length:
                controller.waiting ^= 1 << source
            _serve(state, index, node)
        state.busy_controllers[still_busy] = node
        still_busy += controller.waiting != 0
    run.busy_controllers = still_busy


@kernel
def _serve(state: State, index: int, node: int) -> None:
    """It reads the packet, works on it, and writes it out."""
    packet, controller = state.packets[index], state.controllers[node]
    cycles = LOADING_CYCLES + packet.beats
    if packet.kind == ACK:
        cycles += 1 + COST_LATENCY * (node == packet.source)
    elif node == packet.destination:
        entries = 1 + links_back(state.maps[index], packet.position)
        packet.beats = MAP_START + entries
        cycles += TURNING_CYCLES * entries
    elif not packet.guided:
        packet.beats += 1
        cycles += controller.lookup_cycles
    written_at = max(controller.free_at, packet.at) + cycles
    controller.free_at, packet.at = written_at + packet.beats, written_at + CONTROL_EXIT
    link = take_control(state, index)
    if link != NONE:
        enqueue(state, index, link)
