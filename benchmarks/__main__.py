import sys
from pkgutil import resolve_name

from .page import rewrite

PARTS = {
    "spp-fpga": "spp:against_the_paper",
    "spp-sizes": "spp:sizes",
    "spp-software": "spp:software",
    "balancer-fpga": "balancer:fpga",
    "balancer-loss": "balancer:loss",
    "arbiter-fpga": "arbiter:against_the_thesis",
    "arbiter-sizes": "arbiter:sizes",
    "wta": "wta:sizes",
    "queue-buffers": "queue:buffers",
    "queue-rounds": "queue:rounds",
    "queue-throughput": "queue:throughput",
    "queue-fairness": "queue:fairness",
    "queue-speed": "queue:speed",
    "queue-thesis": "queue:against_the_thesis",
    "switch": "switch:against_the_peer",
    "switch-sizes": "switch:sizes",
    "hybrid-memory": "hybrid:memory",
    "hybrid-fpga": "hybrid:fpga",
    "net-capacity": "net:capacity",
    "net-large-flows": "net:large_flows",
    "net-unseen": "net:unseen",
    "net-delay": "net:light_load",
    "net-recovery": "net:recovery",
    "net-speed": "net:speed",
    "net-convergence": "net_convergence:convergence",
    "router-fpga": "router:default",
    "router-sizes": "router:sizes",
    "router-source": "router:against_the_paper",
    "router-source-sizes": "router:source_sizes",
    "router-network": "router_network:against_the_model",
    "circuit-fpga": "circuit:fpga",
    "circuit-setup": "circuit:setup",
    "circuit-speed": "circuit:speed",
    "array-success": "array:success",
    "array-sizes": "array:sizes",
    "array-fpga": "array:fpga",
    "array-speed": "array:speed",
    "registers": "registers:cost",
    "host": "host:designs",
    "sweep": "sweep:scaling",
    "commands": "commands:by_size",
}
"""Each part is a `module:function` here that returns its section."""

if unknown := [name for name in sys.argv[1:] if name not in PARTS]:
    sys.exit(f"There is no part {unknown[0]!r}. The parts are: {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    print(f"Measuring {name}.", file=sys.stderr)
    section = resolve_name(f"{__package__}.{PARTS[name]}")()
    print(section)
    rewrite(name, section, list(PARTS))
