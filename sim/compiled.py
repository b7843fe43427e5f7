"""Any component's RTL, compiled to native code through CXXRTL and run in batches of cycles."""

import ctypes
import weakref

from amaranth.lib import wiring

from neuroswitch.fpga.trace import Trace

from .cxxrtl import build_library
from .stimulus import Pinout, blank_column


class CompiledRtl:
    """One running instance of a component, from power-up. Its build is cached."""

    def __init__(self, component: wiring.Component) -> None:
        self.pinout = Pinout.of(component)
        library = ctypes.CDLL(str(build_library(component, self.pinout)))
        library.create.restype = ctypes.c_void_p
        self._simulation = ctypes.c_void_p(library.create())
        self._run = library.run
        weakref.finalize(self, library.destroy, self._simulation)

    def run(self, stimulus: Trace) -> Trace:
        """Run one cycle for each row of `stimulus`, from where the last call left off.

        The result has every port, with the inputs as they were applied: see `sim.stimulus`.
        """
        stimulus = self.pinout.complete(stimulus)
        cycles = len(stimulus["rst"])
        trace = {name: blank_column(cycles, width) for name, width in self.pinout.widths.items()}
        self._run(
            self._simulation, ctypes.c_size_t(cycles), _addresses(stimulus), _addresses(trace)
        )
        return trace


def _addresses(trace: Trace) -> ctypes.Array[ctypes.c_void_p]:
    return (ctypes.c_void_p * len(trace))(*(column.ctypes.data for column in trace.values()))
