"""Values that are evenly spaced on a logarithmic scale.

A power magnifies the rounding of its exponent, so exponents are float64, or else in fixed point.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_device_dtype, as_shape
from .._api.creation import cast
from .._api.generated import constant, counter
from .._api.ranges import whole_line
from .._api.recording import device_of, require
from .._array import Array
from .._core import dtypes
from .._core.view import dense
from .._engine.device import Device
from .._engine.selection import resolve_device
from .operands import widest_float

__all__ = ["geomspace", "logspace"]

#: In fixed point, the largest exponent has this many bits.
_FIXED_BITS = 61


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`base` to the powers that `linspace` gives, float32 by default.

    Bounds and a base that are arrays broadcast, and the new axis goes at `axis`.

    >>> gt.logspace(0, 3, 4).tolist()
    [1.0, 10.0, 100.0, 1000.0]
    """
    op, given = "logspace", (start, stop, base)
    target = resolve_device(device or device_of(op, *given))
    (count,) = as_shape([num], op)
    if all(map(_is_finite_number, given)):
        values = _powers(target, float(base), float(start), float(stop), count, bool(endpoint))
    else:
        first, last, bases = _as_wide_arrays(target, given)
        values = bases ** gt.linspace(first, last, count, endpoint)
    return _finished(values, given, dtype, axis, op)


def geomspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Array:
    """`num` values from exactly `start` to exactly `stop`, each the same multiple of the one before.

    The other arguments are `logspace`'s. If a bound that is an array holds 0, reading the result raises.
    """
    op, given = "geomspace", (start, stop)
    target = resolve_device(device or device_of(op, *given))
    (count,) = as_shape([num], op)
    no_zero = "geomspace: start and stop cannot be 0"
    if not all(isinstance(x, Array) or np.all(x) for x in given):
        raise ValueError(no_zero)
    if all(map(_is_finite_number, given)) and (start > 0) == (stop > 0):
        exponents = math.log10(abs(float(start))), math.log10(abs(float(stop)))
        values = _powers(target, 10.0, *exponents, count, bool(endpoint))
        values = values if start > 0 else -values
        first, last = (constant(target, x, values.dtype) for x in given)
    else:
        first, last = _as_wide_arrays(target, given)
        first = gt.where(require(gt.all((first != 0) & (last != 0)), ValueError, no_zero), first, first)
        sign = gt.sign(first)
        values = sign * 10.0 ** gt.linspace(gt.log10(abs(first)), gt.log10(last / sign), count, endpoint)
    numbers = counter(target, count, dense((count,) + (1,) * (values.ndim - 1)))
    values = gt.where(numbers == count - 1, last, values) if endpoint and count else values
    return _finished(gt.where(numbers, values, first), given, dtype, axis, op)


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and math.isfinite(value)


def _as_wide_arrays(device: Device, given: tuple[Any, ...]) -> tuple[Array, ...]:
    dtype = dtypes.promote(widest_float(device), complex if any(map(gt.iscomplexobj, given)) else float)
    return gt.broadcast_arrays(*(gt.asarray(x, dtype, device=device) for x in given))


def _finished(values: Array, given: tuple[Any, ...], dtype: Any, axis: int, op: str) -> Array:
    if dtype is None and any(isinstance(x, Array) and x.dtype in dtypes.SINGLE_OF_DOUBLE for x in given):
        dtype = values.dtype
    default = complex if values.dtype.kind == "c" else float
    values = gt.moveaxis(values, 0, axis) if axis else values
    return cast(values, as_device_dtype(default if dtype is None else dtype, values.device, op))


def _powers(device: Device, base: float, start: float, stop: float, count: int, endpoint: bool) -> Array:
    largest = max(abs(start), abs(stop), 1)
    if device.has_float64 or not (2.0**-126 < base < 2.0**127 and largest < 2**24):
        return gt.pow(
            base, gt.linspace(start, stop, count, endpoint, dtype=widest_float(device), device=device)
        )
    # float32 holds the whole part of an exponent exactly, and what is left closely enough.
    point = _FIXED_BITS - math.frexp(largest)[1]
    first, last = (round(math.ldexp(bound, point)) for bound in (start, stop))
    fixed = whole_line(device, count, first, (last - first) // max(1, count - endpoint), dtypes.int64)
    nearest = (fixed + (1 << point - 1)) >> point
    whole, rest = (
        cast(nearest, dtypes.float32),
        cast(fixed - (nearest << point), dtypes.float32) * 2.0**-point,
    )
    rounded = float(np.float32(base))
    factor = rounded**rest
    if rounded != base:
        factor = factor * gt.exp((whole + rest) * math.log(base / rounded))
    # Near the ends of the range, the whole power alone may leave it.
    power = rounded**whole
    is_inside = (power > 2.0**-126) & gt.isfinite(power)
    return gt.where(is_inside, power * factor, rounded ** (whole + rest))
