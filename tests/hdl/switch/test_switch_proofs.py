"""Formal proofs, for every reachable state of small parts of the switch, resets included."""

import pytest
from amaranth.hdl import Assert, Assume, Cat, Signal

from neuroswitch.hdl.pipeline import delay_flag, register
from neuroswitch.hdl.switch import SwitchParameters
from neuroswitch.hdl.switch.gate import FrameGate
from neuroswitch.hdl.switch.output_port import OutputPort
from neuroswitch.hdl.switch.parameters import CLOSING_BEATS
from tests.formal import held_while_stalled, holds, is_inductive

SMALLEST = SwitchParameters(ports=2, data_bits=8, buffer_beats=256, max_frame_beats=5)


def test_an_output_holds_still_while_stalled_whatever_the_fabric_brings(tmp_path):
    output = OutputPort(SMALLEST, 1)

    def properties(m):
        m.d.comb += Assert(held_while_stalled(m, output.frames, "frames"))

    assert is_inductive(output, properties, tmp_path)


def test_an_output_has_room_for_what_it_invited(tmp_path):
    output = OutputPort(SMALLEST, 1)

    def properties(m):
        frames, held = output.frames, Signal(8)
        m.d.sync += held.eq(held + output.valid - (frames.valid & frames.ready))
        # A register at the reader, two cycles of RAM, and the fabric.
        invited = delay_flag(m, output.room, 3 + SMALLEST.fabric_latency, "invited")
        # Any invited beat may be followed by the last beats of a released connection.
        history = Signal(CLOSING_BEATS)
        m.d.sync += history.eq(Cat(invited, history))
        m.d.comb += [
            Assume(~output.valid | invited | history.any()),
            Assert(~frames.valid | held.any()),
            # No beat is lost: whatever went in is offered, whether or not ready is high.
            Assert(
                frames.valid | ~held.any() | ~delay_flag(m, ~frames.valid & held.any(), 1, "due")
            ),
        ]

    assert holds(output, properties, tmp_path)


@pytest.mark.parametrize(
    "options", [{}, {"when_full": "drop"}, {"when_full": "drop", "drop_bad_frames": True}], ids=str
)
def test_the_gate_passes_whole_frames_of_legal_length_to_real_queues(options, tmp_path):
    parameters = SwitchParameters(ports=3, data_bits=8, max_frame_beats=5, **options)
    gate = FrameGate(parameters)

    def properties(m):
        passed, queue = Signal(4), register(m, gate.queue, "queue_before")
        with m.If(gate.abort | gate.bad | gate.valid & gate.beat.tlast):
            m.d.sync += passed.eq(0)
        with m.Elif(gate.valid):
            m.d.sync += passed.eq(passed + 1)
        m.d.comb += [
            Assert(passed < parameters.max_frame_beats),
            Assert(~gate.abort | (passed == parameters.max_frame_beats - 1)),
            Assert(~gate.valid | (gate.first == (passed == 0)) & (gate.queue < parameters.queues)),
            Assert((passed == 0) | (gate.queue == queue) & ~gate.misaddressed & ~gate.refused),
            Assert(
                sum(Cat(gate.valid, gate.abort, gate.misaddressed, gate.refused, gate.bad)) <= 1
            ),
            Assert(~(gate.valid & gate.beat.tlast & gate.beat.tuser & parameters.drop_bad_frames)),
            Assert(~gate.bad | gate.beat.tlast & gate.beat.tuser & (gate.first == (passed == 0))),
        ]

    assert holds(gate, properties, tmp_path)
