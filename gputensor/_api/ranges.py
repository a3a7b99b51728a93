"""Evenly spaced values. They are computed where they are read, from each element's position."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import ceil_div
from .._engine.device import Device
from .._engine.selection import resolve_device
from . import creation, elementwise, mapping
from .arguments import as_device_dtype, as_int
from .generated import constant, counter
from .recording import copy_of, device_of, filled, positions

__all__ = ["arange", "linspace"]

#: In fixed point, the largest value of a range has this many bits.
_FIXED_BITS = 62
#: The greatest power of two that a float32 holds, and whose inverse it holds.
_MAX_EXPONENT = 126


def as_number(value: Any, name: str, op: str) -> Any:
    number = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, int | float | complex):
        raise TypeError(f"{op}: {name} takes a number, got {value!r}")
    return number


def arange(
    start: int | float = 0,
    stop: int | float | None = None,
    step: int | float = 1,
    dtype: Any = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """The values `start + i * step` before `stop`. With no `stop`, those from 0 to before `start`.

    >>> gt.arange(1, 2, 0.25).tolist()
    [1.0, 1.25, 1.5, 1.75]
    """
    target = resolve_device(device)
    bounds = (0, start, step) if stop is None else (start, stop, step)
    start, stop, step = bounds = tuple(as_number(bound, "each bound", "arange") for bound in bounds)
    is_whole = all(isinstance(bound, int) for bound in bounds)
    if step == 0 or not (is_whole or all(not isinstance(b, complex) and math.isfinite(b) for b in bounds)):
        raise ValueError(
            f"arange: start, stop and step must be real and finite, and step not 0, got {bounds}"
        )
    wanted = as_device_dtype((int if is_whole else float) if dtype is None else dtype, target, "arange")
    count = max(0, _count(start, stop, step))
    if not count:
        return filled(target, (0,), 0, wanted)
    if wanted.kind in "iu" and not is_whole:
        start, step, is_whole = int(start), int(start + step) - int(start), True  # As NumPy does.
    last = start + (count - 1) * step
    if wanted.kind in "iu":
        # As in NumPy, values may run out of a dtype that was asked for, and then wrap.
        lowest, highest = dtypes.range_of(wanted)
        for value in (start, last) if dtype is None else (start,):
            if not lowest <= value <= highest:
                raise OverflowError(f"arange: {value} does not fit {wanted}; pass a dtype that holds it")
    elif not is_whole or max(abs(start), abs(last)) >= 2**63:
        return _line(target, count, float(start), float(step), {}, wanted)
    return whole_line(target, count, int(start), int(step), wanted)


def _count(start: Any, stop: Any, step: Any) -> int:
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        return ceil_div(stop - start, step)
    steps: float = (stop - start) / step
    if math.isfinite(steps) and steps:
        return math.ceil(steps)  # Rounded as in NumPy, so that the lengths agree.
    return math.ceil((Fraction(stop) - Fraction(start)) / Fraction(step))


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    *,
    device: Device | str | None = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`, or without `endpoint` to one step before it.

    Bounds that are arrays broadcast, after a new first axis. `retstep` gives the values and that step.

    >>> gt.linspace(0, 1, 5).tolist()
    [0.0, 0.25, 0.5, 0.75, 1.0]
    """
    op = "linspace"
    target, num = resolve_device(device or device_of(op, start, stop)), as_int(num, "num", op)
    if num < 0:
        raise ValueError(f"linspace: num cannot be negative, got {num}")
    is_on_device = dtype is None and any(isinstance(x, Array) and x.dtype.kind in "fc" for x in (start, stop))
    if is_on_device or np.ndim(start) or np.ndim(stop):
        dtype = None if dtype is None else as_device_dtype(dtype, target, op)
        lines, step = _lines_between(start, stop, num, bool(endpoint), target, dtype)
        lines = lines if dtype is None else _as_spaced(lines, dtype)
        return (lines, step) if retstep else lines
    start, stop = as_number(start, "start", op), as_number(stop, "stop", op)
    is_complex = isinstance(start, complex) or isinstance(stop, complex)
    wanted = as_device_dtype((complex if is_complex else float) if dtype is None else dtype, target, op)
    if is_complex and wanted.kind != "c":
        raise TypeError(f"linspace: complex bounds need a complex dtype, got {wanted}")
    count, steps = max(1, num), max(1, num - bool(endpoint))

    def line(first: float, last: float, dtype: DType) -> Array:
        if math.isfinite(last - first) or not math.isfinite(last / 2 - first / 2):
            pinned = {steps: last} if steps < count else {}
            values = _line(target, count, first, (last - first) / steps, pinned, dtype)
        else:
            values = line(first / 2, last / 2, dtype) * 2  # The distance overflows.
        return values if num else values[:0]

    real = line(float(start.real), float(stop.real), mapping.to_real(wanted))
    if is_complex:
        result = elementwise.make_complex(real, line(float(start.imag), float(stop.imag), real.dtype))
    else:
        result = real if real.dtype == wanted and num else copy_of(real, wanted)
    return (result, (stop - start) / steps if num > bool(endpoint) else math.nan) if retstep else result


