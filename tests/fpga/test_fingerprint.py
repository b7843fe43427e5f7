"""Whatever could change a component's RTL changes its fingerprint, or leaves it with none."""

import gc
import subprocess
import sys
import threading
import warnings
from dataclasses import dataclass

import pytest
from amaranth.hdl import DomainRenamer, EnableInserter, Fragment, Module, Signal
from amaranth.lib.wiring import In

from neuroswitch.api.cores import CORES
from neuroswitch.fpga.fingerprint import fingerprint
from neuroswitch.fpga.host.description import linked_core
from neuroswitch.fpga.netlist import flat_rtlil
from neuroswitch.hdl import pipeline
from neuroswitch.hdl.circuit.pathfinder import Pathfinder
from neuroswitch.hdl.circuit.pathfinder_parameters import PathfinderParameters
from neuroswitch.hdl.spp import SmartPacketProcessor, SppParameters, reward_queue
from neuroswitch.hdl.spp.learner import Learner
from neuroswitch.hdl.wta import WtaParameters
from neuroswitch.hdl.wta.wta import WinnerTakeAll
from neuroswitch.sim.circuit.rtl import _InOrder
from neuroswitch.sim.router.network.station import Station
from tests.toy import Accumulator, ToyParameters

pytestmark = pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")
SMALL = SppParameters(ports=2, entries=2, key_bits=4)


def of(component):
    return fingerprint(flat_rtlil, component)


def of_processor():
    return of(SmartPacketProcessor(SMALL))


def test_every_design_of_the_program_has_its_own():
    usual = {name: core.parameter_class() for name, core in CORES.items()}
    options = {"board": "emulated", "clock_mhz": None, "cycles_per_bit": 2}
    designs = [
        *(core.make(usual[name]) for name, core in CORES.items()),
        Station(usual["router"]),
        _InOrder(usual["clos"]),
        linked_core("spp", SmartPacketProcessor(SMALL), SMALL, **options),
    ]
    assert len({of(design) for design in designs} - {None}) == len(designs)


def test_it_outlasts_an_elaboration_and_the_process():
    before = of_processor()
    flat_rtlil(SmartPacketProcessor(SMALL))
    script = (
        "from neuroswitch.fpga.netlist import *; from neuroswitch.hdl.spp import *;"
        f"print(fingerprint(flat_rtlil, SmartPacketProcessor({SMALL!r})))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    assert before == of_processor() == elsewhere


def test_edited_code_changes_it_even_if_the_file_is_as_it_was(monkeypatch):
    before = of_processor()
    edited = pipeline.register.__code__.replace(
        co_consts=(*pipeline.register.__code__.co_consts, 1)
    )
    monkeypatch.setattr(pipeline.register, "__code__", edited)
    assert of_processor() not in (before, None)


@pytest.mark.parametrize(
    ("module", "name"), [(reward_queue, "REWARD_ROOM"), (pipeline, "_FEWEST_BITS_IN_RAM")]
)
def test_a_patched_constant_changes_it(monkeypatch, module, name):
    before = of_processor()
    monkeypatch.setattr(module, name, 2)
    assert of_processor() not in (before, None)


def test_a_port_that_a_part_declares_by_annotation_changes_it(monkeypatch):
    processor = SmartPacketProcessor(SMALL)

    def with_port(width):
        monkeypatch.setitem(Learner.__annotations__, "extra", In(width))
        return of(processor)

    assert with_port(8) == with_port(8) != with_port(9)


def test_a_component_that_was_changed_after_it_was_made_differs():
    changed = WinnerTakeAll(WtaParameters())
    changed.request.valid.name = "another"
    assert of(changed) not in (of(WinnerTakeAll(WtaParameters())), None)


def test_which_signals_are_the_same_one_counts():
    a, b = Signal(name="x"), Signal(name="x")
    assert fingerprint([a, a]) != fingerprint([a, b]) == fingerprint([b, a])


def test_a_wrapped_component_differs():
    wrappers = [lambda core: core, DomainRenamer("slow"), EnableInserter(Signal())]
    assert len({of(wrap(WinnerTakeAll(WtaParameters()))) for wrap in wrappers}) == 3


def test_one_moved_link_of_a_wiring_changes_it():
    def wired(last):
        links = [("in0", "a"), ("in1", "a"), ("a", "x"), ("a", "y"), ("a", last)]
        links += [("x", "out0"), ("y", "out1")]
        return of(Pathfinder(PathfinderParameters(wiring=links)))

    assert wired("x") == wired("x") != wired("y")


def test_code_from_outside_has_none(monkeypatch):
    class Mine(WinnerTakeAll):
        pass

    @dataclass(frozen=True)
    class MyParameters(WtaParameters):
        pass

    assert of(Accumulator(ToyParameters())) is None
    assert of(Mine(WtaParameters())) is None
    assert of(WinnerTakeAll(MyParameters())) is None
    assert fingerprint(threading.Lock()) is None
    monkeypatch.setattr(WinnerTakeAll, "elaborate", lambda self, platform: Module())
    assert of(WinnerTakeAll(WtaParameters())) is None


def test_amaranth_does_not_warn_of_a_component_that_was_spared():
    Fragment.get(Module(), None)  # It is silent until something has been elaborated.
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        of_processor()
        gc.collect()
    assert caught == []
