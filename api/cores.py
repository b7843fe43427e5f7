"""The one table of cores. `gen`, `check`, `synth` and `build` work on every row."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from neuroswitch.hdl.parameters import ParameterError, Parameters

if TYPE_CHECKING:
    from amaranth.lib import wiring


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
    """The module of its cocotb tests. A field of its parameters may stand in it, in braces."""
    advice: Mapping[str, str]
    """What to change when a design is short of "logic", "bram", "dsp" or "timing"."""

    @property
    def parameter_class(self) -> type[Parameters]:
        return resolve_name(self.parameters)

    def bench_for(self, parameters: Parameters) -> str:
        """Return the module that tests the core with these parameters."""
        return self.bench.format_map(vars(parameters))

    def make(self, parameters: Parameters) -> "wiring.Component":
        """A new instance of the core's RTL."""
        return resolve_name(self.component)(parameters)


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
        Core(
            "balancer",
            "Load balancer: replaces an ECMP or link-aggregation hash with a learned split.",
            parameters="neuroswitch.hdl.balancer:BalancerParameters",
            component="neuroswitch.hdl.balancer:Balancer",
            bench="neuroswitch.sim.balancer.bench",
            advice={
                "logic": "lower --ports, --tag-bits or --counter-bits, or give --flowlets 0",
                "bram": "lower --destinations or --flowlets",
                "timing": "lower --ports or --depth-bits",
            },
        ),
        Core(
            "wta",
            "Winner-take-all: picks winners by priority, fairly, under any constraint sets.",
            parameters="neuroswitch.hdl.wta.wta_parameters:WtaParameters",
            component="neuroswitch.hdl.wta.wta:WinnerTakeAll",
            bench="neuroswitch.sim.wta.wta_bench",
            advice={
                "logic": "lower --ports or --priority-bits, or give smaller --sets",
                "timing": "lower --ports, --winners or --priority-bits, or give smaller --sets",
            },
        ),
        Core(
            "arbiter",
            "Arbiter of an input-queued Banyan, crossbar or other switch.",
            parameters="neuroswitch.hdl.wta.arbiter_parameters:ArbiterParameters",
            component="neuroswitch.hdl.wta.arbiter:Arbiter",
            bench="neuroswitch.sim.wta.arbiter_bench",
            advice={"logic": "lower --ports", "timing": "lower --ports or --stages-per-clock"},
        ),
        Core(
            "switch",
            "AXI4-Stream packet switch with virtual output queues.",
            parameters="neuroswitch.hdl.switch.parameters:SwitchParameters",
            component="neuroswitch.hdl.switch.switch:Switch",
            bench="neuroswitch.sim.switch.bench",
            advice={
                "logic": "lower --ports, --data-bits or --classes",
                "bram": "lower --buffer-beats, --data-bits or --ports",
                "timing": "lower --ports",
            },
        ),
        Core(
            "hybrid",
            "Large cell switch: shared memories that feed Banyans, each with its own arbiter.",
            parameters="neuroswitch.hdl.switch.hybrid.parameters:HybridParameters",
            component="neuroswitch.hdl.switch.hybrid.hybrid:Hybrid",
            bench="neuroswitch.sim.switch.hybrid.bench",
            advice={
                "logic": "lower --ports or --data-bits",
                "bram": "lower --buffer-cells or --data-bits",
                "timing": "lower --ports or --buffer-cells",
            },
        ),
        Core(
            "router",
            "Router that learns, hop by hop, how to spread traffic over a network's paths.",
            parameters="neuroswitch.hdl.router.parameters:RouterParameters",
            component="neuroswitch.hdl.router.router:Router",
            bench="neuroswitch.sim.router.{forwarding}.bench",
            advice={
                "logic": "lower --ports, --destinations or --qos-classes",
                "bram": "lower --queue-beats, --destinations or --ports",
                "timing": "lower --ports or --destinations",
            },
        ),
        Core(
            "pathfinder",
            "Path finder: a free route through any multistage circuit switch.",
            parameters="neuroswitch.hdl.circuit.pathfinder_parameters:PathfinderParameters",
            component="neuroswitch.hdl.circuit.pathfinder:Pathfinder",
            bench="neuroswitch.sim.circuit.pathfinder_bench",
            advice={
                "logic": "lower --data-bits, --ports, --stages or --fanout",
                "timing": "lower --fanout or --ports",
            },
        ),
        Core(
            "clos",
            "Controller of a three-stage Clos switch, which moves calls to make room.",
            parameters="neuroswitch.hdl.circuit.clos_parameters:ClosParameters",
            component="neuroswitch.hdl.circuit.clos:Clos",
            bench="neuroswitch.sim.circuit.clos_bench",
            advice={
                "logic": "lower --data-bits, --ports or --centres",
                "timing": "lower --ports or --centres, or give --edge-ports a power of two",
            },
        ),
        Core(
            "benes",
            "Controller of a Beneš switch: single calls, or a whole permutation.",
            parameters="neuroswitch.hdl.circuit.benes_parameters:BenesParameters",
            component="neuroswitch.hdl.circuit.benes:Benes",
            bench="neuroswitch.sim.circuit.benes_bench",
            advice={
                "logic": "lower --data-bits or --ports",
                "bram": "lower --ports",
                "timing": "lower --ports",
            },
        ),
        Core(
            "array",
            "Trainable neural array that learns to solve allocation problems.",
            parameters="neuroswitch.hdl.array.parameters:ArrayParameters",
            component="neuroswitch.hdl.array.array:NeuralArray",
            bench="neuroswitch.sim.array.bench",
            advice={
                "logic": "lower --rows, --cols or --weight-bits",
                "bram": "lower --rows, --cols or --weight-bits, or leave out --weight-error",
                "dsp": "leave out --gain-error and --output-noise",
                "timing": "lower --rows or --cols",
            },
        ),
    ]
}


def core_of(parameters: Parameters) -> Core:
    """The core that these parameters describe."""
    # Comparing names first spares importing every other core.
    names = {base.__name__ for base in type(parameters).__mro__}
    for core in CORES.values():
        _, name = core.parameters.split(":")
        if name in names and isinstance(parameters, core.parameter_class):
            return core
    known = ", ".join(core.parameters.replace(":", ".") for core in CORES.values())
    raise ParameterError(f"{parameters!r} is not a core's parameters; give one of: {known}.")


def default_top(parameters: Parameters) -> str:
    """The name of a core's Verilog module, unless the user gives another."""
    return f"neuroswitch_{core_of(parameters).name}"