def _lines_between(
    start: Any, stop: Any, num: int, endpoint: bool, device: Device, dtype: DType | None
) -> tuple[Array, Array]:
    """`linspace` between arrays, and its steps."""
    named = (dtype, getattr(start, "dtype", None), getattr(stop, "dtype", None))
    if any(one in dtypes.SINGLE_OF_DOUBLE for one in named):
        # Or the floats in a list would be rounded to float32 first.
        start, stop = (np.asarray(x) if isinstance(x, list | tuple) else x for x in (start, stop))
    first, last = (
        x if isinstance(x, int | float | complex) else creation.as_array(x, device, "linspace")
        for x in (start, stop)
    )
    first, last = first * 1.0, last * 1.0
    steps = num - endpoint
    step = elementwise.subtract(last, first) / (steps if steps > 0 else math.nan)
    numbers = positions(device, (num,) + (1,) * step.ndim, dtypes.uint32)
    lines = elementwise.where(numbers == 0, first, copy_of(numbers, step.dtype) * step + first)
    return (elementwise.where(numbers == steps, last, lines) if steps > 0 else lines), step


def _as_spaced(values: Array, dtype: DType) -> Array:
    return creation.cast(elementwise.floor(values) if dtype.kind in "iu" else values, dtype)


def whole_line(device: Device, count: int, start: int, step: int, dtype: DType) -> Array:
    """Exact, in one word if the values fit one. Arithmetic wraps, so only they have to fit."""
    lowest, highest = sorted((start, start + (count - 1) * step))
    exact = dtypes.uint32 if lowest >= 0 and highest < 2**32 else dtypes.int64
    if (start, step) == (0, 1):
        return positions(device, (count,), dtype)
    values = positions(device, (count,), exact)
    start, step = np.array([start % 2**64, step % 2**64], dtypes.uint64).astype(exact).tolist()
    values = values if step == 1 else values * step
    values = values + start if start else values
    return values if dtype == exact else copy_of(values, dtype)


def _line(
    device: Device, count: int, start: float, step: float, pinned: dict[int, float], dtype: DType
) -> Array:
    """`start + i * step`, rounded once from a higher precision, and down if `dtype` is an integer.

    The elements at the positions in `pinned` have the values given there.
    """
    is_integer = dtype.kind in "iu"
    if device.has_float64 or not math.isfinite(start + (count - 1) * step):
        values = positions(device, (count,), dtypes.float64 if device.has_float64 else dtypes.float32)
        values = values * step + start
        values = elementwise.floor(values) if is_integer else values
    else:
        # Counted from the element nearest zero, the error of each element is small beside its value.
        nearest = round(min(max(-start / step, 0), count - 1)) if step else 0
        pinned = {nearest: start + nearest * step, **pinned}
        values = _fixed_line(device, count, nearest, start + nearest * step, step, is_integer)
    values, numbers = copy_of(values, dtype), counter(device, count)
    pinned = {**pinned, 0: start}
    with np.errstate(all="ignore"):
        exact = np.array(list(pinned.values()))
        exact = (np.floor(exact) if is_integer else exact).astype(dtype)
    for position, value in zip(pinned, exact):
        differs = numbers != position if position else numbers
        values = mapping.apply(mapping.WHERE, differs, values, constant(device, value, dtype))
    return values


def _fixed_line(
    device: Device, count: int, origin: int, value: float, step: float, is_floored: bool
) -> Array:
    """`value + (i - origin) * step` for a device without float64, in 64-bit fixed point."""
    largest = max(abs(value - origin * step), abs(value + (count - 1 - origin) * step))
    exponent = math.frexp(largest)[1] - _FIXED_BITS
    fixed_step = round(math.ldexp(step, -exponent)) if count > 1 else 0
    first = round(math.ldexp(value, -exponent)) - origin * fixed_step
    if is_floored:
        # A value that is whole but for the rounding of the step, here or as a double, must not fall short.
        first += count + 2 ** (_FIXED_BITS - 53) if exponent < -32 else 0
        fixed = whole_line(device, count, first, fixed_step, dtypes.int64)
        return fixed >> min(-exponent, 63) if exponent < 0 else fixed << min(exponent, 63)
    values = whole_line(device, count, first, fixed_step, dtypes.float32)
    for part in (exponent // 2, exponent - exponent // 2):
        values = values * 2.0 ** min(max(part, -_MAX_EXPONENT), _MAX_EXPONENT)
    return values
