"""The router in simulation: its packets, its rules, its benches, and whole networks of it."""
