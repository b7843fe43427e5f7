"""What the flow needs to know about each FPGA family and device."""

from collections.abc import Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Area:
    """An amount of each resource. `lut4` includes the LUTs in carry chains and in LUT RAM."""

    lut4: int
    ff: int
    bram: int
    dsp: int


@dataclass(frozen=True)
class Family:
    name: str
    synthesis: str
    """The Yosys command."""
    synthesis_options: str
    before_synthesis: tuple[str, ...]
    """Yosys commands to run first."""
    cells: Mapping[str, tuple[str, int]]
    """For each cell type, by how its name starts: the resource it uses, and how much."""
    sites: Mapping[str, str]
    """The resource behind each line of nextpnr's utilisation table."""
    luts_per_ff: int
    """LUTs that a flip-flop may put out of use, where the two share a cell."""
    constraints_file: str
    placed_file: str
    bitstream_file: str
    default_clock_mhz: float
    bram_rows: int
    bram_bits: int
    """A block RAM at its widest is `bram_rows` by `bram_bits`."""
    bram_output_registers: int
    """Registers between a block RAM and a core, for the RAM not to limit the clock."""

    def area(self, cell_counts: Mapping[str, int]) -> Area:
        totals = {"lut4": 0, "ff": 0, "bram": 0, "dsp": 0}
        for cell, count in cell_counts.items():
            for prefix, (resource, amount) in self.cells.items():
                if cell.startswith(prefix):
                    totals[resource] += amount * count
        return Area(**totals)


ECP5 = Family(
    "ECP5",
    synthesis="synth_ecp5",
    # Wide multiplexers cost many more LUTs and gain little speed.
    synthesis_options="-nowidelut",
    # Yosys's own script, but with `-t`, which maps each register's logic as shallow as it can be.
    # Otherwise ABC saves LUTs by deepening every path to match the worst, blind to long wires.
    before_synthesis=(
        "scratchpad -set abc9.script +&scorr;&sweep;&dc2;&dch,-f,-r;&if,{W},-t;&mfs",
    ),
    cells={
        "LUT4": ("lut4", 1),
        "CCU2C": ("lut4", 2),
        "TRELLIS_DPR16X4": ("lut4", 6),
        "TRELLIS_FF": ("ff", 1),
        "DP16KD": ("bram", 1),
        "PDPW16KD": ("bram", 1),
        "MULT18X18D": ("dsp", 1),
    },
    sites={
        "TRELLIS_COMB": "lut4",
        "TRELLIS_RAMW": "lut_ram",
        "TRELLIS_FF": "ff",
        "DP16KD": "bram",
        "MULT18X18D": "dsp",
    },
    luts_per_ff=0,
    constraints_file="top.lpf",
    placed_file="top.config",
    bitstream_file="top.bit",
    default_clock_mhz=100,
    bram_rows=512,
    bram_bits=36,
    # One beside the slow RAM, and one beside the core.
    bram_output_registers=2,
)

ICE40 = Family(
    "iCE40",
    synthesis="synth_ice40",
    synthesis_options="-dsp -run map_ram:",
    # Yosys 0.71 reorders a block RAM's initial contents with XORs, through which the undefined
    # bits of a part-used word spoil the defined ones. So stop there, and define them all.
    before_synthesis=(
        "synth_ice40 -dsp -run :map_ram",
        "memory_libmap -lib +/ice40/brams.txt",
        "setundef -zero -params t:$__ICE40_RAM4K_",
    ),
    cells={
        "SB_LUT4": ("lut4", 1),
        "SB_DFF": ("ff", 1),
        "SB_RAM40_4K": ("bram", 1),
        "SB_MAC16": ("dsp", 1),
    },
    sites={"ICESTORM_LC": "logic_cell", "ICESTORM_RAM": "bram", "ICESTORM_DSP": "dsp"},
    luts_per_ff=1,
    constraints_file="top.pcf",
    placed_file="top.asc",
    bitstream_file="top.bin",
    default_clock_mhz=24,
    bram_rows=256,
    bram_bits=16,
    # The RAM is as quick as the fabric, and registers are scarce.
    bram_output_registers=0,
)

_ICE40_WITHOUT_DSP = replace(
    ICE40,
    synthesis_options=ICE40.synthesis_options.replace("-dsp ", ""),
    before_synthesis=tuple(step.replace("-dsp ", "") for step in ICE40.before_synthesis),
)

DEVICES: dict[str, tuple[Family, Area]] = {
    "LFE5U-12F": (ECP5, Area(lut4=12144, ff=12144, bram=32, dsp=28)),
    "LFE5U-25F": (ECP5, Area(lut4=24288, ff=24288, bram=56, dsp=28)),
    "LFE5U-45F": (ECP5, Area(lut4=43848, ff=43848, bram=108, dsp=72)),
    "LFE5U-85F": (ECP5, Area(lut4=83640, ff=83640, bram=208, dsp=156)),
    "iCE40UP5K": (ICE40, Area(lut4=5280, ff=5280, bram=30, dsp=8)),
    "iCE40HX1K": (_ICE40_WITHOUT_DSP, Area(lut4=1280, ff=1280, bram=16, dsp=0)),
    "iCE40HX4K": (_ICE40_WITHOUT_DSP, Area(lut4=3520, ff=3520, bram=20, dsp=0)),
    "iCE40HX8K": (_ICE40_WITHOUT_DSP, Area(lut4=7680, ff=7680, bram=32, dsp=0)),
}
"""Each device's family and size."""
DEVICES["iCE40LP1K"] = DEVICES["iCE40HX1K"]
DEVICES["iCE40LP8K"] = DEVICES["iCE40HX8K"]
DEVICES["LFE5UM-45F"] = DEVICES["LFE5UM5G-45F"] = DEVICES["LFE5U-45F"]
DEVICES["LFE5UM5G-85F"] = DEVICES["LFE5U-85F"]
