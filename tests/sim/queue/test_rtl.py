import pytest

from neuroswitch.api import queue
from neuroswitch.sim.queue.parameters import QueueParameters


def assert_engines_agree(**options):
    model, rtl = (queue(QueueParameters(engine=each, **options)) for each in ("model", "rtl"))
    assert model.sent > 0
    assert model == rtl


def test_the_rtl_gives_the_models_result_with_saturated_backlogs():
    assert_engines_agree(ports=4, traffic="batch", high_share=0.2, slots=5000)


@pytest.mark.long
@pytest.mark.parametrize(
    "options",
    [{}, {"fabric": "crossbar"}, {"policy": "islip", "ports": 5}, {"policy": "proposing"}],
    ids=str,
)
def test_the_engines_agree_over_a_million_slots(options):
    assert_engines_agree(high_share=0.1, slots=1_000_000, **options)


@pytest.mark.long
def test_the_engines_agree_on_fields_that_straddle_words():
    assert_engines_agree(ports=32, high_share=0.1, slots=20_000)
