import pytest

from neuroswitch.api.networks import read_network
from neuroswitch.sim.net.parameters import NetParameters
from neuroswitch.sim.net.study import study

DIAMOND = "source,target,delay\na,b,5\nb,d,5\na,c,8\nc,d,8\n"


@pytest.fixture
def run(tmp_path):
    """Runs a study of the links and demands given as CSV, by default one flow over two paths."""

    def run(links=DIAMOND, demands="a,d,1\n", **parameters):
        (tmp_path / "links.csv").write_text(links)
        (tmp_path / "demands.csv").write_text(f"source,target,rate\n{demands}")
        network = read_network(tmp_path / "links.csv", tmp_path / "demands.csv")
        return study(network, NetParameters(**parameters))

    return run
