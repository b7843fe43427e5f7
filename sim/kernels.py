"""Golden models are plain Python functions. This compiles those same functions for long runs."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..fpga.files import cache_folder
from ..fpga.sources import source_digest

Integers = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS: dict[str, Callable[..., Any]] = {}


def kernel(function: Function) -> Function:
    """Mark a function that compiled kernels may call. It stays an ordinary Python function.

    Kernels take integers, floats, arrays and named tuples of those, and allocate no arrays.
    """
    _KERNELS[f"{function.__module__}.{function.__name__}"] = function
    return function


def runner(function: Function, compiled: bool) -> Function:
    """A kernel as machine code, or else as it is."""
    return _compile(function) if compiled else function


@cache
def _compile(function: Callable[..., Any]) -> Any:
    import numba

    for callee in _KERNELS.values():
        _register(callee)
    # Numba's cache notices changes only in the file of the outermost function.
    config: Any = numba.config
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = str(cache_folder("kernels", _source_digest()))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = usual_folder


# Without reference counts or checks for a zero divisor, a call between kernels costs nothing.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


@cache
def _register(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(forceinline=True, **_OPTIONS)(function)


@cache
def _source_digest() -> str:
    """Of the models, and of the RTL, from which they take their constants."""
    return source_digest(["hdl", "sim"])[:16]
