"""The source agent: the user gives it a destination and a payload, and it finds the way."""

from .agent import SourceAgent

__all__ = ["SourceAgent"]
