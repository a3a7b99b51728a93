"""Elementwise arithmetic. Operands broadcast, and may be arrays, NumPy data or scalars."""

from __future__ import annotations

import builtins
from typing import Any, overload

import numpy as np

from .._array import Array
from .._core import dtypes
from . import creation, functions
from .arguments import as_either, as_int
from .excerpts import as_excerpt
from .functions import Function, to_bool
from .mapping import WHERE, apply, to_complex, to_real
from .recording import device_of, filled

__all__ = [
    "abs",
    "add",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "divide",
    "floor",
    "floor_divide",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "nextafter",
    "positive",
    "pow",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "sign",
    "signbit",
    "sqrt",
    "square",
    "subtract",
    "trunc",
    "where",
]

_SQUARE = Function("multiply", "iufc", bools_as=dtypes.int8, public_name="square")
_RECIPROCAL = Function("reciprocal", "fc", is_floating=True)
_POW = Function("pow", "iufc", bools_as=dtypes.int8)
_SQRT = Function("sqrt", "fc", is_floating=True)
_HYPOT = Function("hypot", "f", is_floating=True)
_NEGATIVE = Function("negative", "iufc")
_POSITIVE = Function("positive", "iufc", keeps="iufc")
_ABS = Function("abs", "biufc", result=to_real, keeps="bu")
_SIGN = Function("sign", "iufc")
_SIGNBIT = Function("signbit", "biuf", result=to_bool)
_COPYSIGN = Function("copysign", "f", is_floating=True)
_NEXTAFTER = Function("nextafter", "f", is_floating=True, half_name="nextafter_half")
_FLOOR = Function("floor", "biuf", keeps="biu")
_CEIL = Function("ceil", "biuf", keeps="biu")
_TRUNC = Function("trunc", "biuf", keeps="biu")
_ROUND = Function("round", "biufc", keeps="biu")
_MAXIMUM = Function("maximum", "biuf")
_MINIMUM = Function("minimum", "biuf")
_CLIP_BELOW = Function("maximum", "biuf", public_name="clip")
_CLIP_ABOVE = Function("minimum", "biuf", public_name="clip")
_CLIP_NOTHING = Function("clip", "biuf", keeps="biuf")
_REAL = Function("real", "c", result=to_real)
_IMAG = Function("imag", "c", result=to_real)
_CONJ = Function("conj", "biufc", keeps="biuf")
_MAKE_COMPLEX = Function("make_complex", "f", is_floating=True, result=to_complex)
_ISFINITE = Function("isfinite", "biufc", result=to_bool)
_ISINF = Function("isinf", "biufc", result=to_bool)
_ISNAN = Function("isnan", "biufc", result=to_bool)


def add(x1: Any, x2: Any, /) -> Array:
    """`x1 + x2`. Integers wrap."""
    return apply(functions.ADD, x1, x2)


def subtract(x1: Any, x2: Any, /) -> Array:
    """`x1 - x2`. Integers wrap."""
    return apply(functions.SUBTRACT, x1, x2)


def multiply(x1: Any, x2: Any, /) -> Array:
    """`x1 * x2`. Integers wrap."""
    return apply(functions.MULTIPLY, x1, x2)


def divide(x1: Any, x2: Any, /) -> Array:
    """`x1 / x2`, as floats. A real quotient is correctly rounded."""
    return apply(functions.DIVIDE, x1, x2)


def reciprocal(x: Any, /) -> Array:
    """`1 / x`, as floats."""
    return apply(_RECIPROCAL, x)


def floor_divide(x1: Any, x2: Any, /) -> Array:
    """`x1 // x2`: the quotient rounded down. An integer divided by zero gives 0."""
    return apply(functions.FLOOR_DIVIDE, x1, x2)


def remainder(x1: Any, x2: Any, /) -> Array:
    """`x1 % x2`, with the sign of `x2`. An integer divided by zero leaves 0."""
    return apply(functions.REMAINDER, x1, x2)


def sqrt(x: Any, /) -> Array:
    """The square root: correctly rounded if real, and in the right half-plane if complex."""
    return apply(_SQRT, x)


