"""Elementwise functions that NumPy has beyond the standard. Each fuses like the ops that it is made of."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_axis
from .._api.elementwise import make_complex
from .._api.functions import Function
from .._api.mapping import apply
from .._api.reductions import as_real_array
from .._api.transcendental import CBRT, EXP2
from .._array import Array
from .._core import dtypes
from . import operands
from .operands import along, floating, mapped, widened
from .outputs import deliver, ufunc, with_out

__all__ = [
    "allclose", "angle", "array_equal", "cbrt", "deg2rad", "degrees", "divmod", "exp2", "fabs", "fmax",
    "fmin", "fmod", "heaviside", "isclose", "isneginf", "isposinf", "modf", "nan_to_num", "rad2deg",
    "radians", "rint", "select", "sinc", "unwrap",
]  # fmt: skip

_FMAX = Function("fmax", "biuf")
_FMIN = Function("fmin", "biuf")
_HEAVISIDE = Function("heaviside", "f", is_floating=True)
_FMOD = Function("fmod", "iuf", bools_as=dtypes.int8)
_LARGEST = {dtype: float(np.finfo(dtype).max) for dtype in dtypes.ALL if dtype.kind == "f"}


@ufunc
def fabs(x: Any, /) -> Array:
    """The magnitude of a real number, as a float."""
    return gt.copysign(x, 1.0)


@ufunc
def rint(x: Any, /) -> Array:
    """Round to the nearest whole number, ties to even, as floats."""
    return gt.round(floating(x, "rint"))


@ufunc
def exp2(x: Any, /) -> Array:
    """`2 ** x`, as floats."""
    x = floating(x, "exp2")
    return gt.pow(2.0, x) if x.dtype.kind == "c" else apply(EXP2, x)


@ufunc
def cbrt(x: Any, /) -> Array:
    """The real cube root."""
    return apply(CBRT, x)


def _scaled(x: Any, factor: float, op: str) -> Array:
    x = floating(x, op)
    return gt.asarray(widened(x) * factor, x.dtype)


@ufunc
def deg2rad(x: Any, /) -> Array:
    """An angle in degrees, in radians."""
    return _scaled(x, math.pi / 180, "deg2rad")


@ufunc
def rad2deg(x: Any, /) -> Array:
    """An angle in radians, in degrees."""
    return _scaled(x, 180 / math.pi, "rad2deg")


radians = deg2rad
degrees = rad2deg


def sinc(x: Any) -> Array:
    """`sin(pi * x) / (pi * x)`, and 1 at 0."""
    x = floating(x, "sinc")
    if x._device.fuses and x.dtype.kind == "f":
        return mapped("sinc", dtypes.accumulator(x.dtype), x.dtype, x)  # It knows the range of its division.
    turned = widened(x) * math.pi
    return gt.asarray(gt.where(x == 0, 1, gt.sin(turned) / turned), x.dtype)


def angle(z: Any, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or with `deg` in degrees."""
    z = floating(z, "angle")
    result = gt.atan2(gt.imag(z), gt.real(z))
    return rad2deg(result) if deg else result


@ufunc
def fmax(x1: Any, x2: Any, /) -> Array:
    """The greater of each pair. A NaN is passed over, unless both are."""
    return apply(_FMAX, x1, x2)


@ufunc
def fmin(x1: Any, x2: Any, /) -> Array:
    """The lesser of each pair. A NaN is passed over, unless both are."""
    return apply(_FMIN, x1, x2)


@ufunc
def fmod(x1: Any, x2: Any, /) -> Array:
    """The remainder with the sign of `x1`, as in C."""
    return apply(_FMOD, x1, x2)


