"""A trace of the hybrid's RTL against the slot-level model, which checks the arbiters inside."""

import numpy as np

from ....fpga.trace import Trace
from ....hdl.switch.hybrid import HybridParameters
from ...kernels import Integers
from ...queue.queues import Arrivals, queue_number
from ...stimulus import Pinout
from ...streams import transfers
from .arbiters import flip_one, new_models
from .model import hybrid_loop, new_hybrid

NO_CELL = -1


def check_against_model(hybrid: HybridParameters, pinout: Pinout, trace: Trace) -> int:
    """The same arrivals must give the same departures, slot for slot. Returns how many.

    The trace starts with a cycle of reset. No output may stall in it, and no cell lack room.
    """
    slots = len(trace["rst"]) // hybrid.slot_cycles - 1
    arrivals, departures = np.full((2, slots + 4, hybrid.ports), NO_CELL)
    outputs = [stream for stream in pinout.streams if not stream.is_input]
    for port, (source, sink) in enumerate(zip(pinout.input_streams, outputs, strict=True)):
        # Cells are taken in cycle 2 and each slot after, and miss the decision that starts next.
        cycles = transfers(trace, source)
        slot = (cycles - 3 + hybrid.drops) // hybrid.slot_cycles + 2
        arrivals[slot, port] = trace[f"{source.name}_tdest"][cycles, 0]
        cycles = transfers(trace, sink)
        slot, late = np.divmod(cycles - 2 - hybrid.latency(port), hybrid.slot_cycles)
        assert not late.any(), f"A cell left output {port} off the timetable."
        departures[slot + 1, port] = trace[f"{sink.name}_tid"][cycles, 0] // hybrid.banyans

    modelled = model_departures(hybrid, arrivals[:slots])
    for slot, port in np.argwhere(modelled != departures[:slots]):
        raise AssertionError(
            f"In slot {slot}, output {port} has a cell from memory {departures[slot, port]}; "
            f"the model has {modelled[slot, port]}."
        )
    return int(np.count_nonzero(modelled != NO_CELL))


def model_departures(hybrid: HybridParameters, targets: Integers) -> Integers:
    """From each input's output in each slot, the memory that feeds each output in each slot."""
    size, departures = hybrid.banyan_ports, np.full_like(targets, NO_CELL)
    queues, stages = new_hybrid(
        hybrid.ports, size, None, new_models(hybrid.arbiter, hybrid.banyans)
    )
    for arriving, leaving in zip(targets, departures, strict=True):
        (sources,) = np.nonzero((arriving != NO_CELL) & (arriving < hybrid.ports))
        cells = queue_number(hybrid.port_bits, 0, sources, arriving[sources])
        hybrid_loop(flip_one)(queues, stages, Arrivals(np.array([len(cells)]), cells))
        (rows,) = np.nonzero(queues.port >= 0)
        leaving[queues.port[rows] * hybrid.banyans + rows // size] = rows % size
    return departures
