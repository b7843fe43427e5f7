"""What `queue --frame-beats` makes of a study's options: frame lengths, and a real switch."""

from typing import TYPE_CHECKING

from ...hdl.parameters import ParameterError
from ...hdl.switch.parameters import SwitchParameters

if TYPE_CHECKING:
    from ..queue.parameters import QueueParameters

MIX = (16,) * 7 + (144,) * 4 + (375,)
"""Frames of 64, 576 and 1,500 bytes on 32 bits, as on the Internet."""
LONGEST_FRAME = 4096
CELLS_ONLY = (
    *("wiring", "policy", "trace", "window", "prompt", "banyan_ports"),
    *("rounds", "classes", "stages_per_clock", "prng_seed"),
)


def frame_lengths(frame_beats: object) -> tuple[int, ...]:
    """Equally likely lengths, in beats."""
    if str(frame_beats).lower() == "mix":
        return MIX
    if type(frame_beats) is int and 1 <= frame_beats <= LONGEST_FRAME:
        return (frame_beats,)
    raise ParameterError(
        f"--frame-beats is {frame_beats!r}; give a whole number from 1 to {LONGEST_FRAME}, or mix."
    )


def studied_switch(study: "QueueParameters") -> SwitchParameters:
    """That of `gen switch`, with its limit on frames raised if the study's are longer."""
    options = {
        "ports": study.ports or (study.rates and len(study.rates)),
        "fabric": study.fabric,
        "buffer_beats": study.buffer,
        "when_full": study.when_full,
        "classes": 2 if study.high_share else 1,
    }
    given: dict = {name: value for name, value in options.items() if value}
    longest = max(frame_lengths(study.frame_beats))
    try:
        switch = SwitchParameters(**given)
        if longest > switch.max_frame_beats:
            switch = SwitchParameters(**given, max_frame_beats=longest)
    except ParameterError as error:
        raise ParameterError(str(error).replace("--buffer-beats", "--buffer")) from None
    return switch
