import pytest

from neuroswitch.fpga.trace import to_column
from neuroswitch.hdl.ports import StreamPorts
from neuroswitch.sim.streams import check_stream_rules, transfers

STREAM = StreamPorts("s", True, "s_valid", "s_ready", ("s_data",))


def trace(valid, ready, data, rst="0000"):
    bits = {"s_valid": valid, "s_ready": ready, "rst": rst}
    columns = {name: to_column(map(int, text), 1) for name, text in bits.items()}
    return columns | {"s_data": to_column((int(digit) << 40 for digit in data), 48)}


def test_transfers_need_valid_and_ready_outside_reset():
    moved = trace("1101", "1011", "0000", rst="1000")
    assert list(transfers(moved, STREAM)) == list(transfers(moved, "s")) == [3]


@pytest.mark.parametrize(
    ("legal", "broken", "message"),
    [
        (("1110", "0010", "5556"), ("1110", "0010", "5566"), "s_data changed .* in cycle 2"),
        (("0100", "0100", "1234"), ("0100", "0000", "1222"), "s_valid changed .* in cycle 2"),
        (("1100", "0000", "1100", "0100"), ("1100", "0000", "1100", "0001"), "s_valid"),
        (("1000", "0000", "1000", "0100"), ("1000", "0000", "1000", "0010"), "s_valid"),
    ],
)
def test_a_stalled_stream_holds_still_until_it_moves_or_is_reset(legal, broken, message):
    check_stream_rules(trace(*legal), [STREAM])
    with pytest.raises(AssertionError, match=message):
        check_stream_rules(trace(*broken), [STREAM])
