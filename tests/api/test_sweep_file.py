import json
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from neuroswitch.api.sweep import sweep
from neuroswitch.api.sweep_file import OWN_KEYS, read_sweep
from neuroswitch.api.sweep_points import checked_points
from neuroswitch.api.sweep_studies import STUDIES
from neuroswitch.cli import main
from neuroswitch.hdl.errors import NeuroswitchError
from neuroswitch.sim.study.progress import silent

QUEUE = 'format = 1\nstudy = "queue"\n'
NET = 'format = 1\nstudy = "net"\nnetwork = "ring:4"\n'
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text):
    Path("grid.toml").write_bytes(text.encode())
    return "grid.toml"


def test_cases_are_crossed_with_the_rest():
    cases = '[[case]]\npolicy = "Window"\nwindow = [2, 4]\n[[case]]\nload = 1\n[[case]]'
    grid = read_sweep(saved(f"{QUEUE}slots = 1e3\nload = [0.5]\n{cases}"))
    shared = {"slots": 1000, "load": 0.5}
    assert grid.settings == (
        *(shared | {"policy": "window", "window": size} for size in (2, 4)),
        *(shared | {"load": 1}, shared),
    )
    assert [type(value) for value in grid.settings[2].values()] == [int, float]


@pytest.mark.parametrize(
    ("line", "seeds"),
    [
        ("", (1, 2, 3, 4, 5)),
        ("seeds = 2", (1, 2)),
        ("seed = 2", (2,)),
        ("seeds = [7]", (7,)),
        ("seed = {from = 10, to = 12}", (10, 11, 12)),
    ],
)
def test_seeds(line, seeds):
    assert read_sweep(saved(QUEUE + line)).seeds == seeds


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"0,1@5"', [("0,1@5",)]),
        ("[]", [()]),
        ('[["0,1@5", "1,2@9"]]', [("0,1@5", "1,2@9")]),
        ('[[], "0,1@5"]', [(), ("0,1@5",)]),
    ],
)
def test_an_option_that_may_be_repeated(text, values):
    assert [each["fail"] for each in read_sweep(saved(f"{NET}fail = {text}")).settings] == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "format = 2"),
        ("format = 3", "reads formats 1 to 2"),
        ("format = 1", "It has no study"),
        ('format = 1\nstudy = "que"', 'no study "que"'),
        (QUEUE + "policy = islip", "in 'policy = islip'"),
        (QUEUE + "load =\xa00.5", r"load =\xa00.5"),
        (QUEUE + "load = " + "[" * 5000, "not TOML"),
        (QUEUE + "laod = 0.5", "did you mean load?"),
        (QUEUE + "loads = [0.5]", "did you mean load?"),
        (QUEUE + "colour = 1", "give one of: fabric, ports"),
        (QUEUE + "jobs = 2", "--jobs on the command line"),
        (QUEUE + "[grid]\nload = 0.5", "need no heading"),
        (QUEUE + "hot-share = 0.5\nhot_share = 0.6", "twice"),
        (QUEUE + 'load = "0.5"', "give a number, without quotes"),
        (QUEUE + "ports = 2.5", "give a whole number"),
        (QUEUE + "ports = true", "give a whole number"),
        (QUEUE + "ports = 0x" + "f" * 9000, "give a whole number"),
        (QUEUE + "load = nan", "--load is nan"),
        (QUEUE + "load = []", "empty list"),
        (QUEUE + "load = [0,5, 0,7]", "decimals as in 0.5"),
        (QUEUE + "load = [0.5, 1.5]", "at load 1.5: --load is 1.5"),
        (QUEUE + "load = {from = 0.1, to = 0.9}", "no step"),
        (QUEUE + "load = {from = 0.9, to = 0.1, step = 0.1}", "is empty"),
        (QUEUE + "load = {from = 0, to = 1, step = 1e-300}", "larger step"),
        (QUEUE + "load = {start = 0, stop = 1}", "not a range"),
        (QUEUE + "load = {from = 0.01, to = 1, step = 0.01}\nseeds = 2000", "100 of load × 2,000"),
        ('format = 1\nstudy = "train"\nengine = "board"', "cannot share a board"),
        (QUEUE + "seeds = 0", "give how many"),
        (QUEUE + "seeds = [1, 4294967296]", "--seed is 4294967296"),
        (QUEUE + "seeds = 2\nseed = 1", "both"),
        (QUEUE + 'policy = ["window", "fifo"]\nwindow = 4', "in a [[case]]"),
        (QUEUE + "[case]\nload = 0.5", "[[case]]"),
        (QUEUE + "[[case]]\nseeds = 3", "for the whole sweep"),
        (QUEUE + "[[case]]\nports = 8\n[[case]]\nports = [4, 8]", "Two cases have ports 8"),
        (QUEUE + 'rates = "absent.csv"', "from the sweep's own folder"),
        (QUEUE + 'rates = "data\\new.csv"', "write / for each backslash"),
        (QUEUE + 'rates = "grid.toml"', "grid.toml"),
        (QUEUE + '[plot]\ny = "mean_wiat"', "did you mean mean_wait?"),
        (QUEUE + '[plot]\nx = "load"', "not an option in the file"),
        (QUEUE + "[plot]\nload = 0.5", "move it up"),
        ('format = 1\nstudy = "net"', "There is no network"),
        (NET.replace("ring:4", "abilene"), "such as sndlib/abilene"),
        (NET + 'capacity = "false"', "true or false"),
        (NET + 'fail = ["0,1@5", "1,2@9"]', "or a run for each"),
        (NET + 'fail = [["0,1@5"], ["0,9@5"]]', "at fail 0,9@5"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_gets_one_message_and_nothing_runs(text, message, capsys):
    status, (output, errors) = main(["sweep", saved(text)]), capsys.readouterr()
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert errors.startswith("neuroswitch: grid.toml")
    assert message in errors
    assert list(Path().iterdir()) == [Path("grid.toml")]


def test_a_network_that_the_rtl_cannot_be_is_refused_before_any_point():
    Path("uneven.csv").write_text("from,to,capacity\n0,1,1\n1,2,1\n2,0,4\n")
    file = saved(NET.replace("ring:4", "uneven.csv") + 'engine = ["model", "rtl"]')
    with pytest.raises(NeuroswitchError, match=r"at engine rtl: .* differ in capacity"):
        sweep(file, dry_run=True)


@pytest.mark.parametrize("study", STUDIES.values(), ids=STUDIES)
def test_each_study_fits_the_format(study):
    assert "seed" in study.types
    assert study.steady in {None, *study.result_fields}
    assert not study.types.keys() & {*OWN_KEYS, "measure", "error", "mean", "low", "high"}
    for name in (*study.headlines, *study.shares):
        assert read_sweep(saved(f'format = 1\nstudy = "{study.name}"\nplot.y = "{name}"')).plot.y
    for name in study.types:
        with pytest.raises(NeuroswitchError, match=f"{name} has the value .*; give "):
            read_sweep(saved(f'format = 1\nstudy = "{study.name}"\n{name} = 1991-01-01'))


@pytest.mark.parametrize(
    ("study", "defaults", "other"),
    [
        ("queue", 'load = 0.9\ntraffic = "bernoulli"\nengine = "model"', "slots = 100_000"),
        ("net", 'load = 0.5\nrouter-timing = "real"\nstreams = 64', "streams = 2"),
        ("calls", 'fabric = "multistage"\nload = 0.8', "stages = 3"),
        ("train", "rows = 4\ncols = 3\ndensity = 0.3", "error-seed = 1"),
    ],
    ids=STUDIES,
)
def test_a_default_that_is_written_out_makes_no_new_point(study, defaults, other):
    def last_point(text):
        head = NET if study == "net" else QUEUE.replace("queue", study)
        return json.dumps(checked_points(read_sweep(saved(head + text)), silent)[-1].identity)

    assert last_point("") == last_point(defaults) == last_point("seed = 5") != last_point(other)


@SEEDED
@given(st.data())
def test_any_spelling_of_a_grid_gives_its_settings(data):
    def some(values):
        return data.draw(st.lists(values, min_size=1, max_size=3, unique=True))

    def any_of(*choices):
        return data.draw(st.sampled_from(choices))

    first, step, count = (data.draw(st.integers(1, 9)) for _ in range(3))
    last = first + step * (count - 1) + data.draw(st.integers(0, step - 1))
    grid = {
        "banyan_ports": some(st.integers(2, 64)),
        "hot_share": some(st.floats(0, 1)),
        "rates": some(st.text(st.characters(min_codepoint=33, categories="LNPS"), min_size=1)),
        "load": [(first + step * place) / 100 for place in range(count)],
    }
    names = data.draw(st.permutations(list(grid)))
    lines = ["format = 1", "# A comment", "", any_of('study = "queue"', "Study='QUEUE'")]
    for name in names:
        key = any_of(name, name.upper(), name.replace("_", "-"), f"--{name}", f'"{name}"')
        lone = len(grid[name]) == 1 and any_of(True, False)
        text = json.dumps(grid[name][0] if lone else grid[name], ensure_ascii=False)
        if name == "load" and any_of(True, False):
            text = f"{{from = {first / 100}, to = {last / 100}, step = {step / 100}}}"
        lines.append(f"{any_of('', '  ')}{key} = {text}{any_of('', ' # why')}")
    text = any_of("", "\ufeff") + any_of("\n", "\r\n").join(lines)
    expected = [dict(zip(names, row, strict=True)) for row in product(*map(grid.get, names))]
    assert list(read_sweep(saved(text)).settings) == expected


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


@SEEDED
@given(st.data())
def test_any_value_is_taken_or_refused_with_a_message(data):
    study = data.draw(st.sampled_from(sorted(STUDIES)))
    keys = st.sampled_from([*STUDIES[study].types, *OWN_KEYS, "from", "to", "step", "x", "y"])
    leaves = st.booleans() | st.integers() | st.floats() | st.text("ab,:@.1 ", max_size=6)
    values = st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner),
        max_leaves=4,
    )
    table = {"format": 1, "study": study} | ({"network": "ring:4"} if study == "net" else {})
    table |= data.draw(st.dictionaries(keys, values, min_size=1, max_size=2))
    with suppress(NeuroswitchError):
        text = "\n".join(f"{key} = {toml(value)}" for key, value in table.items())
        assert sweep(saved(text), dry_run=True).points > 0
    assert list(Path().glob("[!.]*")) == [Path("grid.toml")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("load = 0.3", [{"load": 0.3}]),
        ("destinations = 2", [{"destinations": 2, "routing": "source"}]),
        ("timeout = 500", [{"timeout": 500, "routing": "source"}]),
        (
            '[[case]]\nrouting = "learned"\ncontrol-share = 0.5\n[[case]]\nrouting = "ecmp"',
            [
                {"routing": "source", "control_share": 0.5, "router_timing": "ideal"},
                {"routing": "ecmp", "router_timing": "ideal"},
            ],
        ),
    ],
)
def test_a_file_of_format_1_keeps_the_routers_that_it_tunes(body, expected):
    old = read_sweep(saved(NET + body))
    assert list(old.settings) == [{"network": "ring:4"} | each for each in expected]
    assert checked_points(old, silent)
