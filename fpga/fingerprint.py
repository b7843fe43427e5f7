"""A digest of a component that has not been elaborated, and of the code that would do so.

It is taken from the objects in memory, since the files may have changed since their import, and a
test may have patched a constant. Code from outside this package could read anything while it runs,
so whatever reaches such code has no fingerprint.
"""

import copyreg
import hashlib
import sys
from collections.abc import Iterable, Iterator
from dis import opmap
from functools import cache, cached_property
from importlib.metadata import version
from inspect import get_annotations
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

from amaranth.hdl import Elaboratable
from amaranth.lib.wiring import Member

_LIBRARIES = ("amaranth", "numpy")
_SCALARS = (type(None), type(...), bool, float, str, bytes, range)

# Serial numbers, places in the source, and what Python keeps for itself.
_IRRELEVANT = {
    *("duid", "src_loc", "_src_loc", "_MustUse__context", "_MustUse__used", "_MustUse__silence"),
    *("__annotations__", "__builtins__", "__loader__", "__slotnames__", "__spec__", "_abc_impl"),
}


class _UnknownError(Exception):
    """What an object will do does not follow from what it holds."""


def fingerprint(*objects: object) -> str | None:
    """Equal only for objects that hold the same data and reach the same code. None if unknown."""
    words = [sys.version, *_library_versions()]
    # Holding each object keeps its id from being used again.
    seen: dict[int, tuple[int, object]] = {}
    waiting = list(objects)
    while waiting:
        item = waiting.pop()
        if type(item) is int:
            words.append(hex(item))
        elif type(item) in _SCALARS:
            words.append(repr(item))
        elif id(item) in seen:
            words.append(f"@{seen[id(item)][0]}")
        else:
            # Whether equal tuples are one object is up to the compiler.
            if type(item) not in (tuple, frozenset):
                seen[id(item)] = len(seen), item
            try:
                parts = list(_parts(item))
            except (_UnknownError, TypeError, ValueError):  # As for a lock, or an empty cell.
                return None
            words.append(f"{type(item).__name__}/{len(parts)}")
            waiting += parts
    for _, item in seen.values():
        if issubclass(type(item), Elaboratable):
            # Amaranth warns of any that is never elaborated, as these may now not be.
            vars(item)["_MustUse__used"] = True
    return hashlib.sha256("\n".join(words).encode()).hexdigest()


def _parts(item: Any) -> Iterable[Any]:
    kind = type(item)
    if kind in (tuple, list):
        return item
    if kind in (set, frozenset):
        return sorted(item, key=repr)
    if kind in (dict, MappingProxyType):
        return _entries(item)
    if kind is ModuleType:
        return [item.__name__] if _is_library(item.__name__) else _entries(vars(item))
    if issubclass(kind, type):
        if all(_is_library(base.__module__) for base in item.__mro__):
            return item.__module__, item.__qualname__
        return kind, item.__qualname__, item.__bases__, _declared_ports(item), *_entries(vars(item))
    if kind is FunctionType:
        return _function_parts(item)
    if kind is CodeType:
        return _code_parts(item)
    if kind is MethodType:
        return item.__func__, item.__self__
    if kind is BuiltinFunctionType:
        return item.__name__, item.__self__
    if kind is property:
        return item.fget, item.fset
    if kind is cached_property:
        return [item.func]
    if kind in (GetSetDescriptorType, MemberDescriptorType):
        return [item.__name__]
    if kind in (classmethod, staticmethod, type(_is_library)):
        return [item.__wrapped__]
    return _instance_parts(item)


def _entries(mapping: Any) -> Iterator[Any]:
    for key, value in mapping.items():
        if not (type(key) is str and key in _IRRELEVANT):
            yield from (key, value)


def _declared_ports(kind: type) -> dict[str, Member]:
    """A component may take its signature from annotations, such as `data: In(8)`."""
    return {name: note for name, note in get_annotations(kind).items() if type(note) is Member}


def _function_parts(function: FunctionType) -> Iterator[Any]:
    # A decorator may have given it another's `__module__`.
    space = function.__globals__
    yield from (function.__qualname__, function.__defaults__, function.__kwdefaults__)
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    if _is_library(space["__name__"]):
        yield space["__name__"]
    else:
        yield function.__code__
        yield {name: space[name] for name in _names(function.__code__) if name in space}


def _code_parts(code: CodeType) -> Iterator[Any]:
    if opmap["IMPORT_NAME"] in code.co_code[::2]:
        raise _UnknownError
    yield from (code.co_code, code.co_exceptiontable, code.co_consts, code.co_flags)
    yield from (code.co_names, code.co_varnames, code.co_argcount, code.co_kwonlyargcount)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _instance_parts(item: Any) -> Iterable[Any]:
    """What `pickle` would keep of it, less what a frozen dataclass has worked out and cached."""
    kind = type(item)
    is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    if not _is_library(kind.__module__) and is_frozen:
        kept = (n for n in vars(item) if not isinstance(getattr(kind, n, None), cached_property))
        return kind, {name: vars(item)[name] for name in kept}
    reducer = copyreg.dispatch_table.get(kind)
    recipe = reducer(item) if reducer else item.__reduce_ex__(4)
    return kind, *([recipe] if isinstance(recipe, str) else recipe)


@cache
def _is_library(module: str) -> bool:
    """Whether a version stands for the module's code. Not for ours; any other is unknown."""
    package = module.partition(".")[0]
    if package == "neuroswitch":
        return False
    # A user's module may have the name of a standard one.
    origin = getattr(sys.modules.get(package), "__file__", None) or sys.base_prefix
    is_standard = package in sys.stdlib_module_names and origin.startswith(sys.base_prefix)
    if is_standard or package in _LIBRARIES or package.startswith("namedtuple_"):
        return True
    raise _UnknownError


@cache
def _library_versions() -> list[str]:
    return [version(name) for name in _LIBRARIES]
