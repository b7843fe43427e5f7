import numpy as np
import pytest

from neuroswitch.sim.queue.tails import GeometricTail, counted_buffers, fitted_buffers


@pytest.mark.parametrize("ratio", [0.2, 0.6, 0.95])
def test_both_methods_find_a_known_geometric_tail(ratio):
    counts = np.rint(1e15 * (1 - ratio) * ratio ** np.arange(700)).astype(np.int64)
    least = {
        loss: next(size for size in range(999) if ratio ** (size + 1) < float(loss))
        for loss in ("1e-3", "1e-6", "1e-9")
    }
    assert GeometricTail.fit(counts).ratio == pytest.approx(ratio)
    assert fitted_buffers(counts) == counted_buffers(counts) == least


def test_the_fit_takes_the_shortest_tail_of_over_one_percent():
    tail = GeometricTail.fit(np.array([900, 80, 10, 6, 4]))
    assert (tail.start, tail.share) == (2, 0.02)
    assert tail.ratio == pytest.approx(0.7 / 1.7)


def test_a_queue_that_never_passes_one_cell_needs_one():
    assert set(fitted_buffers(np.array([10, 90])).values()) == {1}


def test_a_loss_too_rare_for_the_run_is_not_counted():
    counts = np.array([900_000, 99_500, 500])
    assert counted_buffers(counts) == {"1e-3": 1, "1e-6": None, "1e-9": None}
