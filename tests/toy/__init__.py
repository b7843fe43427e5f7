"""A tiny core with all four parts, on which the generic commands are tested."""

from neuroswitch.api.cores import Core

from .rtl import Accumulator, ToyParameters

__all__ = ["TOY", "Accumulator", "ToyParameters"]

TOY = Core(
    "toy",
    "Running sum of a stream.",
    parameters="tests.toy:ToyParameters",
    component="tests.toy:Accumulator",
    bench="tests.toy.bench",
    advice=dict.fromkeys(["logic", "bram", "dsp", "timing"], "lower --data-bits"),
)
