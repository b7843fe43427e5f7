import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest

from neuroswitch.hdl.parameters import ParameterError
from neuroswitch.hdl.wta.constraints import Constraints
from neuroswitch.hdl.wta.fabric import standard_fabric
from neuroswitch.hdl.wta.wta_parameters import WtaParameters


def test_sets_in_any_form_become_plain_data():
    parameters = WtaParameters(sets=iter([{2, 0}, (np.arange(1, 5), np.int64(2)), (5, 4)]))
    assert (parameters.ports, parameters.sets) == (6, (((0, 2), 1), ((1, 2, 3, 4), 2), ((4, 5), 1)))
    copies = [pickle.loads(pickle.dumps(parameters)), WtaParameters(**asdict(parameters))]
    assert copies == [parameters, parameters]
    assert replace(parameters, ports=9).constraints.size == 9
    assert WtaParameters(sets=Constraints([[0, 1]], size=5)).ports == 5


def test_an_array_of_sets_has_the_ports_that_it_names():
    assert WtaParameters(sets=np.array([[0, 1], [1, 2]])).ports == 3
    assert WtaParameters(sets=np.array([[0, 5]])).ports == 6


def test_repeated_sets_and_those_that_bind_nobody_are_no_overlap():
    parameters = WtaParameters(sets=[[0, 1], [1, 0], [1], ([0, 1, 2], 3)])
    assert not parameters.overlapping and parameters.timing["interval"] == 1


@pytest.mark.parametrize(("name", "rivals"), [("crossbar", 30), ("banyan", 47)])
def test_the_sets_of_a_16_port_switch(name, rivals):
    parameters = WtaParameters(sets=Constraints.of_fabric(standard_fabric(name, 16)))
    assert (parameters.ports, parameters.most_rounds, parameters.most_losses) == (256, 16, rivals)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ports": 3, "winners": 4}, "--winners is 4, but --ports is 3"),
        ({"ports": 145}, "10,440 pairs of rivals.*lower --ports to 144"),
        ({"sets": [range(200), range(1, 201)]}, "fewer or smaller sets"),
        ({"sets": [[0, 1024]]}, "1025 inputs"),
        ({"sets": [[0, 1]], "winners": 1}, "leave out --winners"),
        ({"sets": [[0, 4]], "ports": 4}, "name input 4, but there are 4"),
        ({"sets": []}, "no sets"),
        ({"sets": "sets.csv"}, "give a list"),
        ({"sets": [0, 1]}, "Set 0 is 0"),
        ({"sets": [[0, 1], []]}, "Set 1 is empty"),
        ({"sets": [[0, 1, 1]]}, "input 1 more than once"),
        ({"sets": [[0, -1]]}, "has input -1"),
        ({"sets": [[0, 1.5]]}, "has input 1.5"),
        ({"sets": [([0, 1], 0)]}, "has winners 0"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ParameterError, match=message):
        WtaParameters(**options)
