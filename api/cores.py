"""The one table of cores. `gen`, `check`, `synth` and `build` work on every row."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Core:
    """Where a core's parts are. They are named, not imported, so that the program starts fast."""

    name: str
    summary: str
    parameters: str
    """`module:Class` of its parameters."""
    component: str
    """`module:Class` of its RTL, which is built from the parameters alone."""
    bench: str
    """The module of its cocotb tests."""
    advice: Mapping[str, str]
    """What to change when a design is short of "logic", "bram", "dsp" or "timing"."""


CORES = {
    core.name: core
    for core in [
        Core(
            "spp",
            "Smart packet processor: learns the best output port for each key from rewards.",
            parameters="neuroswitch.hdl.spp:SppParameters",
            component="neuroswitch.hdl.spp:SmartPacketProcessor",
            bench="neuroswitch.sim.spp.bench",
            advice={
                "logic": "lower --lanes, --entries, --key-bits or --counter-bits",
                "bram": "lower --entries, --key-bits or --lanes",
                "dsp": "lower --iterations or --lanes",
                "timing": "lower --lanes or --key-bits",
            },
        ),
    ]
}
