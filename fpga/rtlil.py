"""The text that Amaranth's `rtlil.convert` gives, without its cost for each bit of a RAM."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from amaranth.back import rtlil
from amaranth.hdl import Fragment
from amaranth.hdl._ast import SignalDict
from amaranth.hdl._ir import build_netlist


class _WordwiseEmitter(rtlil.ModuleEmitter):
    """Amaranth makes an object of every bit of a RAM's first contents."""

    def emit_memory(self, index: int, memory: Any) -> None:
        blank = copy(memory)
        blank.init = ()
        super().emit_memory(index, blank)
        width, mask = memory.width, (1 << memory.width) - 1
        if width and memory.init:
            bits = "".join(f"{word & mask:0{width}b}" for word in reversed(memory.init))
            next(reversed(self.builder.contents.values())).ports["DATA"] = f"{len(bits)}'{bits}"


def rtlil_text(design: Fragment, ports: Any) -> str:
    """Of a module `top` and those inside it, with no source paths."""
    netlist = build_netlist(design, ports, name="top")
    text, names = rtlil.Design(emit_src=False), SignalDict()
    empty = rtlil.EmptyModuleChecker(netlist)
    for index, module in enumerate(netlist.modules):
        if not empty.is_empty(index):
            attributes = {"top": 1} if index == 0 else None
            builder = text.module(".".join(module.name), attrs=attributes)
            _WordwiseEmitter(builder, netlist, module, names, empty).emit()
    return str(text)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Nearly all that elaborating makes lives to its end, and searching it doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
