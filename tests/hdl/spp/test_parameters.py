import pytest

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.spp import SppParameters


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ports": 0}, "--ports is 0; give a whole number from 1 to 64"),
        ({"ports": 65}, "--ports is 65"),
        ({"ports": 2.5}, "--ports is 2.5"),
        ({"ports": True}, "--ports is True"),
        ({"key_bits": 265}, "--key-bits is 265"),
        ({"entries": 10**9}, "--entries is 1000000000"),
        ({"rule": "greedy"}, "give one of: adaptive, paper"),
        ({"lanes": 5}, "give at most 4 lanes"),
        ({"entries": 1000}, "give --entries 1024"),
        ({"entries": 4, "table": "hashed"}, "give --entries 8"),
        ({"entries": 128, "table": "cam"}, "give --table hashed"),
    ],
)
def test_bad_parameters_name_the_cause_and_the_fix(options, message):
    with pytest.raises(ParameterError, match=message):
        SppParameters(**options)


@pytest.mark.parametrize(
    ("options", "table", "lanes"),
    [
        ({}, "cam", 4),
        ({"entries": 64, "ports": 9}, "hashed", 5),
        ({"ports": 64, "table": "CAM"}, "cam", 8),
        ({"iterations": 16}, "cam", 1),
    ],
)
def test_derived_defaults(options, table, lanes):
    parameters = SppParameters(**options)
    assert (parameters.table, parameters.lanes) == (table, lanes)


def test_the_default_core_keeps_its_documented_cycle_counts():
    assert SppParameters().timing == {
        "lookup_interval": 1,
        "lookup_latency": 5,
        "update_interval": 1,
        "same_key_interval": 7,
        "reward_visible": 33,
        "reward_to_route": 38,
        "clear_after_reset": 0,
    }
