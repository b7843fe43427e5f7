import gc

import pytest
from amaranth.back import rtlil
from amaranth.hdl import Fragment, Module, signed
from amaranth.lib.memory import Memory

from neuroswitch.fpga.rtlil import collector_paused, rtlil_text


def rams():
    m, inner, ports = Module(), Module(), []
    m.submodules.inner, m.submodules.empty = inner, Module()
    for shape, depth, init in [
        (70, 3, [1, 2**69]),
        (signed(5), 2, [-3, 4]),
        (0, 2, []),
        (1, 0, []),
    ]:
        inner.submodules += (ram := Memory(shape=shape, depth=depth, init=init))
        read, write = ram.read_port(), ram.write_port()
        ports += [read.data, write.data, write.en]
    return Fragment.get(m, None), ports


def test_the_text_is_amaranths_own():
    design, ports = rams()
    assert rtlil_text(*rams()) == rtlil.convert(design, ports=ports, emit_src=False)


def test_the_collector_runs_again_after_a_failure():
    with pytest.raises(KeyError), collector_paused():
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
