"""Compiles the hot loops with numba, and keeps their machine code on disk."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from rota.code_version import code_version

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: results must be the same bits on every CPU.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, when it is first called.

    The machine code is kept on disk where that is possible. It is made again after an edit to the
    function's file, or to any module that the file imports, in whatever way and at any depth.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache folder is writable
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out the Python wrapper saves compile time."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call a few lines of LLVM IR. LLVM translates them for whichever CPU it runs on."""
    return cast(Callable[..., Any], intrinsic(define))


@instruction
def popcount(typing_context: Any, word: Any) -> Any:
    """In a kernel, count the bits that are set in a 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


@instruction
def pointer(typing_context: Any, address: Any, element: Any) -> Any:
    """In a kernel, treat an address as an array without bounds: `pointer(address, np.int32)[i]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(element.instance_type)(numba.uint64, element), generate


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's own cache watches only the kernel's file, though imported code and constants are built in."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = code_version(function.__module__)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(signature, codegen), self._sources
