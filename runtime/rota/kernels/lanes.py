"""Vector instructions for kernels, written as ordinary arithmetic.

A function marked `@vectorised` runs once, while a kernel that calls it is being compiled. Its numbers
arrive as `Lanes` and its arrays as `Memory`, and each operation on them writes one instruction into the
kernel. So its Python loops are unrolled, and it chooses with `where`, never with `if`:

    @vectorised
    def double_eight(numbers: Memory, at: Lanes) -> None:
        numbers.store(at, numbers.load(at) * 2)

The instructions are LLVM's, which it translates to AVX-512, AVX2, NEON or plain code, with equal results.
"""

import inspect
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target
from numpy.typing import DTypeLike

from rota.kernels.jit import instruction

LANES = 8

_NO_FRACTION = 1.5 * 2**23  # a float32 near this is a whole number
_Operator = Callable[["Lanes", Any], "Lanes"]

_writer: ContextVar[Any] = ContextVar("writer")
# For each choice among eight lanes, the numbers of the chosen ones, moved to the front.
_CHOSEN = bytearray(
    lane for bits in range(1 << LANES) for lane in sorted(range(LANES), key=lambda i: not bits >> i & 1)
)


def _cpu_rounds() -> bool:
    """Only x86 before SSE4.1, which numba's "generic" CPU stands for, has no instruction for it."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    return not triple.startswith("x86") or "+sse4.1" in features or "+avx" in features


def _bits(dtype: np.dtype[Any]) -> int:
    return 1 if dtype.kind == "b" else 8 * dtype.itemsize


def _llvm_type(dtype: np.dtype[Any], count: int) -> Any:
    floats = {4: ir.FloatType(), 8: ir.DoubleType()}
    element = floats[dtype.itemsize] if dtype.kind == "f" else ir.IntType(_bits(dtype))
    return ir.VectorType(element, count) if count > 1 else element


def _operator(for_floats: str, for_signed: str = "", for_unsigned: str = "") -> "_Operator":
    def apply(left: "Lanes", right: "Lanes | float") -> "Lanes":
        a, b = _alike(left, right)
        name = {"f": for_floats, "i": for_signed}.get(a.dtype.kind, for_unsigned or for_signed)
        return Lanes(getattr(_writer.get(), name)(a.value, b.value), a.dtype)

    return apply


def _comparison(symbol: str) -> "_Operator":
    def apply(left: "Lanes", right: "Lanes | float") -> "Lanes":
        a, b = _alike(left, right)
        name = {"f": "fcmp_ordered", "i": "icmp_signed"}.get(a.dtype.kind, "icmp_unsigned")
        return Lanes(getattr(_writer.get(), name)(symbol, a.value, b.value), np.bool_)

    return apply


class Lanes:
    """One or more numbers of one type, side by side in a register.

    Operators work lane by lane. A single number is repeated to fit, and a Python number takes the type of
    the other side. Types never widen by themselves, and whole numbers wrap around.
    """

    def __init__(self, value: Any, dtype: DTypeLike) -> None:
        self.value, self.dtype = value, np.dtype(dtype)
        self.count: int = getattr(value.type, "count", 1)

    __add__, __sub__, __mul__ = _operator("fadd", "add"), _operator("fsub", "sub"), _operator("fmul", "mul")
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __truediv__, __lshift__, __rshift__ = (
        _operator("fdiv"),
        _operator("", "shl"),
        _operator("", "ashr", "lshr"),
    )
    __lt__, __le__, __gt__, __ge__ = _comparison("<"), _comparison("<="), _comparison(">"), _comparison(">=")
    __eq__: Any = _comparison("==")
    __ne__: Any = _comparison("!=")

    def __invert__(self) -> "Lanes":
        return Lanes(_writer.get().not_(self.value), self.dtype)

    def __abs__(self) -> "Lanes":
        return self.call("fabs") if self.dtype.kind == "f" else maximum(self, self * -1)

    def __bool__(self) -> bool:
        raise TypeError("lanes have no value until the kernel runs; choose with `where`")

    def call(self, name: str) -> "Lanes":
        """Apply one of LLVM's functions to each lane, such as "ceil", "floor" or "ctpop"."""
        if name in ("ceil", "floor") and self.dtype == np.float32 and not _cpu_rounds():
            # LLVM would call the C library for each lane. This is exact up to four million.
            nearest = self + _NO_FRACTION - _NO_FRACTION
            if name == "ceil":
                return where(nearest < self, nearest + 1, nearest)
            return where(nearest > self, nearest - 1, nearest)
        return Lanes(_call_llvm(name, self, self.value.type), self.dtype)

    def astype(self, dtype: DTypeLike) -> "Lanes":
        """Convert each lane as NumPy does. A float that does not fit gives a lane that must not be used."""
        old, new = self.dtype, np.dtype(dtype)
        if "f" in (old.kind, new.kind):
            floats = "fpext" if new.itemsize > old.itemsize else "fptrunc"
            name = floats if old.kind == new.kind else "fptosi" if old.kind == "f" else "sitofp"
        elif new.itemsize < old.itemsize:
            name = "trunc"
        else:
            name = "sext" if old.kind == "i" else "zext"
        return Lanes(getattr(_writer.get(), name)(self.value, _llvm_type(new, self.count)), new)

    def narrow(self, dtype: DTypeLike) -> "Lanes":
        """Convert to a smaller type of whole number. What does not fit becomes the nearest that does."""
        limits = np.iinfo(np.dtype(dtype).name)
        return minimum(maximum(self, limits.min), limits.max).astype(dtype)

    def view(self, dtype: DTypeLike) -> "Lanes":
        """Read the same bits as another type. Truth values are one bit each, the first lane lowest."""
        new = np.dtype(dtype)
        count = self.count * _bits(self.dtype) // _bits(new)
        return Lanes(_writer.get().bitcast(self.value, _llvm_type(new, count)), new)

    def pick(self, lanes: Sequence[int], second: "Lanes | None" = None) -> "Lanes":
        """Take these lanes, in this order. The lanes of `second` are numbered on from the last of ours."""
        writer, value = _writer.get(), self.value
        if self.count == 1:
            value = writer.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, _int32(0))
        other = value if second is None else second.value
        return Lanes(writer.shuffle_vector(value, other, constant(lanes, np.int32).value), self.dtype)

    def total(self) -> "Lanes":
        """Add up the lanes, which must be whole numbers."""
        return Lanes(_call_llvm("vector.reduce.add", self, self.value.type.element), self.dtype)


