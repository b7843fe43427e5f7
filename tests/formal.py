"""Unbounded proofs of Amaranth assertions, by the property-directed reachability engine of ABC."""

from amaranth.back import rtlil
from amaranth.hdl import ClockDomain, Module, Signal

from neuroswitch.fpga.tools import run_yowasp
from neuroswitch.hdl.pipeline import delay_flag, register
from neuroswitch.hdl.ports import flat_ports

_PREPARATION = """
read_rtlil design.il
prep -flatten -top top
async2sync
chformal -lower
memory_map
"""
_INDUCTION = f"""{_PREPARATION}
opt
tee -o induction.txt sat -tempinduct -maxsteps 1 -prove-asserts -set-assumes -set-init-zero
"""
_SCRIPT = f"""{_PREPARATION}
opt -full
techmap
setundef -undriven -anyseq
dffunmap
aigmap
opt_clean
write_aiger -zinit design.aig
design -reset
read_verilog gate.v
techmap
abc -script prove.abc
"""
# Yosys offers ABC only as a pass over some logic, so it gets one gate, and our design beside it.
_GATE = "module gate(input a, b, output y); assign y = a & b; endmodule"
_ENGINE = """
write_blif gate.blif
read_aiger design.aig
fold
strash
scleanup
scorr
dc2
pdr -nct -T {seconds}
write_status verdict.txt
read_blif gate.blif
"""


def held_while_stalled(m, stream, name):
    before = register(m, stream.payload, f"{name}_before")
    stalled = delay_flag(m, stream.valid & ~stream.ready, 1, f"{name}_stalled")
    return ~stalled | stream.valid & (stream.payload == before)


def holds(core, properties, folder, seconds=120):
    """Whether what `properties(m)` asserts is true in every reachable state of `core`.

    Every input is free in every cycle, reset included, but for what `properties` assumes.
    """
    _write_design(core, properties, folder)
    (folder / "gate.v").write_text(_GATE)
    (folder / "prove.abc").write_text(_ENGINE.format(seconds=seconds))
    (folder / "prove.ys").write_text(_SCRIPT)
    (folder / "verdict.txt").unlink(missing_ok=True)
    run_yowasp("yosys", ["prove.ys"], folder)
    verdict = (folder / "verdict.txt").read_text().split()[0]
    assert verdict in ("snl_UNSAT", "snl_SAT"), f"undecided after {seconds} s"
    return verdict == "snl_UNSAT"


def is_inductive(core, properties, folder):
    """As `holds`, for assertions so complete that a cycle's follow from those of the cycle before.

    That reaches far larger designs, but it can be False of assertions that are true.
    """
    _write_design(core, properties, folder)
    (folder / "prove.ys").write_text(_INDUCTION)
    run_yowasp("yosys", ["prove.ys"], folder)
    return "Induction step proven" in (folder / "induction.txt").read_text()


def _write_design(core, properties, folder):
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = core
    free = properties(m) or []
    ports = [domain.clk, domain.rst, *free]
    for port in flat_ports(core):
        if port.is_input:
            ports.append(Signal(port.width, name=f"free_{port.name}"))
            m.d.comb += port.value.eq(ports[-1])
    (folder / "design.il").write_text(rtlil.convert(m, ports=ports, emit_src=False))
