"""Reductions that pass over NaN. Where nothing else is left the result is NaN, with no warning."""

from __future__ import annotations

from math import inf, nan
from typing import Any

import gputensor as gt

from .._api.arguments import as_axes
from .._api.mapping import to_complex
from .._api.recording import device_of, require
from .._api.reductions import fold
from .._array import Array
from .._core import dtypes
from . import operands
from .outputs import with_out

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod", "nanstd",
    "nansum", "nanvar",
]  # fmt: skip


def _replaced(a: Any, value: float, op: str) -> Array:
    x = operands.one(a, op)
    return gt.where(gt.isnan(x), value, x) if x.dtype.kind in "fc" else x


def _counted(x: Array, where: Any) -> Any:
    """Which elements of `x` are terms."""
    if x.dtype.kind not in "fc":
        return where
    return ~gt.isnan(x) if where is True else ~gt.isnan(x) & where


@with_out
def nansum(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """`sum`, with NaN taken for 0."""
    return gt.sum(_replaced(a, 0, "nansum"), axis, dtype, keepdims=keepdims, initial=initial, where=where)


@with_out
def nanprod(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """`prod`, with NaN taken for 1."""
    return gt.prod(_replaced(a, 1, "nanprod"), axis, dtype, keepdims=keepdims, initial=initial, where=where)


@with_out
def nancumsum(a: Any, axis: int | None = None, dtype: Any = None) -> Array:
    """`cumsum`, with NaN taken for 0."""
    return gt.cumsum(_replaced(a, 0, "nancumsum"), axis, dtype)


@with_out
def nancumprod(a: Any, axis: int | None = None, dtype: Any = None) -> Array:
    """`cumprod`, with NaN taken for 1."""
    return gt.cumprod(_replaced(a, 1, "nancumprod"), axis, dtype)


@with_out
def nanmean(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Array:
    """The `mean` of what is not NaN.

    >>> gt.nanmean(gt.asarray([[1.0, gt.nan, 2.0], [gt.nan] * 3]), 1).tolist()
    [1.5, nan]
    """
    x = operands.one(a, "nanmean")
    if x._device.fuses and x.dtype.kind == "f" and dtype is None and where is True:
        # The same sums as `mean` takes with a mask, in three ops for eight.
        real = dtypes.accumulator(x.dtype)
        pair = to_complex(real)
        terms = operands.mapped("term_and_count", real, pair, x)
        sums = fold(terms, "add", 0, as_axes(axis, x.ndim, "mean"), pair, keepdims)
        return operands.mapped("total_over_count", pair, x.dtype, sums)
    return gt.mean(x, axis, dtype, keepdims=keepdims, where=_counted(x, where))


@with_out
def nanvar(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float = 0,
) -> Array:
    """The `var` of what is not NaN."""
    x = operands.one(a, "nanvar")
    return gt.var(
        x, axis, dtype, ddof=ddof, correction=correction, keepdims=keepdims, where=_counted(x, where)
    )


@with_out
def nanstd(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    correction: float = 0,
) -> Array:
    """The `std` of what is not NaN."""
    x = operands.one(a, "nanstd")
    return gt.std(
        x, axis, dtype, ddof=ddof, correction=correction, keepdims=keepdims, where=_counted(x, where)
    )


def _extreme(find: Any, loser: float, a: Any, axis: Any, keepdims: bool, initial: Any, where: Any) -> Array:
    op = f"nan{find.__name__}"
    x = operands.one(a, op)
    device_of(op, x, initial)
    may_be_nan = initial is None or not (isinstance(initial, int | float) and initial == initial)
    may_be_nan &= x.dtype.kind == "f"
    start = gt.asarray(initial, x.dtype, device=x.device) if may_be_nan and initial is not None else None
    initial = initial if start is None else _replaced(start, loser, op)
    found: Array = find(_replaced(x, loser, op), axis, keepdims=keepdims, initial=initial, where=where)
    if not may_be_nan:
        return found
    has_none = gt.all(gt.isnan(x), axis, keepdims=keepdims, where=where)
    return gt.where(has_none if start is None else has_none & gt.isnan(start), nan, found)


@with_out
def nanmax(
    a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    """The `max` of what is not NaN."""
    return _extreme(gt.max, -inf, a, axis, keepdims, initial, where)


@with_out
def nanmin(
    a: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    """The `min` of what is not NaN."""
    return _extreme(gt.min, inf, a, axis, keepdims, initial, where)


def _place(find: Any, loser: float, a: Any, axis: int | None, keepdims: bool) -> Array:
    op = f"nan{find.__name__}"
    x = operands.one(a, op)
    found: Array = find(_replaced(x, loser, op), axis, keepdims=keepdims)
    if x.dtype.kind != "f":
        return found
    has_numbers = require(gt.all(gt.any(~gt.isnan(x), axis)), ValueError, f"{op}: a slice holds only NaN")
    return gt.where(has_numbers, found, found)


@with_out
def nanargmax(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """`argmax`, passing over NaN. If a slice has nothing else, reading the result raises ValueError."""
    return _place(gt.argmax, -inf, a, axis, keepdims)


@with_out
def nanargmin(a: Any, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """`argmin`, passing over NaN. If a slice has nothing else, reading the result raises ValueError."""
    return _place(gt.argmin, inf, a, axis, keepdims)
