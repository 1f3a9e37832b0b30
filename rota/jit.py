"""Compilation of the hot loops.

numba's disk cache only notices edits to a kernel's own file. So a kernel calls other kernels only
within its file, and takes the protocol's numbers from that file or as arguments.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: results must be the same bits on every CPU.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, keeping the machine code on disk where that is possible."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out the Python wrapper saves compile time."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """A few lines of LLVM IR that kernels can call. LLVM lowers them for whichever CPU it runs on."""
    return cast(Callable[..., Any], intrinsic(define))


def element_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any, to: Any) -> Any:
    """Inside an instruction: the address of `array[index]`, as a pointer to the LLVM type `to`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


@instruction
def popcount(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate
