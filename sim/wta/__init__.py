"""Golden models and benches of the winner-take-all circuits and the arbiters."""
