"""The golden model's rules, stated outright."""

from collections import Counter, OrderedDict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

from neuroswitch.fpga.trace import to_column
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.hdl.spp import SppParameters
from neuroswitch.sim.spp import Lookups, Rewards, Route, SppModel
from neuroswitch.sim.spp.stimulus import tricky_keys
from neuroswitch.sim.spp.table import empty_table, set_of

LARGEST = 0xFFFF
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def rewards_for_one_key(ports, values):
    count = len(values)
    return Rewards(np.arange(count), np.zeros((count, 3), int), ports, values)


def no_lookups(limbs=3):
    empty = np.zeros(0, int)
    return Lookups(empty, np.zeros((0, limbs), int), empty, empty, empty)


def test_a_miss_creates_no_entry():
    model = SppModel(SppParameters())
    assert not model.lookup(0).hit
    assert model.entry(0) is None


@seeded
@given(st.data(), st.sampled_from([1, 2, 3, 5, 64]), st.booleans())
def test_the_port_comes_from_the_first_allowed_set(data, ports, known):
    port_sets = st.sets(st.integers(0, ports - 1))
    up, avoid = data.draw(port_sets), data.draw(port_sets)
    in_port = data.draw(st.integers(0, ports))
    model = SppModel(SppParameters(ports=ports, rule="paper"))
    if known:
        model.reward(7, data.draw(st.integers(0, ports - 1)), 0x4000)
    masks = {"avoid": sum(1 << p for p in avoid), "link_up": sum(1 << p for p in up)}
    route = model.lookup(7, in_port=in_port, **masks)

    allowed = up - {in_port} - avoid or up - {in_port} or up
    if not allowed:
        assert route == Route(port=0, hit=known, none=True)
        return
    favourites = [model.entry(7).best, model.entry(7).second] if known else []
    assert route.port in ([port for port in favourites if port in allowed][:1] or allowed)
    assert (route.hit, route.none) == (known, False)


@pytest.mark.parametrize(("ports", "in_port"), [(3, 3), (5, 2), (58, 57)])
def test_misses_are_uniform_over_real_ports(ports, in_port):
    count = 60_000
    same = np.ones(count, int)
    lookups = Lookups(np.arange(count), np.zeros((count, 3), int), same * in_port, same * 0, -same)
    model = SppModel(SppParameters(ports=ports), compiled=True)
    picks = Counter(model.replay(lookups, rewards_for_one_key([], [])).port.tolist())
    assert picks.keys() == set(range(ports)) - {in_port}
    assert chisquare(list(picks.values())).pvalue > 0.001


@pytest.mark.parametrize(("rule", "share"), [("adaptive", 7 / 8 + 1 / 32), ("paper", 1)])
def test_only_the_adaptive_rule_explores(rule, share):
    model = SppModel(SppParameters(rule=rule))
    model.reward(1, 2, 0x4000)
    picks = [model.lookup(1).port for _ in range(4000)]
    assert picks.count(2) / len(picks) == pytest.approx(share, abs=0.015)


@seeded
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 11)), max_size=60))
def test_a_full_table_evicts_the_key_rewarded_longest_ago(events):
    """Four times more keys than entries; no key ever has another's weights; lookups don't count."""
    parameters = SppParameters(entries=3)
    model, alone = SppModel(parameters), OrderedDict()
    for number, (rewarding, key) in enumerate(events):
        if not rewarding:
            assert model.lookup(key).hit == (key in alone)
            continue
        evicts = key not in alone and len(alone) == 3
        if evicts:
            alone.popitem(last=False)
        alone[key] = alone.pop(key, None) or SppModel(parameters)
        alone[key].reward(key, number % 4, 1000 * number)
        assert model.reward(key, number % 4, 1000 * number) == evicts
        assert model.entry(key) == alone[key].entry(key)


@pytest.mark.parametrize("rule", ["adaptive", "paper"])
@pytest.mark.parametrize("pattern", [[LARGEST], [0], [1], [0, LARGEST]], ids=str)
def test_a_million_extreme_rewards_wrap_nothing(rule, pattern):
    model = SppModel(SppParameters(rule=rule), compiled=True)
    values = np.resize(pattern, 1_000_000)
    model.replay(no_lookups(), rewards_for_one_key(np.zeros_like(values), values))
    entry, formats = model.entry(0), model.parameters.formats
    assert all(0 <= weight <= 4 << 15 for weight in entry.plus + entry.minus)
    assert 0 <= entry.threshold < 1 << formats.threshold_bits
    for _ in range(100):
        model.reward(0, 0, 0)
        model.reward(0, 2, LARGEST)
    assert model.entry(0).best == 2


