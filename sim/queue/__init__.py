"""The slot-level study of an input-queued switch (Brown 1991, §4.5 and §4.8)."""
