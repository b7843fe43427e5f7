"""A result of `synth`, as cells of a table."""

from neuroswitch.api.synth import SynthResult

AREA = ["LUT4", "flip-flops", "block RAMs"]


def area(result: SynthResult) -> list[str]:
    return [f"{count:,}" for count in (result.lut4, result.ff, result.bram)]


def chip(result: SynthResult) -> str:
    grade = result.speed_grade
    return f"{result.device}, speed grade {grade}" if grade else result.device


def by_seed(result: SynthResult) -> str:
    return ", ".join(f"{mhz:.1f}" for mhz in result.seed_fmax_mhz)
