"""Weighted means, ranges and covariances."""

from __future__ import annotations

from typing import Any

import gputensor as gt

from .._api.arguments import as_axes
from .._api.recording import device_of, require
from .._array import Array
from . import operands
from .outputs import with_out

__all__ = ["average", "corrcoef", "cov", "ptp"]


@with_out
def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Array:
    """The greatest element along `axis` less the least."""
    x = operands.one(a, "ptp")
    return gt.max(x, axis, keepdims=keepdims) - gt.min(x, axis, keepdims=keepdims)


def average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The mean with `weights`, which have the shape of `a` or of its `axis`. With `returned`, also their sum.

    If weights sum to zero, reading the result raises ZeroDivisionError.

    >>> gt.average(gt.asarray([1.0, 5.0]), weights=[3, 1]).item()
    2.0
    """
    if weights is None:
        x = operands.one(a, "average")
        mean = gt.mean(x, axis, keepdims=keepdims)
        return (mean, gt.full_like(mean, x.size / max(mean.size, 1))[()]) if returned else mean
    x, w = operands.promoted("average", a, weights, at_least=float)
    axes, dtype = as_axes(axis, x.ndim, "average"), x.dtype
    if w.shape != x.shape:
        if w.shape != tuple(x.shape[number] for number in axes):
            raise ValueError(
                f"average: weights must have the shape {x.shape} or that of axis={axis}, got {w.shape}"
            )
        w = gt.moveaxis(w[(None,) * (x.ndim - w.ndim)], range(-w.ndim, 0), axes)
    x, w = operands.widened(x), operands.widened(w)
    total = gt.sum(w, axes, keepdims=keepdims)
    is_usable = require(gt.all(total != 0), ZeroDivisionError, "average: the weights sum to zero")
    mean = gt.asarray(gt.sum(x * w, axes, keepdims=keepdims) / gt.where(is_usable, total, total), dtype)
    return (mean, gt.full_like(mean, total)[()]) if returned else mean


def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Array:
    """The covariance matrix of the rows of `m` and `y`, or without `rowvar` of their columns.

    The weights are frequencies and importances of the observations. float32 data gives float32.
    """
    given = operands.promoted("cov", *([m] if y is None else [m, y]), at_least=float)
    if any(x.ndim > 2 for x in given):
        raise ValueError(f"cov: takes vectors or matrices, got shapes {[x.shape for x in given]}")
    data = gt.vstack([x if rowvar else x.T for x in given], dtype=dtype)
    dtype, data = data.dtype, operands.widened(data)
    lost, n = int(not bias) if ddof is None else ddof, data.shape[1]
    if fweights is None and aweights is None:
        centred = weighted = data - gt.mean(data, 1, keepdims=True)
        freedom: Any = max(n - lost, 0)
    else:
        counts, importances = (_weights(w, data) for w in (fweights, aweights))
        weights = counts * importances
        total = gt.sum(weights)
        centred = data - gt.sum(data * weights, 1, keepdims=True) / total
        weighted, freedom = (
            centred * weights,
            gt.maximum(total - lost * gt.sum(weights * importances) / total, 0),
        )
    return gt.squeeze(gt.asarray(centred @ gt.conj(weighted).T / freedom, dtype))


def _weights(given: Any, data: Array) -> Array:
    device_of("cov", data, given)
    dtype, n = gt.finfo(data).dtype, data.shape[1]
    weights = (
        gt.ones(n, dtype, device=data.device)
        if given is None
        else gt.asarray(given, dtype, device=data.device)
    )
    if weights.shape != (n,):
        raise ValueError(f"cov: takes one weight for each of {n} observations, got shape {weights.shape}")
    return gt.where(require(gt.all(weights >= 0), ValueError, "cov: weights cannot be negative"), weights, 0)


def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Array:
    """Pearson's correlation matrix of the rows of `x` and `y`, or without `rowvar` of their columns."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    spread = gt.sqrt(gt.real(gt.diagonal(covariance)))
    result = covariance / spread[:, None] / spread
    return result if result.dtype.kind == "c" else gt.clip(result, -1, 1)
