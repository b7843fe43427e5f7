"""Watch the smart packet processor's RTL find the quickest of four links, then find it again."""

import numpy as np

from neuroswitch.fpga.trace import to_column
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters
from neuroswitch.sim.compiled import CompiledRtl

KEY = 0x1_00000008_00000005  # QoS 1, from node 8 to node 5
PACKETS_A_LINE = 20

parameters = SppParameters()
rtl = CompiledRtl(SmartPacketProcessor(parameters))
rng = np.random.default_rng(1)


def pulse(cycles, **inputs):
    """Give the inputs for one cycle, then idle."""
    widths = rtl.pinout.widths
    stimulus = {
        name: to_column([value] + [0] * cycles, widths[name])
        for name, value in {"rst": 0, **inputs}.items()
    }
    stimulus["route_ready"] = to_column([1] * (1 + cycles), 1)
    return rtl.run(stimulus)


def send_packet(delays):
    """Ask for a port, measure the delay that way, and reward the port with 1 / delay."""
    latency = parameters.timing["lookup_latency"]
    answer = pulse(latency, lookup_valid=1, lookup_key=KEY, lookup_in_port=4, link_up=0b1111)
    port = int(answer["route_port"][latency, 0])
    reward = round(2**15 / (delays[port] * rng.uniform(0.9, 1.1)))
    visible = parameters.timing["reward_visible"]
    pulse(visible, reward_valid=1, reward_key=KEY, reward_port=port, reward_value=reward)
    return port


pulse(0, rst=1)
for delays in ([40, 25, 10, 30], [40, 25, 90, 8]):
    best = int(np.argmin(delays))
    print(f"Delays by port are {delays}, so port {best} is best. Ports taken:")
    for _ in range(5):
        ports = [send_packet(delays) for _ in range(PACKETS_A_LINE)]
        print(" ", *ports, f"  best: {ports.count(best) / len(ports):4.0%}")
print("One packet in eight takes a random port, which is how a better one is found.")
