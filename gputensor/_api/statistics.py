"""Means and spreads."""

from __future__ import annotations

from functools import lru_cache
from math import nan
from numbers import Real
from typing import Any

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._graph.nodes import Call, call_of
from .._graph.reductions import Variance
from . import elementwise, mapping
from .arguments import as_axes, as_device_dtype
from .creation import as_array
from .recording import filled, with_view
from .reductions import Axes, as_choice_of_terms, fold, in_dtype, masked, split_shape, with_axes_last

__all__ = ["mean", "std", "var"]


def mean(
    x: Array, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Array:
    """The mean over `axis`: float32 for integers of up to 16 bits, else float64 where the device has it.

    >>> gt.mean(gt.asarray([[1.0, 2.0], [4.0, 8.0]]), 1).tolist()
    [1.5, 6.0]
    """
    x, result = _as_floating(x, dtype, "mean")
    return _average(x, as_axes(axis, x.ndim, "mean"), result, keepdims, 0.0, where, "mean")


def var(
    x: Array,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0.0,
    where: Any = True,
) -> Array:
    """The sum of squared distances from the mean, over their number less `correction` (NumPy's `ddof`).

    Data far from zero loses no accuracy. With no degree of freedom left, the result is NaN.
    """
    x, result = _as_floating(x, dtype, "var")
    lost = _lost_degrees(correction, ddof, "var")
    return _variance(x, axis, mapping.to_real(result), lost, keepdims, where, "var")


def std(
    x: Array,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0.0,
    where: Any = True,
) -> Array:
    """The square root of `var`.

    >>> gt.std(gt.asarray([1.0, 3.0, 5.0]), correction=1).item()
    2.0
    """
    x, result = _as_floating(x, dtype, "std")
    result, lost = mapping.to_real(result), _lost_degrees(correction, ddof, "std")
    # The variance of float16 may overflow where its root does not.
    variance = _variance(x, axis, dtypes.accumulator(result), lost, keepdims, where, "std")
    return in_dtype(elementwise.sqrt(variance), result)


def _lost_degrees(correction: Any, ddof: Any, op: str) -> float:
    for name, value in (("correction", correction), ("ddof", ddof)):
        if type(value) is not float and not isinstance(value, Real):
            raise TypeError(f"{op}: {name} takes a real number, got {value!r}")
    if correction and ddof:
        raise ValueError(f"{op}: correction and ddof are one argument, got both {correction} and {ddof}")
    return float(correction or ddof)


def _variance(
    x: Array, axis: Axes, dtype: DType, correction: float, keepdims: bool, where: Any, op: str
) -> Array:
    if x.dtype.kind == "c":
        parts = (elementwise.real(x), elementwise.imag(x))
        real, imaginary = (_variance(part, axis, dtype, correction, keepdims, where, op) for part in parts)
        return real + imaginary
    axes, working = as_axes(axis, x.ndim, op), dtypes.accumulator(dtype)
    kept, terms = split_shape(x.shape, axes, keepdims)
    if where is not True or not max(correction, 0) < terms < MAX_ELEMENTS:
        # The one-pass kernel must know the number of terms, and count them in 32 bits.
        distances = in_dtype(x, working) - _average(x, axes, working, True, 0.0, where, op)
        return _average(distances * distances, axes, dtype, keepdims, correction, where, op)
    # The running means are rounded, which matters less the nearer they are to zero.
    shifted = in_dtype(x, working) - in_dtype(with_view(x, _first_terms(x._view, axes)), working)
    call = _variance_call(shifted._view, axes, dtype, correction)
    return new_array(x._device, x._device.run(call, (shifted._cell,)), dense(kept))


@lru_cache(MEMO_SIZE)
def _first_terms(view: View, axes: Shape) -> View:
    for axis in axes:
        view = view.narrow(axis, 0, 1)
    return view


@lru_cache(MEMO_SIZE)
def _variance_call(view: View, axes: Shape, dtype: DType, correction: float) -> Call:
    shape, terms = split_shape(view.shape, axes, False)
    op = Variance(shape, storage_of(dtype), "add", dtypes.accumulator(dtype), b"", terms - correction, terms)
    return call_of(op, (with_axes_last(view, axes),))


def _as_floating(x: Any, wanted: Any, op: str) -> tuple[Array, DType]:
    """`x`, checked if the device's floats might round it, and the dtype in which it is averaged."""
    array = as_array(x, None, op)
    if wanted is not None:
        array = in_dtype(array, as_device_dtype(wanted, array._device, op))
        if array.dtype.kind not in "fc":
            raise TypeError(f"{op}: dtype must be a floating dtype, got {array.dtype}")
    if array.dtype.kind in "fc":
        return array, array.dtype
    dtype = dtypes.promote(array.dtype, float, has_float64=array._device.has_float64)
    return mapping.to_float(array, dtype, op), dtype


def _average(
    x: Array, axes: Shape, dtype: DType, keepdims: bool, correction: float, where: Any, op: str
) -> Array:
    """The sum of the chosen terms, over their number less `correction`."""
    undefined = complex(nan, nan) if dtype.kind == "c" else nan
    if where is not True:
        mask, working = as_choice_of_terms(where, x, op), dtypes.accumulator(dtype)
        total, count = _total_and_count(x, mask, axes, working, keepdims, op)
        quotient = total / (count - correction if correction else count)
        if correction or dtype.kind == "c":  # Else no terms give 0 / 0 as it is.
            quotient = elementwise.where(count > max(correction, 0), quotient, undefined)
        return in_dtype(quotient, dtype)
    kept, terms = split_shape(x.shape, axes, keepdims)
    if not terms > max(correction, 0):
        return filled(x._device, kept, undefined, dtype)
    return fold(x, "add", 0, axes, dtype, keepdims, divisor=terms - correction)


def _total_and_count(
    x: Array, mask: Array, axes: Shape, dtype: DType, keepdims: bool, op: str
) -> tuple[Array, Array]:
    if dtype.kind == "c" or not x._device.fuses:
        count = in_dtype(fold(mask, "add", 0, axes, dtypes.int64, keepdims), mapping.to_real(dtype))
        return fold(masked(x, mask, 0, op), "add", 0, axes, dtype, keepdims), count
    # As the parts of complex terms, both are added up in one reading.
    terms = mapping.apply(mapping.WHERE, mask, elementwise.make_complex(in_dtype(x, dtype), 1.0), 0.0)
    both = fold(terms, "add", 0, axes, terms.dtype, keepdims)
    return elementwise.real(both), elementwise.imag(both)
