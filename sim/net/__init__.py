"""The routing study of a network: scenarios, the packet-level model, and results."""
