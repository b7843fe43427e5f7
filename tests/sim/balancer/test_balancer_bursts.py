"""On bursty traffic, the default balancer loses less than the better of two random links."""

from dataclasses import replace

import pytest

from neuroswitch.hdl.balancer import BalancerParameters
from neuroswitch.sim.balancer.bursts import Bursts, by_balancer, by_random_links, by_static_hash

pytestmark = pytest.mark.long

EQUAL, UNEQUAL = Bursts(), Bursts(periods=(1, 1, 2, 2))


@pytest.mark.parametrize("seed", [11, 12, 13])
@pytest.mark.parametrize("bursts", [EQUAL, UNEQUAL], ids=["equal", "unequal"])
def test_it_loses_under_half_of_what_two_choices_lose(bursts, seed):
    bursts = replace(bursts, seed=seed)
    two_choices = by_random_links(bursts, 2).loss
    assert by_balancer(bursts, BalancerParameters()).loss < two_choices / 2
    assert two_choices < by_static_hash(bursts).loss / 2


@pytest.mark.parametrize(
    "options",
    [
        {"load": 0.95},
        {"staleness": 0},
        {"staleness": 64},
        {"periods": (1, 2)},
        {"periods": (1,) * 7},
    ],
    ids=str,
)
def test_it_also_loses_less_on_other_traffic(options):
    bursts = Bursts(seed=21, **options)
    parameters = BalancerParameters(ports=len(bursts.periods))
    assert by_balancer(bursts, parameters).loss < by_random_links(bursts, 2).loss


def test_nothing_is_reordered_if_the_gap_covers_the_longest_queue():
    """A full queue takes 1,024 cycles on a fast link, and twice that on a slow one."""
    assert by_balancer(EQUAL, BalancerParameters()).reordered == 0
    assert by_balancer(UNEQUAL, BalancerParameters(gap_cycles=2048)).reordered == 0
    assert by_balancer(UNEQUAL, BalancerParameters(gap_cycles=64)).reordered > 0
