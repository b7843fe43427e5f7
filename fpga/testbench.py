"""A plain Verilog-2005 testbench that replays a trace and compares every output."""

from amaranth.lib import wiring

from neuroswitch.hdl.parameters import Parameters

from .netlist import module_ports
from .trace import Trace, to_integers
from .verilog import bit_range, file_header

# The vectors are part of the file, so that it runs from any folder. Verilog-2005 has no way to set
# an exit status: Icarus has a task of its own, and Verilator fails on $stop. The prefix `tb_`
# keeps clear of the core's port names.
_TESTBENCH = """\
// Replays {cycles} cycles that matched the golden model, and prints PASS or FAIL.
module {name};
{declarations}
  reg [{output_bits} - 1:0] tb_expected;
  reg [{vector_bits} - 1:0] tb_vectors [0:{cycles} - 1];
  integer tb_cycle;
  integer tb_errors = 0;

  {top} dut (
{connections}
  );

  initial begin
    load_vectors;
    // Apply the inputs, then compare the outputs just before the rising edge.
    for (tb_cycle = 0; tb_cycle < {cycles}; tb_cycle = tb_cycle + 1) begin
      {{{inputs}, tb_expected}} = tb_vectors[tb_cycle];
      #4 if (tb_cycle > 0) begin
{comparisons}
      end
      #1 {clock} = 1'b1;
      #5 {clock} = 1'b0;
    end
    if (tb_errors == 0) begin
      $display("PASS: %0d cycles", tb_cycle);
      $finish;
    end else begin
      $display("FAIL: %0d wrong outputs in %0d cycles", tb_errors, tb_cycle);
`ifdef __ICARUS__
      $finish_and_return(1);
`else
      $stop;
`endif
    end
  end

  task load_vectors;
    begin
{vectors}
    end
  endtask
endmodule
"""

_COMPARISON = """\
        if ({port} !== {expected}) begin
          if (tb_errors < 10)
            $display("cycle %0d: {port} is %h, not %h", tb_cycle, {port}, {expected});
          tb_errors = tb_errors + 1;
        end"""

_LITERAL_BITS = 1024
"""Icarus's lexer cannot take one literal as wide as a large core's ports."""


def bench_module_name(top: str) -> str:
    return f"{top}_tb"


def replay_testbench(
    component: wiring.Component, top: str, parameters: Parameters, trace: Trace, reset_low: bool
) -> str:
    """A module that checks the exported `top` against `trace`, from power-up."""
    ports = module_ports(component, reset_low)
    clock, reset = ports[:2]
    inputs = [port for port in ports[1:] if port.is_input]
    outputs = [port for port in ports if not port.is_input]
    values = {name: to_integers(column) for name, column in trace.items()}
    values[reset.name] = [level ^ reset_low for level in values["rst"]]
    cycles = len(values["rst"])

    def vector(cycle: int) -> str:
        return _literal("".join(f"{values[p.name][cycle]:0{p.width}b}" for p in inputs + outputs))

    comparisons, low = [], sum(port.width for port in outputs)
    for port in outputs:
        low -= port.width
        expected = f"tb_expected[{low + port.width - 1}:{low}]"
        comparisons.append(_COMPARISON.format(port=port.name, expected=expected))

    return file_header(bench_module_name(top), parameters) + _TESTBENCH.format(
        name=bench_module_name(top),
        top=top,
        cycles=cycles,
        clock=clock.name,
        declarations="\n".join(
            f"  reg {bit_range(port.width)}{port.name} = 0;"
            if port.is_input
            else f"  wire {bit_range(port.width)}{port.name};"
            for port in ports
        ),
        connections=",\n".join(f"    .{port.name}({port.name})" for port in ports),
        inputs=", ".join(port.name for port in inputs),
        vector_bits=sum(port.width for port in inputs + outputs),
        output_bits=sum(port.width for port in outputs),
        comparisons="\n".join(comparisons),
        vectors="\n".join(
            f"      tb_vectors[{cycle}] = {vector(cycle)};" for cycle in range(cycles)
        ),
    )


def _literal(bits: str) -> str:
    pieces = [bits[start : start + _LITERAL_BITS] for start in range(0, len(bits), _LITERAL_BITS)]
    literals = ", ".join(f"{len(piece)}'h{int(piece, 2):x}" for piece in pieces)
    return literals if len(pieces) == 1 else f"{{{literals}}}"
