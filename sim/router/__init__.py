"""The cognitive packet router: its rules as kernels, and its bench."""
