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


def test_one_bit_of_tuser_cannot_mean_both_bad_and_urgent():
    with pytest.raises(ParameterError, match="give --user-bits 2"):
        SwitchParameters(drop_bad_frames=True, classes=2)


def test_only_a_switch_that_drops_bad_frames_counts_them():
    assert "bad_frames" in SwitchParameters(drop_bad_frames=True).register_map
    assert "bad_frames" not in SwitchParameters().register_map
