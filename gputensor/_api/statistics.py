"""Means and spreads."""

from __future__ import annotations

from math import nan
from numbers import Real
from typing import Any

from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import Shape, dense
from .._graph.ordering import Variance
from . import elementwise, mapping
from .arguments import as_axes
from .creation import as_array
from .recording import filled, record, with_view
from .reductions import Axes, as_real_array, fold, in_dtype, split_shape, terms_and_dtype, with_axes_last

__all__ = ["mean", "std", "var"]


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

    Data far from zero loses no accuracy. With no degree of freedom left, the result is NaN.
    """
    x, result = _as_floating(as_real_array(x, "var"), "var")
    return _variance(x, axis, result, correction, keepdims, "var")


def std(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of `var`.

    >>> gt.std(gt.asarray([1.0, 3.0, 5.0]), correction=1).item()
    2.0
    """
    x, result = _as_floating(as_real_array(x, "std"), "std")
    # The variance of float16 may overflow where its root does not.
    root = elementwise.sqrt(_variance(x, axis, dtypes.accumulator(result), correction, keepdims, "std"))
    return in_dtype(root, result)


def _variance(x: Array, axis: Axes, dtype: DType, correction: float, keepdims: bool, op: str) -> Array:
    if not isinstance(correction, Real):
        raise TypeError(f"{op}: correction takes a real number, got {correction!r}")
    axes, working = as_axes(axis, x.ndim, op), dtypes.accumulator(dtype)
    kept, terms = split_shape(x.shape, axes, keepdims)
    if not max(float(correction), 0) < terms < MAX_ELEMENTS:
        # Nothing to compute, or a lazy broadcast too large to count in one kernel.
        distances = x - _average(x, axes, working, keepdims=True)
        return _average(distances * distances, axes, dtype, keepdims, float(correction))
    # The running means are rounded, which matters less the nearer they are to zero.
    origin = x._view
    for number in axes:
        origin = origin.narrow(number, 0, 1)
    shifted = in_dtype(x, working) - in_dtype(with_view(x, origin), working)
    shape, _ = split_shape(x.shape, axes, False)
    variance = Variance(shape, storage_of(dtype), "add", working, b"", terms - float(correction), terms)
    return with_view(record(variance, with_view(shifted, with_axes_last(shifted._view, axes))), dense(kept))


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
