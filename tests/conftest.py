import sys
from pathlib import Path

import pytest

# The simulator's process inherits this path, and imports test benches through it.
sys.path.insert(0, str(Path(__file__).parent.parent))


@pytest.fixture
def toy(monkeypatch):
    """Add the toy core to the table of cores, and give its default parameters."""
    from neuroswitch.api.cores import CORES
    from tests.toy import TOY, ToyParameters

    monkeypatch.setitem(CORES, TOY.name, TOY)
    return ToyParameters()
