"""The model of source forwarding: smart packets, acknowledgments, and data on given routes."""
