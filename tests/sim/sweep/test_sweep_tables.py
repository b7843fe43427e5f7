from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pytest
from scipy import stats

from neuroswitch.sim.study.plots import _edges
from neuroswitch.sim.sweep.charts import MOST_LINES, MOST_PICTURES, PlotChoices, plots
from neuroswitch.sim.sweep.jobs import Outcome
from neuroswitch.sim.sweep.measures import flattened
from neuroswitch.sim.sweep.store import Store
from neuroswitch.sim.sweep.tables import Estimate, estimate, grouped


def test_intervals_are_scipys():
    samples = np.random.default_rng(1).normal(10, 1, 7)
    expected = (7, samples.mean(), *stats.ttest_1samp(samples, 0).confidence_interval())
    assert estimate(samples.tolist()) == pytest.approx((*expected, samples.std(ddof=1)))
    for yes in (0, 18, 20):
        found = estimate([True] * yes + [False] * (20 - yes))
        assert found[1:4] == pytest.approx((yes / 20, *stats.binomtest(yes, 20).proportion_ci()))


def test_the_edges_of_an_estimate():
    assert estimate([3]) == Estimate(1, 3.0)
    assert estimate([0.1] * 3) == Estimate(3, 0.1, 0.1, 0.1, 0)
    assert estimate([0, 0, 9]).low == 0 > estimate([-1, 0, 9]).low
    assert estimate([1, 1, 0.9], most=1).high == 1 < estimate([1, 1, 0.9]).high


def test_only_seeds_with_a_number_count():
    rows = [Outcome({"size": 4, "note": "a"}), Outcome({"size": None}), Outcome({}, "failed")]
    assert grouped({}, dict(enumerate(rows))).estimates == {"size": Estimate(1, 4.0)}


def test_a_result_becomes_one_row():
    @dataclass
    class Result:
        sizes: dict
        events: tuple
        routes: tuple = (1, 2)
        wait_interval: tuple | None = None
        bulk: int = field(default=1, repr=False)

    row = flattened(Result({"1e-3": np.int64(4), "x": np.inf}, ({"at": 5},)), ["events"])
    assert row == {"sizes_1e-3": 4, "sizes_x": None, "events_1_at": 5}
    assert type(row["sizes_1e-3"]) is int


@pytest.mark.parametrize(
    "damage", ["", "[]", '{"format": 1, "meas', '{"format": 2, "measures": {}}']
)
def test_a_damaged_or_foreign_point_is_not_used(tmp_path, damage):
    store = Store(tmp_path)
    store.save({"seed": 1}, {"wait": 0.1})
    assert (store.load({"seed": 1}), store.load({"seed": 2})) == ({"wait": 0.1}, None)
    next(tmp_path.iterdir()).write_text(damage)
    assert store.load({"seed": 1}) is None


def plotted(choices=PlotChoices(), **grid):  # noqa: B008
    settings = (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))
    groups = [
        grouped(setting, {seed: Outcome({"wait": 10 * place + seed}) for seed in (1, 3)})
        for place, setting in enumerate(settings)
    ]
    return plots("queue", groups, choices.y or ["wait", "absent"], choices)


def test_a_plot_has_a_number_along_x_and_a_line_for_each_name():
    made, notes = plotted(load=[0.9, 0.5], policy=["a", "b", "c"], ports=[8])
    (plot,) = made.values()
    assert (plot.title, plot.x_label, notes) == ("queue: ports 8", "load", [])
    line = plot.lines[1]
    assert (line.label, line.x, line.y) == ("policy b", [0.5, 0.9], [42, 12])
    assert line.band[0] == pytest.approx((42 - 12.706, 42 + 12.706), abs=1e-3)


def test_the_axis_suits_its_values():
    assert plotted(ports=[4, 8, 16, 32])[0]["wait"].log_x
    assert not plotted(load=[0.1, 0.3, 0.5, 0.7, 0.9])[0]["wait"].log_x
    assert not plotted(load=[0.1, 0.5, 0.9])[0]["wait"].log_x
    named = plotted(PlotChoices(x="policy"), policy=["b", "a"], load=[0.5, 0.9])[0]["wait"]
    assert named.x_ticks == [(0, "b"), (1, "a")]
    assert not any(line.joined for line in named.lines)


def test_a_logarithmic_plot_keeps_each_band_about_its_mean_and_owns_up_to_zeros():
    groups = [
        grouped({"load": load}, {seed: Outcome({"loss": loss}) for seed, loss in enumerate(losses)})
        for load, losses in {0.5: (0, 0), 0.6: (0, 0.002), 0.7: (0.5, 0.51)}.items()
    ]
    plot = plots("net", groups, ["loss"], PlotChoices(log=True))[0]["loss"]
    (line,) = plot.lines
    lows, highs = _edges(plot, line)
    assert np.isnan(line.y[0]) and 0 < lows[1] < line.y[1] < highs[1]
    assert "cut off" in plot.note and "Means of 0" in plot.note
    plot = plots("net", groups, ["loss"], PlotChoices())[0]["loss"]
    assert plot.lines[0].y[0] == plot.lines[0].band[1][0] == 0 and plot.note.endswith("intervals.")


def test_many_lines_go_on_more_pictures_and_what_is_left_out_is_said():
    made, _ = plotted(fabric=["a", "b"], policy=list("abcdefghi"), load=[0.5, 0.9])
    assert [len(plot.lines) for plot in made.values()] == [MOST_LINES, 9 - MOST_LINES] * 2
    choices = PlotChoices(y=("wait", "absent"))
    made, notes = plotted(choices, fabric=list("abcdefghijklm"), policy=["a", "b"], load=[0.5, 0.9])
    assert (len(made), len(notes)) == (MOST_PICTURES, 2)
