"""Medians and quantiles, by sorting."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import gputensor as gt

from .._api import indexed
from .._api.arguments import as_choice
from .._api.generated import constant
from .._api.reductions import as_real_array
from .._array import Array
from .._core.dtypes import HostArray
from . import operands
from .outputs import with_out

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

#: Where each method finds the quantile `q` among `n` sorted values. Between two, it is interpolated.
_PLACES: dict[str, Callable[[Any, Any], Any]] = {
    "linear": lambda n, q: (n - 1) * q,
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.round((n - 1) * q),
    "midpoint": lambda n, q: (np.floor((n - 1) * q) + np.ceil((n - 1) * q)) / 2,
    "inverted_cdf": lambda n, q: np.ceil(n * q) - 1,
    "averaged_inverted_cdf": lambda n, q: (np.ceil(n * q) - 1 + np.floor(n * q)) / 2,
    "closest_observation": lambda n, q: np.round(n * q) - 1,
    "interpolated_inverted_cdf": lambda n, q: n * q - 1,
    "hazen": lambda n, q: n * q - 1 / 2,
    "weibull": lambda n, q: (n + 1) * q - 1,
    "median_unbiased": lambda n, q: (n + 1 / 3) * q - 2 / 3,
    "normal_unbiased": lambda n, q: (n + 1 / 4) * q - 5 / 8,
}
#: The methods whose result is one of the values, in its own dtype.
_PICKING = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")


@with_out
def median(a: Any, axis: Any = None, *, overwrite_input: bool = False, keepdims: bool = False) -> Array:
    """The middle value along `axis`, or the mean of the middle two. NaN if there is one.

    >>> gt.median(gt.asarray([[1.0, 9.0, 2.0, 3.0]]), 1).tolist()
    [2.5]
    """
    return _quantile(a, 0.5, axis, "linear", keepdims, "median")


@with_out
def quantile(
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The values below which the fractions `q` of the elements lie, by any of NumPy's methods.

    >>> gt.quantile(gt.arange(5.0), [0.125, 1]).tolist()
    [0.5, 4.0]
    """
    return _quantile(a, q, axis, method, keepdims, "quantile")


@with_out
def percentile(
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """`quantile`, with `q` in percent."""
    return _quantile(a, q, axis, method, keepdims, "percentile")


@with_out
def nanmedian(a: Any, axis: Any = None, *, overwrite_input: bool = False, keepdims: bool = False) -> Array:
    """The `median` of what is not NaN. It waits for the device to count that."""
    return _quantile(a, 0.5, axis, "linear", keepdims, "nanmedian")


@with_out
def nanquantile(
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The `quantile` of what is not NaN. It waits for the device to count that."""
    return _quantile(a, q, axis, method, keepdims, "nanquantile")


@with_out
def nanpercentile(
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The `percentile` of what is not NaN. It waits for the device to count that."""
    return _quantile(a, q, axis, method, keepdims, "nanpercentile")


def _fractions(q: Any, op: str) -> HostArray:
    whole = 100 if op.endswith("percentile") else 1
    given = np.asarray(q, np.float64)
    if not np.all((given >= 0) & (given <= whole)):
        raise ValueError(f"{op}: q must be from 0 to {whole}, got {given}")
    return np.asarray(given / whole)


def _quantile(a: Any, q: Any, axis: Any, method: str, keepdims: bool, op: str) -> Array:
    operands.device_within(op, a, q)
    place_of, fractions = _PLACES[as_choice(method, tuple(_PLACES), "method", op)], _fractions(q, op)
    rows, kept = operands.as_rows(as_real_array(operands.one(a, op), op), axis, op)
    shape, n = fractions.shape + (kept if keepdims else rows.shape[:-1]), rows.shape[-1]
    if not n:
        return gt.full(shape, math.nan, operands.floating(rows, op).dtype, device=rows.device)[()]
    ascending = gt.sort(rows)  # NaN comes last.
    skips_nan = op.startswith("nan") and rows.dtype.kind == "f"
    # The places need double precision, which the device may lack, and there are few of them.
    counts = gt.sum(~gt.isnan(rows), -1, keepdims=True).numpy() if skips_nan else np.full((1,) * rows.ndim, n)
    places = np.clip(place_of(counts, fractions.ravel()), 0, np.maximum(counts - 1, 0))

    def values_at(rounded: HostArray) -> Array:
        if rounded.size == 1:
            return ascending[..., int(rounded.item()), None]
        indices = gt.asarray(rounded, gt.uint32, device=rows.device)
        return indexed.gather_along(ascending, indices, rows.ndim - 1)

    result = values_at(np.floor(places))
    if method not in _PICKING:
        result = _between(result, values_at(np.ceil(places)), places % 1, op)
    if not skips_nan and rows.dtype.kind == "f":
        result = gt.where(gt.isnan(ascending[..., -1:]), math.nan, result)
    elif method in _PICKING:
        result = result.copy()  # A view would keep all the sorted values alive.
    return gt.reshape(gt.moveaxis(result, -1, 0), shape)[()]


def _between(low: Array, high: Array, fractions: HostArray, op: str) -> Array:
    dtype = operands.floating(low, op).dtype
    low, high = (operands.widened(operands.floating(x, op)) for x in (low, high))
    up, down = (
        constant(low.device, part.item(), low.dtype)
        if part.size == 1
        else gt.asarray(part, low.dtype, device=low.device)
        for part in (fractions, 1 - fractions)
    )
    gap = high - low
    # From the nearer end, so that the result stays between them, unless the gap is too wide to hold.
    near = gt.where(up < 0.5, low + gap * up, high - gap * down)
    return gt.asarray(gt.where(up == 0, low, gt.where(gt.isfinite(gap), near, low * down + high * up)), dtype)
