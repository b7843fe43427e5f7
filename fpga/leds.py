"""Lighting a board's LEDs."""

from collections.abc import Sequence

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Value
from amaranth.lib import io

from .boards import Led


def drive_leds(m: Module, platform: Platform, lights: Sequence[tuple[Led, Value]]) -> None:
    """Light each LED while any of its values is 1. An RGB LED's other colours stay dark."""
    for resource, number in dict.fromkeys(led[:2] for led, _ in lights):
        pins = platform.request(resource, number, dir="-")
        colours = "rgb" if resource == "rgb_led" else [None]
        for colour in colours:
            buffer = io.Buffer("o", getattr(pins, colour) if colour else pins)
            m.submodules += buffer
            lit = Cat(value for led, value in lights if led == (resource, number, colour))
            m.d.comb += buffer.o.eq(lit.any())  # type: ignore[attr-defined]
