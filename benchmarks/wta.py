"""The winner-take-all core's speed and area."""

import numpy as np

from neuroswitch.api import synth
from neuroswitch.hdl.wta.constraints import Constraints
from neuroswitch.hdl.wta.fabric import standard_fabric
from neuroswitch.hdl.wta.wta_parameters import WtaParameters
from neuroswitch.sim.wta.wta import WtaModel

from .page import table


def sizes() -> str:
    def switch(name: str, ports: int) -> WtaParameters:
        return WtaParameters(sets=Constraints.of_fabric(standard_fabric(name, ports)))

    cases = {
        "1 of 8": WtaParameters(),
        "1 of 32": WtaParameters(ports=32),
        "4 of 16": WtaParameters(ports=16, winners=4),
        "4×4 Banyan": switch("banyan", 4),
        "8×8 crossbar": switch("crossbar", 8),
    }
    rows = []
    for name, parameters in cases.items():
        result, rounds = synth(parameters, board="ulx3s-85f", seeds=1), _rounds(parameters)
        latency = np.mean([parameters.latency(each) for each in rounds])
        interval = np.mean([parameters.interval(each) for each in rounds])
        mhz, area = result.fmax_mhz, [f"{result.lut4:,}", f"{result.ff:,}"]
        times = [f"{1000 * latency / mhz:.0f}", f"{mhz / interval:.0f}"]
        rows.append([name, mhz, *area, f"{np.mean(rounds):.1f}", *times])
    heading = ["sets", "MHz", "LUT4", "flip-flops", "mean rounds", "mean latency, ns"]
    return f"""## Winner-take-all

`neuroswitch synth wta --board ulx3s-85f --seeds 1`, with 2-bit priorities. Rounds are the model's,
for 1,000 requests in which each input competes with probability 1/2 and a random priority.

{table([*heading, "million decisions/s"], rows)}"""


def _rounds(parameters: WtaParameters) -> list[int]:
    rng, model, ports = np.random.default_rng(1), WtaModel(parameters), parameters.ports
    requests = ((rng.integers(0, 2, ports), rng.integers(0, 4, ports)) for _ in range(1000))
    return [model.decide(*request).rounds for request in requests]
