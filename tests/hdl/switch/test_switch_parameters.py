import pytest

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.switch import SwitchParameters


@pytest.mark.parametrize(
    "options", [{}, {"data_bits": 8}, {"buffer_beats": 256}, {"classes": 2}, {"ports": 32}], ids=str
)
def test_when_dropping_a_congested_queue_leaves_room_for_a_longest_frame(options):
    switch = SwitchParameters(when_full="drop", **options)
    frame = -(-switch.max_frame_beats // 8)
    usable, needed = switch.pages - switch.queues - 3, frame + 7
    fullest = (usable - needed) // 2 + frame
    assert usable - fullest >= needed + switch.priority_pages


def test_a_limit_too_long_for_dropping_is_refused():
    with pytest.raises(ParameterError, match="raise --buffer-beats"):
        SwitchParameters(when_full="drop", buffer_beats=1024, max_frame_beats=512)
