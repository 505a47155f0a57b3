"""SIMD for kernels: sixteen floats as one value, and minima and maxima that vectorize.

Numba vectorizes long loops by itself, but keeps their partial sums in memory and has a fixed cost
at the start of each. The loops of k-means, over columns and over centers, are too short for
that. A `Vector` takes `+ - * /`, also with a number, and the functions below, which work only
inside kernels. LLVM splits it into whatever registers the processor has.

`least` and `greatest` compare bits: numbers that are not negative sort as their bits do, and
integers need no care for NaN.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from archclust.core import Floats, Integers
from archclust.core.runtime.compiling import exact_kernel, inlined

LANES = 16
#: Vectors are read and written up to half as fast again if they begin at a multiple of this.
CACHE_LINE = 64
Vector = Any

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)
# Numba's stubs do not know that an intrinsic is called without its first argument.
intrinsic: Any = extending.intrinsic


class _VectorType(types.Type):
    """Numba's name for the vector."""


_vector = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a plain number is repeated in every lane."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _vector:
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

    return (_vector(array, index), generate) if _holds_lanes(array, index) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, the reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, index, _vector), generate) if _holds_lanes(array, index) else None


@intrinsic
def zeros(typing: Any, shape: Any) -> Any:
    """`np.zeros` for a tuple `shape`, aligned for vectors. It also compiles much faster."""
    kind = types.Array(types.float64, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, values[0]), shape, strict=True)
        sizes = [context.cast(builder, size, own, types.intp) for size, own in given]
        steps = [context.get_constant(types.intp, 8)]
        for size in reversed(sizes):
            steps.insert(0, builder.mul(steps[0], size))
        memory = context.nrt.meminfo_alloc_aligned(builder, steps[0], CACHE_LINE)
        data = context.nrt.meminfo_data(builder, memory)
        cgutils.memset(builder, data, steps[0], 0)
        array = context.make_array(kind)(context, builder)
        layout = {"shape": sizes, "strides": steps[1:], "itemsize": steps[-1]}
        data = builder.bitcast(data, array.data.type)
        context.populate_array(array, data=data, meminfo=memory, **layout)
        return array._getvalue()

    return kind(shape), generate


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _vector(number), _lanewise(lambda builder, vector: vector)


def _chooser(comparison: str) -> Any:
    def build(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, left, right), then, otherwise)

    @intrinsic
    def choose(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        return _vector(left, right, then, otherwise), _lanewise(build)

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

    return _vector(base, exponent), _lanewise(build)


@intrinsic
def _binary_parts(typing: Any, value: Any) -> Any:
    """Positive numbers as m and e in m × 2^e, with m from √½ to √2."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), LANES)
        bits, shift = builder.bitcast(values[0], words), words([52] * LANES)
        lowest = words([int(np.sqrt(0.5).view(np.int64))] * LANES)
        exponent = builder.ashr(builder.sub(bits, lowest), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), _VECTOR)
        exponent = builder.sitofp(builder.trunc(exponent, ir.VectorType(_INDEX, LANES)), _VECTOR)
        return context.make_tuple(builder, signature.return_type, [mantissa, exponent])

    return types.UniTuple(_vector, 2)(_vector), generate


def _define(operation: Any, instruction: str) -> None:
    def build(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(left, right, flags=["contract"])

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _vector(left, right), _lanewise(build)

    @overload(operation, strict=False)
    def implement(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if _vector in (left, right) else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@inlined
def logarithm(value: Vector) -> Vector:
    """Of positive numbers, by the series of log m = 2 artanh((m - 1) / (m + 1))."""
    mantissa, exponent = _binary_parts(value)
    ratio, series = (mantissa - 1.0) / (mantissa + 1.0), spread(0.0)
    for odd in range(19, 0, -2):
        series = series * (ratio * ratio) + 2 / odd
    return ratio * series + exponent * math.log(2)


@inlined
def exponential(value: Vector) -> Vector:
    """From -25 to 0, to within 1e-14: Taylor's series of a 64th of the power, squared six times."""
    result = spread(1.0)
    for order in range(8, 0, -1):
        result = result * (value * (1 / 64 / order)) + 1.0
    for _ in range(6):
        result = result * result
    return result


#: Stands for no row, and sorts after every row.
NOBODY = 2**62


@exact_kernel
def least(values: Floats) -> float:
    """The least of values that are not negative, or infinity if there is none."""
    bits = np.float64(np.inf).view(np.int64)
    for i in range(len(values)):
        own = np.float64(values[i]).view(np.int64)
        bits = own if own < bits else bits
    return np.int64(bits).view(np.float64)


@exact_kernel
def greatest(values: Floats) -> float:
    """The greatest of the values and zero."""
    bits = np.int64(0)
    for i in range(len(values)):
        own = np.float64(values[i]).view(np.int64)
        bits = own if own > bits else bits
    return np.int64(bits).view(np.float64)


@exact_kernel
def first_name(values: Floats, names: Integers, low: float, high: float) -> int:
    """The lowest name among those whose value is from `low` to `high`."""
    first = NOBODY
    for i in range(len(values)):
        name = names[i]
        name = name if (values[i] >= low) & (values[i] <= high) else NOBODY
        first = name if name < first else first
    return first


@exact_kernel
def first_place(values: Floats | Integers, wanted: float) -> int:
    """Where a value first occurs."""
    first = NOBODY
    for i in range(len(values)):
        place = i if values[i] == wanted else NOBODY
        first = place if place < first else first
    return first


@exact_kernel
def closer(values: Floats, names: Integers, best: float, best_name: int) -> tuple[float, int]:
    """The least (value, name) of these and the best so far."""
    value = least(values)
    if value <= best:
        name = first_name(values, names, value, value)
        if value < best or name < best_name:
            return value, name
    return best, best_name