class Memory:
    """An array or pointer, seen as one flat run of elements. Nothing checks its bounds."""

    def __init__(self, start: Any, dtype: DTypeLike) -> None:
        self._start, self._dtype = start, np.dtype(dtype)

    def __getitem__(self, at: Lanes | int) -> Lanes:
        return self.load(at, 1)

    def __add__(self, elements: Lanes | int) -> "Memory":
        return Memory(self._address(elements, _llvm_type(self._dtype, 1)), self._dtype)

    def view(self, dtype: DTypeLike) -> "Memory":
        """See the same memory as elements of another type."""
        return Memory(self._address(0, _llvm_type(np.dtype(dtype), 1)), dtype)

    def load(self, at: Lanes | int, count: int = LANES) -> Lanes:
        """Read `count` elements in a row."""
        kind = _llvm_type(self._dtype, count)
        return Lanes(_writer.get().load(self._address(at, kind), align=1, typ=kind), self._dtype)

    def store(self, at: Lanes | int, lanes: Lanes) -> None:
        """Write the lanes' bits, one lane after the other."""
        _writer.get().store(lanes.value, self._address(at, lanes.value.type), align=1)

    def raise_to(self, at: Lanes, floats: Lanes) -> None:
        """Replace each element by its lane, if that is greater."""
        # Without the fence LLVM makes this a masked store, which takes AMD's CPUs ten times as long.
        self.store(at, maximum(floats, self.load(at, floats.count)).call("arithmetic.fence"))

    def _address(self, at: Lanes | int, kind: Any) -> Any:
        index = at.astype(np.int64).value if isinstance(at, Lanes) else ir.IntType(64)(int(at))
        return _writer.get().bitcast(_writer.get().gep(self._start, [index]), kind.as_pointer())


def constant(numbers: Sequence[float], dtype: DTypeLike) -> Lanes:
    """Make lanes that hold these numbers."""
    values = np.array(numbers, dtype).tolist()
    kind = _llvm_type(np.dtype(dtype), len(values))
    return Lanes(ir.Constant(kind, values if len(values) > 1 else values[0]), dtype)


def lane_numbers(dtype: DTypeLike = np.int32, count: int = LANES) -> Lanes:
    """Make lanes that hold 0, 1, 2 and so on."""
    return constant(range(count), dtype)