@pytest.mark.parametrize("scale", [40, 1000, 40_000])
@pytest.mark.parametrize("ports", [2, 4, 16])
def test_the_adaptive_rule_finds_a_slightly_better_port_at_any_scale(ports, scale):
    model = SppModel(SppParameters(ports=ports), compiled=True)
    for best in (ports - 1, 0):
        for _ in range(400 * ports):
            port = model.lookup(1).port
            model.reward(1, port, scale + scale // 10 * (port == best))
        assert model.entry(1).best == best


@pytest.mark.parametrize(
    "options",
    [{"ports": 64, "key_bits": 264, "entries": 64}, {"ports": 3, "rule": "paper", "iterations": 3}],
    ids=str,
)
def test_compiled_and_interpreted_runs_agree(options):
    parameters, rng, count = SppParameters(**options), np.random.default_rng(1), 300
    keys = tricky_keys(parameters, rng)[:24]
    masks = rng.integers(-(2**63), 2**63, (2, count))
    cycles, ports = 3 * np.arange(count), rng.integers(0, parameters.ports + 1, count)
    lookups = Lookups(cycles, rng.choice(keys, count), ports, *masks)
    rewards = Rewards(cycles, rng.choice(keys, count), ports, rng.integers(0, LARGEST, count))
    plain, fast = (SppModel(parameters, compiled=c).replay(lookups, rewards) for c in (False, True))
    assert plain.hit.any() and plain.evicted.any()
    for ours, theirs in zip(plain, fast, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_rewards_become_visible_by_the_documented_rule():
    parameters = SppParameters()
    delay, interval = parameters.timing["reward_visible"], parameters.timing["same_key_interval"]
    keys = to_column([5, 6, 5, 7, 7], 68)
    rewards = Rewards(np.array([0, 1, 2, 3, 100]), keys, np.zeros(5, int), np.zeros(5, int))
    visible = SppModel(parameters).replay(no_lookups(), rewards).visible
    assert (visible - delay).tolist() == [0, 1, interval, interval + 1, 100]


def fullest_set(entries, keys):
    table = empty_table(SppParameters(entries=entries))
    return max(Counter(set_of(table, key) for key in to_column(keys, 68).astype(int)).values())


@pytest.mark.parametrize("entries", [64, 1024, 4096])
@pytest.mark.parametrize("field", [0, 2, 8, 16, 32, 40, 56])
def test_keys_that_count_in_one_field_fill_every_entry(entries, field):
    others = 0x9_0A00_0001_C0A8_0107 & ~(entries - 1 << field)
    assert fullest_set(entries, [others | i << field for i in range(entries)]) == 4


@pytest.mark.parametrize(("entries", "side"), [(1024, 32), (4096, 64)])
@pytest.mark.parametrize("apart", [16, 32])
def test_all_pairs_of_sources_and_destinations_fill_every_entry(entries, side, apart):
    keys = [source << apart | target for source in range(side) for target in range(side)]
    assert fullest_set(entries, keys) == 4


def test_consecutive_addresses_from_any_start_nearly_fill_the_table():
    assert fullest_set(1024, range(0x0A00_1234, 0x0A00_1234 + 768)) <= 4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.reward(1 << 68, 0, 0), "key is"),
        (lambda m: m.reward(1, 4, 0), "port is 4; give a whole number from 0 to 3"),
        (lambda m: m.reward(1, 0, 0.5), "value is 0.5"),
        (lambda m: m.lookup(1, link_up=16), "link_up is 16"),
        (lambda m: m.replay(no_lookups(1), rewards_for_one_key([], [])), "Lookups.key has shape"),
        (lambda m: m.replay(no_lookups(), rewards_for_one_key([0], [-1])), "value must be"),
        (lambda m: m.replay(no_lookups(), rewards_for_one_key([0], [0.9])), "value holds float"),
        (lambda m: m.replay(no_lookups(), Rewards([0], [[1 << 32, 0, 0]], [0], [0])), "limbs of"),
        (lambda m: m.replay(no_lookups(), Rewards([0], [[0, 0, 16]], [0], [0])), "of 68 bits"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(NeuroswitchError, match=message):
        call(SppModel(SppParameters()))
