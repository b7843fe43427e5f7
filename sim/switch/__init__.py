"""Stimulus, scoreboards, benches and studies of the packet switches."""