def as_lanes(numbers: Sequence[Lanes]) -> Lanes:
    """Make lanes of single numbers."""
    value = ir.Constant(_llvm_type(numbers[0].dtype, len(numbers)), None)
    for lane, number in enumerate(numbers):
        value = _writer.get().insert_element(value, number.value, _int32(lane))
    return Lanes(value, numbers[0].dtype)


def where(condition: Lanes, if_true: Lanes, if_false: Lanes | float) -> Lanes:
    """Choose lane by lane, as `np.where` does."""
    a, b = _alike(if_true, if_false, condition.count)
    return Lanes(_writer.get().select(condition.value, a.value, b.value), a.dtype)


def minimum(first: Lanes, *others: Lanes | float) -> Lanes:
    """Take the least in each lane."""
    for other in others:
        first = where(first < other, first, other)
    return first


def maximum(first: Lanes, *others: Lanes | float) -> Lanes:
    """Take the greatest in each lane."""
    for other in others:
        first = where(first > other, first, other)
    return first


def append(chosen: Lanes, length: Lanes, *lists: tuple[Memory, Lanes]) -> Lanes:
    """Add the chosen ones of eight lanes to lists of the same length, and return the new length.

    Eight elements are always written, so each list needs that much room after its end.
    """
    writer, bits = _writer.get(), chosen.view(np.uint8).astype(np.int64)
    table = (
        cgutils.global_constant(writer.module, "chosen", cgutils.make_bytearray(_CHOSEN))
        if "chosen" not in writer.module.globals
        else writer.module.globals["chosen"]
    )
    order = (
        Memory(writer.bitcast(table, ir.IntType(8).as_pointer()), np.uint8)
        .load(bits * LANES)
        .astype(np.int32)
    )
    for memory, lanes in lists:
        packed = (lanes.pick([0] * LANES) if lanes.count == 1 else lanes).value
        # LLVM turns this loop into one permutation, where the CPU has such an instruction.
        for lane in range(LANES if lanes.count > 1 else 0):
            source = writer.extract_element(order.value, _int32(lane))
            packed = writer.insert_element(packed, writer.extract_element(lanes.value, source), _int32(lane))
        memory.store(length, Lanes(packed, lanes.dtype))
    return length + bits.call("ctpop")


def vectorised(function: Callable[..., Lanes | None]) -> Callable[..., Any]:
    """Let kernels call a function of `Lanes` and `Memory`. It returns one whole number, or None."""
    returns_number = function.__annotations__["return"] is not None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def wrap(kind: Any, value: Any) -> Lanes | Memory:
            if isinstance(kind, numba.types.Array):
                value = context.make_array(kind)(context, builder, value).data
            if isinstance(kind, numba.types.Array | numba.types.CPointer):
                return Memory(value, str(kind.dtype))
            return Lanes(value, str(kind))

        _writer.set(builder)
        result = function(*map(wrap, signature.args, arguments))
        return context.get_dummy_value() if result is None else result.astype(np.int64).value

    def define(typing_context: Any, *kinds: Any) -> Any:
        return (numba.int64 if returns_number else numba.void)(*map(numba.types.unliteral, kinds)), generate

    # numba reads the names of the parameters, and expects one more in front.
    names = ["typing_context", *inspect.signature(function).parameters]
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    vars(define)["__signature__"] = inspect.Signature(parameters)
    return instruction(define)


def _alike(a: Lanes, b: Lanes | float, count: int = 1) -> tuple[Lanes, Lanes]:
    b = b if isinstance(b, Lanes) else constant([b], a.dtype)
    if a.dtype != b.dtype:
        raise TypeError(f"lanes of {a.dtype} met lanes of {b.dtype}; convert one with `astype`")
    count = max(a.count, b.count, count)
    return a.pick([0] * count) if a.count < count else a, b.pick([0] * count) if b.count < count else b


def _call_llvm(name: str, argument: Lanes, returns: Any) -> Any:
    writer, dtype = _writer.get(), argument.dtype
    suffix = (
        f"v{argument.count}" * (argument.count > 1)
        + f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"
    )
    kind = ir.FunctionType(returns, [argument.value.type])
    return writer.call(
        cgutils.get_or_insert_function(writer.module, kind, f"llvm.{name}.{suffix}"), [argument.value]
    )


def _int32(number: int) -> Any:
    return ir.IntType(32)(number)
