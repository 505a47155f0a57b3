"""Sixteen floats that a kernel treats as one value, held in the processor's vector registers.

Numba vectorizes long loops by itself, but keeps their partial sums in memory and pays a toll
at the start of each. The loops of k-means, over columns and over centers, are too short for
that. Lanes take `+ - * /`, also with a number, and the functions below, which work only inside
kernels. LLVM splits them into whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from archclust.core.compiled import Function

LANES = 16
Lanes = Any
#: Passing this for a plain 0 keeps Numba from compiling the callee again for that one value.
ZERO = cast(int, np.int64(0))

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)
# Numba's stubs know neither that an intrinsic is called without its first argument, nor `_nrt`.
intrinsic: Any = extending.intrinsic
njit: Any = numba.njit


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it, where its lanes can stay in registers.

    It may not allocate. In return it counts no references, which would cost more than its work.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiler = njit(_nrt=False, error_model="numpy", fastmath={"contract"}, **options)
    return cast(Function, compiler(function))


class _LanesType(types.Type):
    """Numba's name for the vector."""


_lanes = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a plain number is repeated in every lane."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _lanes:
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))
        vectors.append(value)
    return vectors


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that hands `build` the builder and one vector per argument."""
    return lambda context, builder, *call: build(builder, *_vectors(context, builder, *call))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = [*cgutils.unpack_tuple(builder, values[1]), context.get_constant(types.intp, 0)]
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _holds_lanes(array: Any, index: Any) -> bool:
    return array.dtype == types.float64 and array.layout == "C" and array.ndim == len(index) + 1


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for a tuple `index` and a float array whose last axis has LANES entries."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=8)

    return (_lanes(array, index), generate) if _holds_lanes(array, index) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, the reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, index, _lanes), generate) if _holds_lanes(array, index) else None


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _lanes(number), _lanewise(lambda builder, vector: vector)


def _chooser(comparison: str) -> Any:
    def build(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, left, right), then, otherwise)

    @intrinsic
    def choose(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return _lanes(left, right, then, otherwise), _lanewise(build)

    return choose


#: `if_less(left, right, then, otherwise)` is `np.where(left < right, then, otherwise)`.
if_less = _chooser("<")
if_equal = _chooser("==")


@intrinsic
def bits_less(typing: Any, left: Any, right: Any) -> Any:
    """An integer with one bit set for each lane in which `left < right`."""

    def build(builder: Any, left: Any, right: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), _lanewise(build)


@intrinsic
def first_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane whose bit is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def lane_sum(typing: Any, value: Any) -> Any:
    """The sum of the lanes, added in halves."""

    def build(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            picks = ir.VectorType(_INDEX, half)
            low = builder.shuffle_vector(vector, vector, picks(list(range(half))))
            high = builder.shuffle_vector(vector, vector, picks(list(range(half, 2 * half))))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, _INDEX(0))

    return types.float64(value), _lanewise(build)


@intrinsic
def power(typing: Any, base: Any, exponent: Any) -> Any:
    """`base ** exponent`, which is no quicker than lane by lane."""

    def build(builder: Any, *vectors: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR]), f"llvm.pow.v{LANES}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)

    return _lanes(base, exponent), _lanewise(build)


def _define(operation: Any, instruction: str) -> None:
    def build(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=["contract"])

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _lanes(left, right), _lanewise(build)

    @overload(operation, strict=False)
    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
