"""Marks for single cases of a parametrized test."""

import pytest


def slow(*values, id=None):
    """A case that runs only under `make test-long`."""
    return pytest.param(*values, marks=pytest.mark.long, id=id)
