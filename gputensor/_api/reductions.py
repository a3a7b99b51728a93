"""Reductions over axes."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from functools import lru_cache
from math import inf
from math import prod as product
from typing import Any

import numpy as np

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import Storage, storage_for_range, storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._graph.nodes import Call, call_of
from .._graph.primitives import Reduce
from .._graph.reductions import Average
from . import creation, elementwise, joining, manipulation, mapping
from .arguments import as_axes, as_device_dtype
from .creation import as_array, cast
from .generated import constant
from .recording import device_of, filled, with_view

__all__ = ["all", "any", "count_nonzero", "max", "min", "prod", "sum"]

Axes = int | Sequence[int] | None

_WIDEST_INTEGER = {"b": dtypes.int64, "i": dtypes.int64, "u": dtypes.uint64}


def fold(
    x: Array,
    function: str,
    identity: Any,
    axes: Shape,
    dtype: DType,
    keepdims: bool = False,
    *,
    divisor: float | None = None,
) -> Array:
    """Reduce with an associative elementwise function. float16 is folded in float32 and rounded once.

    A float sum of one or more terms may be divided by `divisor` before that rounding.
    """
    call, result = _fold_call(
        x._view, x._cell.node.storage, function, identity, axes, dtype, keepdims, divisor
    )
    if call:
        return new_array(x._device, x._device.run(call, (x._cell,)), result)
    if not x.size:
        return filled(x._device, result.shape, identity, dtype)
    x = _folded_in_part(x, function, identity, axes, dtypes.accumulator(dtype))
    return fold(x, function, identity, axes, dtype, keepdims, divisor=divisor)


def _folded_in_part(x: Array, function: str, identity: Any, axes: Shape, dtype: DType) -> Array:
    """A broadcast with fewer terms on the same axes. Kernels count terms in 32 bits."""
    longest, *others = sorted(axes, key=lambda axis: -x.shape[axis])
    runs, rest = divmod(x.shape[longest], MAX_ELEMENTS)
    if not runs:
        taken = [longest]
        for axis in others:
            taken += [axis] * (product(x.shape[one] for one in (*taken, axis)) <= MAX_ELEMENTS)
        return fold(x, function, identity, tuple(taken), dtype, keepdims=True)
    shape = (*x.shape[:longest], runs, MAX_ELEMENTS, *x.shape[longest + 1 :])
    whole = with_view(x, x._view.narrow(longest, 0, runs * MAX_ELEMENTS).split(shape))
    folds = [fold(whole, function, identity, (longest + 1,), dtype)]
    if rest:
        end = with_view(x, x._view.narrow(longest, runs * MAX_ELEMENTS, rest))
        folds.append(fold(end, function, identity, (longest,), dtype, keepdims=True))
    return joining.concat(folds, axis=longest)


@lru_cache(MEMO_SIZE)
def split_shape(shape: Shape, axes: Shape, keepdims: bool) -> tuple[Shape, int]:
    """The shape of a reduction's result, and the number of terms in each element."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(shape) if keepdims or axis not in axes)
    return kept, product(shape[axis] for axis in axes)


@lru_cache(MEMO_SIZE)
def with_axes_last(view: View, axes: Shape) -> View:
    return view.permute([*(axis for axis in range(len(view.shape)) if axis not in axes), *axes])


@lru_cache(MEMO_SIZE)
def _fold_call(
    view: View,
    source: Storage,
    function: str,
    identity: Any,
    axes: Shape,
    dtype: DType,
    keepdims: bool,
    divisor: float | None,
) -> tuple[Call | None, View]:
    """No call if there are no terms, or more than a kernel counts; and the result's view."""
    shape, terms = split_shape(view.shape, axes, False)
    result = dense(split_shape(view.shape, axes, keepdims)[0])
    if not 0 < terms <= MAX_ELEMENTS:
        return None, result
    storage, accumulator = forms_for_fold(source, function, terms, dtype)
    fields = (shape, storage, function, accumulator, identity_bytes(identity, accumulator))
    op = Reduce(*fields) if divisor is None else Average(*fields, divisor)
    return call_of(op, (with_axes_last(view, tuple(sorted(axes))),)), result


def forms_for_fold(source: Storage, function: str, terms: int, dtype: DType) -> tuple[Storage, DType]:
    """The result's storage and the accumulator: one word for 64-bit integers that are sure to fit."""
    if dtype in (dtypes.int64, dtypes.uint64) and source.host.kind in "biu" and function != "multiply":
        lowest, highest = (
            bound * (terms if function == "add" else 1) for bound in dtypes.range_of(source.host)
        )
        if lowest == 0 and highest < 2**32:
            return storage_for_range(dtype, lowest, highest), dtypes.uint32
        if lowest >= -(2**31) and highest < 2**31:
            return storage_of(dtype), dtypes.int32
    return storage_of(dtype), dtypes.accumulator(dtype)


def identity_bytes(identity: Any, accumulator: DType) -> bytes:
    """An identity beyond the range of an integer accumulator stands for that end of the range."""
    if accumulator.kind in "iu":
        lowest, highest = dtypes.range_of(accumulator)
        identity = builtins.min(builtins.max(identity, lowest), highest)
    return np.array(identity, accumulator).tobytes()


