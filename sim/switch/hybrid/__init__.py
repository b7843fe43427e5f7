"""The hybrid switch: its slot-level model, its study and its bench."""