def divmod(x1: Any, x2: Any, /, *, out: tuple[Any, Any] = (None, None)) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`."""
    quotient, rest = gt.floor_divide(x1, x2), gt.remainder(x1, x2)
    return deliver(quotient, out[0], "divmod"), deliver(rest, out[1], "divmod")


def modf(x: Any, /, *, out: tuple[Any, Any] = (None, None)) -> tuple[Array, Array]:
    """The fractional and the whole part, both with the sign of `x`."""
    x = floating(x, "modf")
    whole = gt.trunc(x)
    fraction = gt.copysign(gt.where(gt.isinf(x), 0, x - whole), x)
    return deliver(fraction, out[0], "modf"), deliver(whole, out[1], "modf")


@ufunc
def heaviside(x1: Any, x2: Any, /) -> Array:
    """0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero."""
    return apply(_HEAVISIDE, x1, x2)


@with_out
def isposinf(x: Any) -> Array:
    """Whether each element is positive infinity."""
    return _is_infinity(x, math.inf, "isposinf")


@with_out
def isneginf(x: Any) -> Array:
    """Whether each element is negative infinity."""
    return _is_infinity(x, -math.inf, "isneginf")


def _is_infinity(x: Any, infinity: float, op: str) -> Array:
    x = as_real_array(x, op)
    return x == infinity if x.dtype.kind == "f" else gt.isinf(x)


def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> Array:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself.

    >>> gt.isclose(gt.asarray([1.0, gt.inf, gt.nan]), [1.000001, gt.inf, gt.nan]).tolist()
    [True, True, False]
    """
    x, y = map(widened, operands.promoted("isclose", a, b, at_least=float))
    close = mapped("isclose", x.dtype, dtypes.bool_, x, y, rtol, atol)
    return close | (gt.isnan(x) & gt.isnan(y)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. It waits for the device."""
    return bool(gt.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether both have the same shape and values. It waits for the device."""
    x, y = operands.several("array_equal", a1, a2)
    if x.shape != y.shape:
        return False
    return bool(gt.all((x == y) | (gt.isnan(x) & gt.isnan(y)) if equal_nan else x == y))


def nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Array:
    """NaN replaced by `nan`, and the infinities by the dtype's extremes. Without `copy`, in place.

    >>> gt.nan_to_num(gt.asarray([gt.nan, gt.inf, 2.0]), posinf=9).tolist()
    [0.0, 9.0, 2.0]
    """
    array = result = operands.one(x, "nan_to_num")
    if array.dtype.kind == "c":
        parts = (nan_to_num(part(array), True, nan, posinf, neginf) for part in (gt.real, gt.imag))
        result = make_complex(*parts)
    elif array.dtype.kind == "f":
        largest = _LARGEST[array.dtype]
        extremes = largest if posinf is None else posinf, -largest if neginf is None else neginf
        result = mapped("nan_to_num", array.dtype, array.dtype, array, nan, *extremes)
    if copy or not hasattr(x, "shape"):
        return result.copy()[()] if result is array else result
    x[...] = result
    return x  # type: ignore[no-any-return]


def select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Array:
    """For each element, the choice of the first condition that holds, else `default`."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError(
            f"select: takes one choice for each of one or more conditions, got {len(choicelist)} "
            f"for {len(condlist)}"
        )
    conditions = operands.several("select", *condlist)
    if wrong := [str(condition.dtype) for condition in conditions if condition.dtype != dtypes.bool_]:
        raise TypeError(f"select: conditions must be boolean, got {wrong[0]}")
    _, result, *choices = operands.promoted("select", conditions[0], default, *choicelist)
    for condition, choice in zip(conditions[::-1], choices[::-1]):
        result = gt.where(condition, choice, result)
    return result


def unwrap(p: Any, discont: float | None = None, axis: int = -1, *, period: float = math.tau) -> Array:
    """`p` with whole periods added, so that no step along `axis` is more than `discont` or half a period."""
    p = operands.promoted("unwrap", p, at_least=int if isinstance(period, int) else float)[0]
    axis = as_axis(axis, p.ndim, "unwrap")
    half = period / 2 if p.dtype.kind == "f" else period // 2
    steps = gt.diff(p, axis=axis)
    short = (steps + half) % period - half
    short = gt.where((short == -half) & (steps > 0) & (2 * half == period), half, short)
    added = gt.where(abs(steps) < (period / 2 if discont is None else discont), 0, short - steps)
    result: Array = p.copy()
    result[along(axis, slice(1, None))] += gt.cumulative_sum(added, axis)
    return result
