"""The switch's registers."""

from typing import TYPE_CHECKING

from ..registers.description import Kind, Register, RegisterMap, counter_registers

if TYPE_CHECKING:
    from .parameters import SwitchParameters

DROP_NOTES = {
    "oversize_frames": "Frames dropped for being too long.",
    "misaddressed_frames": "Frames dropped because their tdest is no output.",
    "refused_frames": "Frames dropped for want of room, which happens only when dropping.",
}
BAD_FRAME_NOTES = {"bad_frames": "Frames dropped because their last beat had bit 0 of tuser set."}
DEPTH_CYCLES = 5


def switch_map(parameters: "SwitchParameters") -> RegisterMap:
    ports, bits = parameters.ports, parameters.counter_bits
    return RegisterMap(
        "NSWI",
        {name: getattr(parameters, name) for name in ("ports", "classes", "buffer_beats")},
        [
            *counter_registers(parameters.drop_notes, bits),
            *(
                Register(name, Kind.COUNTER, bits, note, shape=(ports,))
                for name, note in {
                    "frames_in": "Frames that each input has taken, those that it dropped too.",
                    "frames_out": "Frames that each output has sent.",
                }.items()
            ),
            Register(
                "queue_depth",
                Kind.STATUS,
                parameters.position_bits,
                "Beats of whole frames that have yet to leave an input's queue. The second index "
                "is the output; with two classes, twice that, plus 1 for high priority.",
                shape=(ports, parameters.queues),
                fetch_cycles=DEPTH_CYCLES,
            ),
        ],
    )
