"""The balancer's parameters: what follows from them, and what is refused."""

import pytest
from amaranth.hdl import Fragment

from neuroswitch.hdl.balancer import Balancer, BalancerParameters
from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.ports import flat_ports


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"destinations": 100}, "--destinations is 100, .* power of two; give --destinations 128"),
        ({"flowlets": 1000}, "--flowlets is 1000, .* power of two; give --flowlets 1024"),
        ({"flowlets": 8}, "at least 4 for each destination; give --flowlets 32"),
        ({"flowlets": 0, "gap_cycles": 64}, "--gap-cycles applies only to flowlets"),
        ({"flowlets": 0, "depth_bits": 4}, "--depth-bits applies only to flowlets"),
    ],
)
def test_bad_parameters_are_refused_with_a_fix(options, message):
    with pytest.raises(ParameterError, match=message):
        BalancerParameters(**options)


def test_the_default_flowlet_table_grows_with_the_ports_and_the_destinations():
    sizes = [(4, 8), (3, 2), (16, 8), (64, 4096)]
    assert [BalancerParameters(*size).flowlets for size in sizes] == [2048, 512, 8192, 16384]


def test_without_flowlets_their_ports_and_registers_are_left_out():
    plain, full = (BalancerParameters(flowlets=n, registers=True) for n in (0, None))
    ports = []
    for core in map(Balancer, (plain, full)):
        Fragment.get(core, None)
        ports.append({port.name for port in flat_ports(core)})
    assert ports[1] - ports[0] == {"queue_depth", "new_flowlets"}
    assert ports[1] <= Balancer.PORT_NOTES.keys()
    assert "gap_cycles" in full.register_map and "gap_cycles" not in plain.register_map
    assert plain.timing["lookups_after_reset"] == 0
