"""Means and spreads."""

from __future__ import annotations

from math import nan
from numbers import Real
from typing import Any

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import Shape
from . import mapping
from .arguments import as_axes
from .creation import as_array
from .recording import filled
from .reductions import Axes, as_real_array, fold, split_shape, terms_and_dtype

__all__ = ["mean", "var"]


def mean(x: Array, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The mean over `axis`: float32 for integers of up to 16 bits, else float64 where the device has it.

    >>> gt.mean(gt.asarray([[1.0, 2.0], [4.0, 8.0]]), 1).tolist()
    [1.5, 6.0]
    """
    if dtype is not None:
        x, _ = terms_and_dtype(x, dtype, "mean")
        if x.dtype.kind not in "fc":
            raise TypeError(f"mean: dtype must be a floating dtype, got {x.dtype}")
    x, result = _as_floating(as_array(x, None, "mean"), "mean")
    return _average(x, as_axes(axis, x.ndim, "mean"), result, keepdims)


def var(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The sum of squared distances from the mean, over their number less `correction`.

    The mean is found first, so data far from zero loses no accuracy. With no degree of freedom left, NaN.
    """
    x, result = _as_floating(as_real_array(x, "var"), "var")
    return _variance(x, axis, result, correction, keepdims, "var")


def _variance(x: Array, axis: Axes, dtype: DType, correction: float, keepdims: bool, op: str) -> Array:
    if not isinstance(correction, Real):
        raise TypeError(f"{op}: correction takes a real number, got {correction!r}")
    axes, working = as_axes(axis, x.ndim, op), dtypes.accumulator(dtype)
    distances = x - _average(x, axes, working, keepdims=True)
    return _average(distances * distances, axes, dtype, keepdims, float(correction))


def _as_floating(x: Array, op: str) -> tuple[Array, DType]:
    """`x`, checked if the device's floats might round it, and the dtype in which it is averaged."""
    if x.dtype.kind in "fc":
        return x, x.dtype
    dtype = dtypes.promote(x.dtype, float, has_float64=x._device.has_float64)
    return mapping.to_float(x, dtype, op), dtype


def _average(x: Array, axes: Shape, dtype: DType, keepdims: bool, correction: float = 0.0) -> Array:
    kept, terms = split_shape(x.shape, axes, keepdims)
    if not terms > max(correction, 0):
        return filled(x._device, kept, complex(nan, nan) if dtype.kind == "c" else nan, dtype)
    return fold(x, "add", 0, axes, dtype, keepdims, divisor=terms - correction)
