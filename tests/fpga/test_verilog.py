# amaranth: UnusedElaboratable=no
import re
from dataclasses import dataclass

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from neuroswitch.fpga.boards import BOARDS
from neuroswitch.fpga.identifiers import ModuleNameError
from neuroswitch.fpga.synthesis import synthesize
from neuroswitch.fpga.testbench import replay_testbench
from neuroswitch.fpga.tools import run_yowasp
from neuroswitch.fpga.trace import to_column
from neuroswitch.fpga.verilog import export_verilog
from neuroswitch.hdl.parameters import Parameters
from neuroswitch.hdl.ports import flat_ports
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters
from tests.simulators import amaranth_trace, assert_lint_free, icarus
from tests.toy import Accumulator, ToyParameters
from tests.toy.awkward import Awkward, awkward_stimulus

SPP_SHAPES = [
    SppParameters(),
    SppParameters(ports=1, entries=1, key_bits=1),
    SppParameters(ports=3, lanes=2, entries=5, key_bits=33, rule="paper", iterations=2),
    SppParameters(ports=5, lanes=1, entries=64, key_bits=264),
    pytest.param(SppParameters(ports=58, entries=4096), marks=pytest.mark.long),
]


def replay(folder, verilog, component, trace, standard="2005", reset_low=False):
    (folder / "dut.v").write_text(verilog)
    (folder / "tb.v").write_text(replay_testbench(component, "dut", Parameters(), trace, reset_low))
    return icarus(folder, "dut.v", "tb.v", standard=standard)


@pytest.mark.parametrize(("standard", "reset_low"), [("2005", False), ("2012", True)])
def test_verilog_behaves_as_the_amaranth_does(tmp_path, standard, reset_low):
    component = Awkward()
    trace = amaranth_trace(component, awkward_stimulus(np.random.default_rng(1), 600))
    verilog = export_verilog(Awkward(), "dut", reset_low=reset_low)
    run = replay(tmp_path, verilog, component, trace, standard, reset_low)
    assert "PASS: 600 cycles" in run.stdout


@pytest.mark.parametrize("standard", ["2005", "2012"])
@pytest.mark.parametrize("make", [Awkward, lambda: SmartPacketProcessor(SppParameters())])
def test_no_x_with_inputs_that_never_change(tmp_path, make, standard):
    component = make()
    (tmp_path / "dut.v").write_text(export_verilog(component, "dut"))
    ports = flat_ports(component)
    tied = "".join(f", .{port.name}({port.width}'d0)" for port in ports if port.is_input)
    outputs = ", ".join(f"dut.{port.name}" for port in ports if not port.is_input)
    (tmp_path / "tb.v").write_text(f"""
        module tb;
          reg clk = 0, rst = 1;
          dut dut(.clk(clk), .rst(rst){tied});
          initial repeat (100) begin
            #5 clk = 1;
            #5 clk = 0; rst = 0;
            $display("%b", {{{outputs}}});
          end
        endmodule""")
    lines = icarus(tmp_path, "dut.v", "tb.v", standard=standard).stdout.split()
    assert len(lines) == 100
    assert set("".join(lines)) == {"0", "1"}


def test_every_construct_passes_lint(tmp_path):
    assert_lint_free(tmp_path, export_verilog(Awkward(), "dut"))


@pytest.mark.parametrize("parameters", SPP_SHAPES)
def test_spp_passes_lint(tmp_path, parameters):
    assert_lint_free(tmp_path, export_verilog(SmartPacketProcessor(parameters), "dut"))


def test_header_and_ports():
    parameters = ToyParameters(data_bits=40)
    verilog = export_verilog(Accumulator(parameters), "sum", parameters=parameters)
    header, _, rest = verilog.partition("module sum (\n")
    for line in ["BSD-2-Clause", "--data-bits 40", "--operation add", "`timescale 1ns / 1ps"]:
        assert line in header
    assert [" ".join(line.split()) for line in rest.partition(");")[0].split(",")] == [
        "input wire clk",
        "input wire rst",
        "input wire [39:0] bias",
        "input wire item_valid",
        "output wire item_ready",
        "input wire [39:0] item_value",
        "input wire item_first",
        "output wire total_valid",
        "input wire total_ready",
        "output wire [39:0] total_data",
    ]


def test_one_module_with_no_paths():
    verilog = export_verilog(SmartPacketProcessor(SppParameters()), "dut")
    assert re.findall(r"(?m)^\s*module (\S+)", verilog) == ["dut"]
    assert not re.search(r"\.py|\.il\b|rules\.v|\(\* (src|hdlname|init)", verilog)


def test_text_in_a_parameter_stays_in_its_comment():
    @dataclass(frozen=True)
    class Labelled(Parameters):
        label: str = "a\nmodule b;\r"

    verilog = export_verilog(Accumulator(ToyParameters()), "dut", parameters=Labelled())
    assert "//   --label a\\nmodule b;\\r\n" in verilog


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "identifier") for name in ["", "9lives", "a b", "a-b", "../a", "a\n", "é", "a$"]),
        *((name, "keyword") for name in ["module", "table", "logic", "interface"]),
        ("x" * 101, "too long"),
        ("item_valid", "one of its ports"),
    ],
)
def test_bad_names_are_refused(name, reason):
    with pytest.raises(ModuleNameError, match=reason):
        export_verilog(Accumulator(ToyParameters()), name)


class Ram(wiring.Component):
    write_address: In(9)
    read_address: In(9)
    value: In(8)
    word: Out(8)

    def __init__(self, transparent):
        self.transparent = transparent
        super().__init__()

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = memory.Memory(shape=8, depth=512, init=[])
        write = ram.write_port()
        read = ram.read_port(transparent_for=[write] if self.transparent else [])
        m.d.comb += [write.addr.eq(self.write_address), write.data.eq(self.value), write.en.eq(1)]
        m.d.comb += [read.addr.eq(self.read_address), self.word.eq(read.data)]
        return m


@pytest.mark.parametrize("transparent", [False, True])
def test_a_ram_is_inferred_and_keeps_its_read_during_write(tmp_path, transparent):
    verilog = export_verilog(Ram(transparent), "dut")
    assert synthesize(verilog, "dut", BOARDS["ulx3s-85f"].family).area.bram == 1

    (tmp_path / "in.v").write_text(verilog)
    script = "read_verilog in.v; synth -run :fine; write_verilog -noattr inferred.v"
    run_yowasp("yosys", ["-q", "-p", script], tmp_path)
    rng, component = np.random.default_rng(1), Ram(transparent)
    inputs = {
        name: to_column(rng.integers(0, limit, 200), 9)
        for name, limit in {"rst": 1, "write_address": 3, "read_address": 3, "value": 256}.items()
    }
    inferred = (tmp_path / "inferred.v").read_text()
    assert "PASS" in replay(tmp_path, inferred, component, amaranth_trace(component, inputs)).stdout