def as_real_array(x: Any, op: str) -> Array:
    array = as_array(x, None, op)
    if array.dtype.kind == "c":
        raise TypeError(f"{op}: takes real arrays, got {array.dtype}; take real, imag or abs first")
    return array


def in_dtype(x: Array, dtype: DType) -> Array:
    return x if x._cell.node.storage.dtype == dtype else cast(x, dtype)


def terms_and_dtype(x: Any, dtype: Any, op: str) -> tuple[Array, DType]:
    """The operand of a sum or product, and the dtype of its result."""
    array = as_array(x, None, op)
    if dtype is None:
        own = array.dtype
        return array, _WIDEST_INTEGER.get(own.kind, own)
    result = as_device_dtype(dtype, array._device, op)
    return in_dtype(array, result), result


def sum(
    x: Array,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum over `axis`, as a tree, so that long float sums do not drift. Integers add in 64 bits.

    As in NumPy, `where` chooses the terms, and `initial` is one more term.

    >>> gt.sum(gt.asarray([[1, 2], [3, 4]]), 0).tolist()
    [4, 6]
    """
    x, result = terms_and_dtype(x, dtype, "sum")
    total = fold(masked(x, where, 0, "sum"), "add", 0, as_axes(axis, x.ndim, "sum"), result, keepdims)
    return total if initial is None else total + _as_term(initial, total, "sum")


def prod(
    x: Array,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product over `axis`. Integers multiply in 64 bits, and wrap."""
    x, result = terms_and_dtype(x, dtype, "prod")
    total = fold(masked(x, where, 1, "prod"), "multiply", 1, as_axes(axis, x.ndim, "prod"), result, keepdims)
    return total if initial is None else total * _as_term(initial, total, "prod")


def max(
    x: Array, /, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    """The greatest element along `axis`, or NaN if there is one. `where` needs an `initial`."""
    return _extreme(x, "maximum", -inf, axis, keepdims, initial, where, "max")


def min(
    x: Array, /, axis: Axes = None, *, keepdims: bool = False, initial: Any = None, where: Any = True
) -> Array:
    """The least element along `axis`, or NaN if there is one. `where` needs an `initial`."""
    return _extreme(x, "minimum", inf, axis, keepdims, initial, where, "min")


def _extreme(
    x: Array, function: str, bound: float, axis: Axes, keepdims: bool, initial: Any, where: Any, op: str
) -> Array:
    x = as_real_array(x, op)
    dtype = x.dtype
    identity = bound if dtype.kind == "f" else dtypes.range_of(dtype)[bound > 0]
    if initial is None:
        if where is not True:
            raise ValueError(f"{op}: where may leave no element, so it needs an initial value")
        return fold(x, function, identity, as_occupied_axes(axis, x, op), dtype, keepdims)
    axes = as_axes(axis, x.ndim, op)
    found = fold(masked(x, where, identity, op), function, identity, axes, dtype, keepdims)
    return (elementwise.minimum if bound > 0 else elementwise.maximum)(found, _as_term(initial, found, op))


def _as_term(initial: Any, like: Array, op: str) -> Array:
    if np.ndim(initial):
        raise ValueError(f"{op}: initial takes a scalar, got shape {np.shape(initial)}")
    return creation.full((), initial, like.dtype, device=device_of(op, like, initial))


def as_choice_of_terms(where: Any, x: Array, op: str) -> Array:
    """NumPy's `where=`, as a mask of the shape of `x`."""
    mask = as_array(where, device_of(op, x, where), op)
    if mask.dtype.kind != "b":
        raise TypeError(f"{op}: where takes booleans, got {mask.dtype}")
    return manipulation.stretched(mask, x.shape, op)


def masked(x: Array, where: Any, identity: Any, op: str) -> Array:
    """`x`, with `identity` in place of the terms that `where` leaves out."""
    if where is True:
        return x
    neutral = constant(x._device, identity, x.dtype)
    return mapping.apply(mapping.WHERE, as_choice_of_terms(where, x, op), x, neutral)


def as_occupied_axes(axis: Axes, x: Array, op: str) -> Shape:
    axes = as_axes(axis, x.ndim, op)
    if not x.size and not builtins.all(x.shape[axis] for axis in axes):
        raise ValueError(f"{op}: needs at least one element along axes {axes}, got shape {x.shape}")
    return axes


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False, where: Any = True) -> Array:
    """Whether every element along `axis` is true."""
    x = masked(as_array(x, None, "all"), where, True, "all")
    return fold(x, "multiply", True, as_axes(axis, x.ndim, "all"), dtypes.bool_, keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False, where: Any = True) -> Array:
    """Whether some element along `axis` is true."""
    x = masked(as_array(x, None, "any"), where, False, "any")
    return fold(x, "add", False, as_axes(axis, x.ndim, "any"), dtypes.bool_, keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements along `axis` are not zero."""
    mask = as_mask(x, "count_nonzero")
    return fold(mask, "add", 0, as_axes(axis, mask.ndim, "count_nonzero"), dtypes.int64, keepdims)


def as_mask(x: Any, op: str) -> Array:
    return in_dtype(as_array(x, None, op), dtypes.bool_)