def hypot(x1: Any, x2: Any, /) -> Array:
    """`sqrt(x1**2 + x2**2)`, with no overflow or underflow on the way."""
    return apply(_HYPOT, x1, x2)


def negative(x: Any, /) -> Array:
    """`-x`. Integers wrap."""
    return apply(_NEGATIVE, x)


def positive(x: Any, /) -> Array:
    """`+x`: a copy."""
    return apply(_POSITIVE, x)


def abs(x: Any, /) -> Array:
    """The magnitude. The most negative integer of a dtype stays as it is."""
    return apply(_ABS, x)


def sign(x: Any, /) -> Array:
    """-1, 0, 1 or NaN; for a complex number, `x / abs(x)` or 0."""
    return apply(_SIGN, x)


def signbit(x: Any, /) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return apply(_SIGNBIT, x)


def copysign(x1: Any, x2: Any, /) -> Array:
    """The magnitude of `x1` with the sign bit of `x2`."""
    return apply(_COPYSIGN, x1, x2)


def nextafter(x1: Any, x2: Any, /) -> Array:
    """The float next to `x1` in the direction of `x2`."""
    return apply(_NEXTAFTER, x1, x2)


def floor(x: Any, /) -> Array:
    """Round down to a whole number, in the same dtype."""
    return apply(_FLOOR, x)


def ceil(x: Any, /) -> Array:
    """Round up to a whole number, in the same dtype."""
    return apply(_CEIL, x)


def trunc(x: Any, /) -> Array:
    """Round towards zero to a whole number, in the same dtype."""
    return apply(_TRUNC, x)


def round(x: Any, /, decimals: int = 0) -> Array:
    """Round to so many decimal places, ties to even, in the same dtype.

    >>> gt.round(gt.asarray([1250, 1350, -1251]), -2).tolist()
    [1200, 1400, -1300]
    """
    decimals = as_int(decimals, "decimals", "round")
    if not decimals:
        return apply(_ROUND, x)
    x = creation.as_array(x, None, "round")
    if x.dtype.kind == "c":
        return make_complex(round(real(x), decimals), round(imag(x), decimals))
    if x.dtype.kind != "f":
        return apply(_ROUND, x) if decimals > 0 else _round_whole(x, -decimals)
    wide = creation.asarray(x, dtypes.accumulator(x.dtype))
    scale = 10.0 ** min(builtins.abs(decimals), int(np.log10(np.finfo(wide.dtype).max)))
    if decimals < 0:
        return creation.asarray(round(wide / scale) * scale, x.dtype)
    scaled = wide * scale  # Where this overflows, `x` has no digits that far down.
    return creation.asarray(where(isfinite(scaled), round(scaled) / scale, wide), x.dtype)


