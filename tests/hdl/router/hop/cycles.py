"""Runs one part of hop forwarding, cycle by cycle, in Amaranth's own simulator."""

from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any

from amaranth.lib import wiring
from amaranth.sim import Simulator

from neuroswitch.hdl.router import RouterParameters


def hop(**options: Any) -> RouterParameters:
    """Return the parameters of a router with hop forwarding."""
    return RouterParameters(forwarding="hop", **options)


def simulate(part: wiring.Component, bench: Callable[[Any], Any]) -> None:
    """Run a test bench to its end."""
    simulator = Simulator(part)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()


def run(
    part: wiring.Component, inputs: Iterable[Mapping[str, Any]], latency: int = 0
) -> list[dict[str, Any]]:
    """Apply one mapping of ports a cycle, and return every output `latency` cycles after each."""
    names = [name for name, port in part.signature.members.items() if port.flow == wiring.Out]
    outputs = []

    async def bench(context: Any) -> None:
        for values in [*inputs, *[{}] * latency]:
            for name, value in values.items():
                context.set(getattr(part, name), value)
            outputs.append({name: context.get(getattr(part, name)) for name in names})
            await context.tick()

    simulate(part, bench)
    return outputs[latency:]


def any_size(random: Random, bits: int) -> int:
    """Return a number of up to so many bits, as likely to be near either end as in the middle."""
    value = random.getrandbits(random.randint(0, bits))
    return value if random.random() < 0.8 else 2**bits - 1 - value
