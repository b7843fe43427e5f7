import pytest

from neuroswitch.sim.icarus import with_ram_loops
from tests.simulators import icarus


def ram(name, words):
    lines = "".join(f"    {name}[{word}] = 8'h{value:02x};\n" for word, value in words)
    return f"  reg [7:0] {name} [3:0];\n  initial begin\n{lines}  end\n"


@pytest.mark.parametrize("name", ["plain", "\\core.a$1 "])
def test_only_a_run_of_equal_words_becomes_a_loop_and_each_word_is_as_it_was(tmp_path, name):
    rams = {
        name: [(0, 7), (1, 7), (2, 7)],
        "varied": [(0, 7), (1, 8), (2, 7), (3, 7)],
        "with_a_gap": [(0, 7), (2, 7)],
    }
    words = ", ".join(f"{each}[{word}]" for each in rams for word in range(4))
    verilog = "module m;\n" + "".join(map(ram, rams, rams.values()))
    verilog += f"  initial #1 $displayh({words});\nendmodule\n"
    assert with_ram_loops(verilog).count("initial for") == 1
    for text in (verilog, with_ram_loops(verilog)):
        (tmp_path / "m.v").write_text(text)
        shown = icarus(tmp_path, "m.v", standard="2012").stdout
        assert shown.strip() == "070707xx" + "07080707" + "07xx07xx"
