"""The model of routers that choose each hop: the learned routing, and the baselines."""
