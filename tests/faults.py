"""Plant a fault in a core's Amaranth source, to show that its bench would notice."""

import pickle
import subprocess
import sys
from dataclasses import asdict
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

HOSTILE_RAM = (
    "neuroswitch.hdl.ram",
    "        return self._read.data\n",
    "        from amaranth.hdl import Mux, Signal\n"
    "        clash = Signal(reset_less=True)\n"
    "        self._m.d.sync += clash.eq(self._write.en & (self._write.addr == address))\n"
    "        return Mux(clash, ~self._read.data, self._read.data)\n",
)
"""Block RAM gives anything for a word that is being written, so this gives its complement."""


def assert_bench_fails(parameters, module, old, new, *, cycles=2000, seed=1, only=None):
    """Run the core's bench, or `only` one test, with `old` replaced by `new` in `module`.

    Returns the messages of the tests that failed. A mutant that does not build or run is an error
    of the test, and never counts as caught.
    """
    from neuroswitch.api.cores import core_of
    from neuroswitch.sim.harness import Settings
    from neuroswitch.sim.runner import run_bench

    verilog, pinout = build_mutant(parameters, module, old, new)
    settings = Settings(parameters, pinout, cycles)
    bench = core_of(parameters).bench_for(parameters)
    run = run_bench(bench, verilog, "mutant", settings, seed=seed, only=only)
    assert all(test.name != "simulation" for test in run.tests), run.log
    assert run.failures, f"The bench passed with {old!r} replaced by {new!r} in {module}."
    return [test.message for test in run.failures]


def build_mutant(parameters, module, old, new):
    """The Verilog module `mutant` and its pinout, from a process whose `module` is at fault."""
    from neuroswitch.api.cores import core_of

    source = Path(find_spec(module).origin).read_text(encoding="utf-8")
    assert source.count(old) == 1, f"{old!r} is in {module} {source.count(old)} times, not once."
    core = core_of(parameters)
    job = [module, source.replace(old, new), core.component, core.parameters, asdict(parameters)]
    child = subprocess.run(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parent.parent,
        input=pickle.dumps(job),
        capture_output=True,
    )
    assert child.returncode == 0, child.stderr.decode()
    return pickle.loads(child.stdout)


def _export_mutant(module, source, component, parameter_class, fields):
    # Nothing of the project is imported before this, so every importer gets the mutant.
    get_code = SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda loader, name: (
        compile(source, loader.path, "exec") if name == module else get_code(loader, name)
    )
    from neuroswitch.fpga.verilog import export_verilog
    from neuroswitch.sim.stimulus import Pinout

    mutant = resolve_name(component)(resolve_name(parameter_class)(**fields))
    return export_verilog(mutant, "mutant"), Pinout.of(mutant)


if __name__ == "__main__":
    pickle.dump(_export_mutant(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
