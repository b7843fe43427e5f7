"""Two instructions of the processor, for kernels, and what they mean in plain Python."""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload

_INLINE: dict[str, Any] = {"strict": False, "jit_options": {"forceinline": True, "_nrt": False}}


def lowest_bit(mask: int) -> int:
    """The number of the lowest set bit."""
    return int(mask & -mask).bit_length() - 1


def prefetch(array: Any, offset: int) -> None:
    """Start to bring the byte at `offset` into the cache. It need not be within the array."""


@overload(lowest_bit, **_INLINE)
def _compiled_lowest_bit(mask: Any) -> Any:
    return lambda mask: trailing_zeros(mask)  # type: ignore[call-arg]


@overload(prefetch, **_INLINE)
def _compiled_prefetch(array: Any, offset: Any) -> Any:
    return lambda array, offset: _prefetch(array.ctypes.data + offset)  # type: ignore[call-arg]


@intrinsic
def _prefetch(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, kept in every level, as data.
        builder.call(
            function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *map(word, (0, 3, 1))]
        )

    return types.void(types.intp), generate