def _round_whole(x: Array, zeros: int) -> Array:
    """The nearest multiple of `10 ** zeros`, exactly. It wraps if the dtype cannot hold it."""
    magnitude, unit = creation.cast(x, dtypes.int64), 10 ** min(zeros, 20)
    magnitude = creation.cast(abs(magnitude) if x.dtype.kind == "i" else magnitude, dtypes.uint64)
    if unit >= 2**64:
        return filled(x._device, x.shape, 0, x.dtype)
    units = magnitude // unit
    rounded = (units + (magnitude - units * unit + (units & 1) > unit // 2)) * unit
    return creation.cast(where(x < 0, -rounded, rounded), x.dtype)


def maximum(x1: Any, x2: Any, /) -> Array:
    """The greater of each pair, or NaN if either is."""
    return apply(_MAXIMUM, x1, x2)


def minimum(x1: Any, x2: Any, /) -> Array:
    """The lesser of each pair, or NaN if either is."""
    return apply(_MINIMUM, x1, x2)


def real(x: Any, /) -> Array:
    """The real part. A write to it reaches `x`."""
    z = creation.as_array(x, None, "real")
    if z.dtype.kind != "c":
        return z
    return as_excerpt(apply(_REAL, z), z, real, lambda x, part: setattr(x, "real", part))


def conj(x: Any, /) -> Array:
    """The complex conjugate."""
    return apply(_CONJ, x)


def isfinite(x: Any, /) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return apply(_ISFINITE, x)


def isinf(x: Any, /) -> Array:
    """Whether each element, or either part of a complex one, is infinite."""
    return apply(_ISINF, x)


def isnan(x: Any, /) -> Array:
    """Whether each element, or either part of a complex one, is NaN."""
    return apply(_ISNAN, x)


def imag(x: Any, /) -> Array:
    """The imaginary part. A write to it reaches `x`; for a real array it is new zeros."""
    x = creation.as_array(x, None, "imag")
    if x.dtype.kind != "c":
        return filled(x.device, x.shape, 0, x.dtype)
    return as_excerpt(apply(_IMAG, x), x, imag, lambda x, part: setattr(x, "imag", part))


def make_complex(real: Any, imag: Any, /) -> Array:
    """`real + imag * 1j` with no arithmetic, so infinities, NaN and signed zeros stay in their parts."""
    return apply(_MAKE_COMPLEX, real, imag)


def square(x: Any, /) -> Array:
    """`x * x`. Integers wrap."""
    x = creation.as_array(x, None, "square")
    return apply(_SQUARE, x, x)


def pow(x1: Any, x2: Any, /) -> Array:
    """`x1 ** x2`. Integers wrap.

    An integer to a negative Python integer is a ValueError. A negative exponent in an array
    gives the whole part of the power, which is 0 unless the base is 1 or -1.

    >>> gt.pow(gt.asarray([-3.0, 0.5]), 3).tolist()
    [-27.0, 0.125]
    """
    if type(x2) is int or type(x2) is float:
        x1 = creation.as_array(x1, None, "pow") if not isinstance(x1, float | complex) else x1
        kind = x1.dtype.kind if type(x1) is Array else "f"
        if x2 == 2 and (kind in "fc" or (kind in "iu" and type(x2) is int)):
            return apply(_SQUARE, x1, x1)
        if x2 < 0 and kind in "biu" and type(x2) is int:
            raise ValueError(f"pow: integers have no negative powers, got {x2}; use the exponent {float(x2)}")
    return apply(_POW, x1, x2)


def clip(x: Any, /, min: Any = None, max: Any = None, *, a_min: Any = None, a_max: Any = None) -> Array:
    """Limit `x` to `[min, max]`. A bound of None is no bound, and NaN anywhere gives NaN.

    >>> gt.clip(gt.asarray([3, 100, 250], dtype=gt.uint8), 10, 300).tolist()
    [10, 100, 250]
    """
    if a_min is not None or a_max is not None:
        min = as_either(min, a_min, "min and a_min", "clip")
        max = as_either(max, a_max, "max and a_max", "clip")
    if type(x) is not Array:
        x = creation.as_array(x, device_of("clip", x, min, max), "clip")
    if x.dtype.kind in "iu":
        lowest, highest = dtypes.range_of(x.dtype)
        min = None if type(min) is int and min <= lowest else min
        max = None if type(max) is int and max >= highest else max
    if min is None and max is None:
        return apply(_CLIP_NOTHING, x)
    if hasattr(max, "dtype") and type(min) in (int, float) and max.dtype != x.dtype:
        device_of("clip", x, max)
        x = apply(WHERE, True, x, max)  # The scalar takes the precision of both arrays, not of `x` alone.
    raised = x if min is None else apply(_CLIP_BELOW, x, min)
    return raised if max is None else apply(_CLIP_ABOVE, raised, max)


@overload
def where(condition: Any, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Any, x1: Any, x2: Any, /) -> Array: ...
def where(condition: Any, x1: Any = None, x2: Any = None, /) -> Any:
    """`x1` where the condition holds, else `x2`. With neither, `nonzero(condition)`, as in NumPy."""
    if x1 is None or x2 is None:
        if x1 is not x2:
            raise ValueError("where: takes both of x1 and x2, or neither")
        return creation.as_array(condition, None, "where").nonzero()
    return apply(WHERE, condition, x1, x2)
