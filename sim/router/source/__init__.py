"""Source forwarding: its rules as kernels, the oracles built on them, and its bench."""
