"""Where the router's registers meet the rest of it."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Value
from amaranth.lib import stream

from ..pipeline import register
from ..registers import RegisterFile
from ..streams import Stream


def forced_carrier(m: Module, file: RegisterFile, link_up: Value, link: int) -> Value:
    carrier = (link_up[link] | file["force_up"][link]) & ~file["force_down"][link]
    return register(m, carrier, f"carrier_{link}", reset=True)


def goals_in_force(m: Module, file: RegisterFile, goals: Any) -> Value:
    chosen = (Mux(own.any(), own, goals[qos]) for qos, own in enumerate(file["goal"]))
    return register(m, Cat(chosen), "goals_in_force")


def held_for_a_command(m: Module, rewards: Stream) -> Stream:
    """`rewards` through a register: the mailbox cannot wait the cycle that a command takes."""
    held: Any = stream.Signature(rewards.payload.shape()).create(path=("held_reward",))
    m.d.comb += rewards.ready.eq(~held.valid | held.ready)
    with m.If(rewards.ready):
        m.d.sync += [held.valid.eq(rewards.valid), held.payload.eq(rewards.payload)]
    return held
