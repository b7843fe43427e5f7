import re

from neuroswitch.fpga.families import ICE40
from neuroswitch.fpga.synthesis import synthesize
from neuroswitch.fpga.tools import run_yowasp

WORDS = [address * 167 % 251 for address in range(256)]
ROM = f"""
module rom(input clk, input [7:0] address, output reg [7:0] word);
  reg [7:0] words [0:255];
  initial begin {" ".join(f"words[{at}] = {word};" for at, word in enumerate(WORDS))} end
  always @(posedge clk) word <= words[address];
endmodule
"""


def test_a_rom_that_part_fills_an_ice40_block_keeps_its_contents(tmp_path):
    netlist = synthesize(ROM, "rom", ICE40)
    (tmp_path / "rom.il").write_bytes(netlist.rtlil)
    cells = run_yowasp("yosys", ["-q", "-p", "read_rtlil rom.il; write_json"], tmp_path)
    contents = "".join(re.findall(r'"INIT_\w": "(\w+)"', cells))
    assert netlist.area.bram == 1
    assert set(contents) == {"0", "1"}
    assert contents.count("1") == sum(word.bit_count() for word in WORDS)
