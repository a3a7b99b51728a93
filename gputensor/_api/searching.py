"""Searching functions. Their results are int64, held in one word."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any, Literal

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import Storage, storage_of
from .._core.view import MEMO_SIZE, Shape, View, ceil_div, dense
from .._graph.nodes import Call, call_of
from .._graph.ordering import INDEX_STORAGE, MASK_TILE, Compact, CountByTiles, Search
from .._graph.primitives import Reduce
from .._graph.reductions import ArgReduce
from . import creation, parts, promotion, reductions, selection
from .arguments import as_choice, as_int
from .recording import (
    as_dense,
    device_of,
    device_within,
    filled,
    record,
    record_with_siblings,
    run,
    storage_of_array,
    with_view,
)
from .reductions import (
    as_mask,
    as_occupied_axes,
    as_real_array,
    identity_bytes,
    split_shape,
    with_axes_last,
)

__all__ = ["argmax", "argmin", "nonzero", "searchsorted"]


def argmax(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Where the first greatest element, or the first NaN, is along `axis` or in the flattened array.

    >>> gt.argmax(gt.asarray([[1, 7, 7], [9, 0, 2]]), 1).tolist()
    [1, 0]
    """
    return _position_of("maximum", x, axis, keepdims, "argmax")


def argmin(x: Array, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """Where the first least element, or the first NaN, is along `axis` or in the flattened array."""
    return _position_of("minimum", x, axis, keepdims, "argmin")


def require_countable(terms: int) -> None:
    if terms > MAX_ELEMENTS:
        raise MemoryError(f"a search goes through at most {MAX_ELEMENTS:,} elements, got {terms:,}")


def _position_of(function: str, x: Array, axis: int | None, keepdims: bool, op: str) -> Array:
    x = as_real_array(x, op)
    axes = as_occupied_axes(None if axis is None else as_int(axis, "axis", op), x, op)
    kept, terms = split_shape(x.shape, axes, keepdims)
    if terms > MAX_ELEMENTS and len(axes) > 1:
        return with_view(_position_by_rows(function, x, op), dense(kept))
    require_countable(terms)
    return with_view(run(_position_call(x._view, storage_of_array(x), function, axes), x), dense(kept))


def _position_by_rows(function: str, x: Array, op: str) -> Array:
    """In a broadcast with more elements than a kernel can count: the best row, then the place in that."""
    first = next(axis for axis in range(1, x.ndim + 1) if prod(x.shape[axis:]) <= MAX_ELEMENTS)
    axes = tuple(range(min(first, x.ndim - 1), x.ndim))
    _, terms = split_shape(x.shape, axes, False)
    require_countable(terms)
    peaks = (reductions.max if function == "maximum" else reductions.min)(x, axes)
    row = _position_of(function, peaks, None, False, op)
    places = run(_position_call(x._view, storage_of_array(x), function, axes), x)
    return row * terms + selection.take(places, row)


@lru_cache(MEMO_SIZE)
def _position_call(view: View, source: Storage, function: str, axes: Shape) -> Call:
    shape, _ = split_shape(view.shape, axes, False)
    return call_of(ArgReduce(shape, INDEX_STORAGE, function, source.host, b""), (with_axes_last(view, axes),))


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the coordinates of the elements that are not zero. Waits for the device to count them.

    >>> [axis.tolist() for axis in gt.nonzero(gt.asarray([[0, 5], [6, 7]]))]
    [[0, 1, 1], [1, 0, 1]]
    """
    mask = as_mask(x, "nonzero")
    if not mask.ndim:
        raise ValueError("nonzero: needs at least one dimension, got a 0-d array; reshape it to (1,)")
    return tuple(_coordinates(mask, mask.shape))


def flat_nonzero(mask: Array) -> Array:
    """The row-major positions of the true elements of a boolean array. Reads back their number."""
    return _coordinates(mask, (mask.size,))[0]


def _coordinates(mask: Array, shape: Shape) -> list[Array]:
    """Of the true elements, with the mask seen in `shape`."""
    require_countable(mask.size)
    count = 0
    if mask.size:
        mask = as_dense(mask)
        ends = run(_count_call(mask.size, MASK_TILE if mask._device.fuses else mask.size), mask)
        count = int(ends[-1, ...])
    if not count:
        return [filled(mask._device, (0,), 0, dtypes.int64) for _ in shape]
    return record_with_siblings(
        Compact((count,), INDEX_STORAGE, len(shape)), with_view(mask, dense(shape)), ends
    )


@lru_cache(MEMO_SIZE)
def _count_call(size: int, tile: int) -> Call:
    tiles = ceil_div(size, tile)
    fields = ((tiles,), storage_of(dtypes.uint32), "add", dtypes.uint32, identity_bytes(0, dtypes.uint32))
    if tiles == 1 and tile == MASK_TILE:
        return call_of(Reduce(*fields), (dense((1, size)),))
    return call_of(CountByTiles(*fields, tile), (dense((size,)),))


def searchsorted(
    x1: Array, x2: Any, /, side: Literal["left", "right"] = "left", sorter: Array | None = None
) -> Array:
    """Where to insert each element of `x2` so that the 1-D `x1`, or `x1[sorter]`, stays ascending.

    >>> gt.searchsorted(gt.asarray([1, 3, 3, 8]), gt.asarray([3, 9]), side="right").tolist()
    [3, 4]
    """
    as_choice(side, ("left", "right"), "side", "searchsorted")
    device_of("searchsorted", x1, x2, sorter)
    table, values = (as_real_array(x, "searchsorted") for x in as_comparable(x1, x2, "searchsorted"))
    if table.ndim != 1:
        raise ValueError(f"searchsorted: x1 must have one dimension, got shape {table.shape}")
    if sorter is not None:
        order = creation.as_array(sorter, table._device, "searchsorted")
        if order.shape != table.shape or (order.size and order.dtype.kind not in "iu"):
            raise ValueError(
                f"searchsorted: sorter must be integers of shape {table.shape}, "
                f"got {order.dtype} of shape {order.shape}"
            )
        table = selection.take(table, order) if order.size else table
    table, values = promotion.in_common_dtype("searchsorted", table, values)
    return search(table, values, side)


def search(table: Array, values: Array, finds: Literal["left", "right", "match"]) -> Array:
    """A binary search for each value, in an ascending 1-D table of the same dtype."""
    storage = storage_of(dtypes.bool_) if finds == "match" else INDEX_STORAGE
    if not table.size:
        return filled(table._device, values.shape, 0, storage.dtype)
    table = as_dense(table)

    def find(some: Array) -> list[Array]:
        return [record(Search(some.shape, storage, finds), table, as_dense(some))]

    # Values that were promoted to the table's dtype may be too many to store so.
    most = table._device.most_elements(values._cell.node.storage)
    return parts.in_parts(find, [values], values.ndim, most)[0]


def as_comparable(x1: Any, x2: Any, op: str) -> tuple[Array, Array]:
    """Both as arrays on one device. Python numbers take the precision of the array beside them."""
    device = device_within(op, x1, x2)

    def converted(x: Any, other: Any) -> Array:
        if isinstance(x, Array | np.ndarray) or not isinstance(other, Array | np.ndarray):
            return creation.as_array(x, device, op)
        dtype = _dtype_beside(
            x, dtypes.as_dtype(dtypes.native(other.dtype), op), device is None or device.has_float64
        )
        if np.isscalar(x):
            return creation.full((), x, dtype, device=device)  # type: ignore[arg-type]
        return creation.as_array(x, device, op, dtype)

    return converted(x1, x2), converted(x2, x1)


def _dtype_beside(data: Any, other: DType, has_float64: bool) -> DType | None:
    """The dtype for Python data that is compared with an array of `other`, or None for its default."""
    values = np.asarray(data)
    own = values.dtype
    if not values.size:
        return other
    if own in dtypes.SINGLE_OF_DOUBLE:
        return dtypes.promote(other, complex if own.kind == "c" else float, has_float64=has_float64)
    if own.kind in "iu" and other.kind in "fc":
        return other if isinstance(data, int) else dtypes.promote(other, dtypes.float32)
    if own.kind in "iu" and other.kind in "iu":
        limits = np.iinfo(other)
        return other if limits.min <= int(values.min()) and int(values.max()) <= limits.max else None
    return None
