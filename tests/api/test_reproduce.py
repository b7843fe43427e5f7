import pytest

from neuroswitch.api import reproduce


def records(result):
    return [dict(zip(result.columns, row, strict=True)) for row in result.rows]


def test_the_processors_worked_cases_are_within_two_last_bits():
    result = reproduce("spp-cases")
    assert [abs(row["difference"]) <= 2 for row in records(result)] == [True] * 6
    assert [claim.holds for claim in result.claims] == [True, True]


def test_a_table_sets_the_thesis_beside_the_model_and_the_arbiter():
    rows = records(reproduce("table-4.1a", ports=8, slots=2000))
    assert len(rows) == 27
    assert [row["thesis"] for row in rows[:9]] == [5, 8, 12, 11, 20, 29, 30, 57, 84]
    light = [row for row in rows if (row["load"], row["loss"]) == (0.5, "1e-3")]
    assert all(abs(row["model"] - row["thesis"]) <= 1 and row["arbiter"] for row in light)


def test_a_figure_tests_its_claims_and_writes_its_files(tmp_path):
    result = reproduce("figure-4.7", ports=4, slots=2000, output=tmp_path)
    assert result.claims[0].holds
    assert {path.suffix for path in tmp_path.glob("figure-4.7.*")} == {".json", ".csv", ".png"}


@pytest.mark.long
@pytest.mark.parametrize("number", range(5, 10))
def test_the_figures_have_the_order_that_the_text_states(number):
    claims = reproduce(f"figure-4.{number}").claims
    assert claims
    assert [claim for claim in claims if not claim.holds] == []


@pytest.mark.long
def test_batches_need_buffers_of_the_thesiss_order():
    rows = records(reproduce("table-4.1b", ports=8))
    assert len(rows) == 18
    assert all(1 / 3 < row["model/thesis"] < 3 for row in rows)
