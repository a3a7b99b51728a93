"""Finding, ordering and placing elements, as NumPy spells it."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

import gputensor as gt

from .._api import indexed
from .._api.arguments import as_axis, as_choice, as_ints, as_shape
from .._api.host_data import is_text_or_dates
from .._api.manipulation import flat_or_along
from .._api.recording import require
from .._api.reductions import in_dtype
from .._api.searching import flat_nonzero
from .._array import Array
from .._core import dtypes
from .._core.view import row_major_strides
from .._graph.ordering import INDEX_STORAGE
from . import operands
from .outputs import with_out

__all__ = [
    "argpartition", "argwhere", "compress", "extract", "flatnonzero", "intersect1d", "lexsort", "partition",
    "ravel_multi_index", "setdiff1d", "union1d", "unique", "unravel_index",
]  # fmt: skip


def flatnonzero(a: Any) -> Array:
    """The positions in the flattened array of the elements that are not zero. It waits to count them."""
    return flat_nonzero(gt.asarray(a, bool))


def argwhere(a: Any) -> Array:
    """A row of coordinates for each element that is not zero. It waits to count them."""
    x = operands.one(a, "argwhere")
    return gt.stack(gt.nonzero(x), 1) if x.ndim else argwhere(x[None])[:, :0]


@with_out
def compress(condition: Any, a: Any, axis: int | None = None) -> Array:
    """The slices of `a` along `axis` for which the vector `condition` holds."""
    mask, x = operands.several("compress", condition, a)
    mask = operands.vector(mask, "condition", "compress")
    x, axis = flat_or_along(x, axis, "compress")
    if mask.size != x.shape[axis]:
        return gt.take(x, flatnonzero(mask), axis)
    mask = in_dtype(mask, dtypes.bool_)
    if mask.size > x._device.most_elements(INDEX_STORAGE):
        return x[operands.along(axis, mask)]  # It may select more than a list of places could name.
    return indexed.gather(x, flat_nonzero(mask), axis)


def extract(condition: Any, arr: Any) -> Array:
    """The elements of `arr` for which `condition` holds, both flattened."""
    mask, x = operands.several("extract", condition, arr)
    return compress(mask.ravel(), x)


def _sortable(a: Any, kth: Any, axis: int | None, op: str) -> Array:
    x = operands.one(a, op)
    n = x.size if axis is None else x.shape[as_axis(axis, x.ndim, op)]
    if x.size and not all(-n <= place < n for place in as_ints(kth, "kth", op)):
        raise ValueError(f"{op}: kth must be from {-n} to {n - 1}, got {kth}")
    return x


def partition(a: Any, kth: Any, axis: int | None = -1) -> Array:
    """A copy with element `kth` where sorting would put it, and none greater before it. It is a full sort."""
    return gt.sort(_sortable(a, kth, axis, "partition"), axis)


def argpartition(a: Any, kth: Any, axis: int | None = -1) -> Array:
    """The positions that would `partition` the array."""
    return gt.argsort(_sortable(a, kth, axis, "argpartition"), axis)


def lexsort(keys: Any, axis: int = -1) -> Array:
    """The positions that sort by the last key, then among equals by the one before it, and so on."""
    columns = operands.several("lexsort", *keys)
    if len({key.shape for key in columns}) != 1:
        raise ValueError(
            f"lexsort: takes one or more keys of one shape, got {[key.shape for key in columns]}"
        )
    axis = as_axis(axis, columns[0].ndim, "lexsort")
    order = gt.argsort(columns[0], axis)
    for key in columns[1:]:
        order = indexed.gather_along(order, gt.argsort(indexed.gather_along(key, order, axis), axis), axis)
    return order


def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, ascending. It waits for the device to count them.

    On request it also returns where each first is, the inverse, and the counts.

    >>> [part.tolist() for part in gt.unique(gt.asarray([7, 2, 7]), return_counts=True)]
    [[2, 7], [1, 2]]
    """
    if is_text_or_dates(ar):
        return np.unique(ar, return_index, return_inverse, return_counts, axis)  # type: ignore[call-overload]
    x = operands.one(ar, "unique")
    wanted = (True, return_index, return_inverse, return_counts)
    axis = None if axis is None else as_axis(axis, x.ndim, "unique")
    if axis is not None and x.ndim > 1:
        _, first, inverse, counts = gt.unique_all(_ranks(x, axis))
        values = gt.take(x, first, axis)
    elif equal_nan and x.dtype.kind in "fc" and gt.any(is_nan := gt.isnan(x)):
        # Every NaN is its own value in the standard. They come last, so give them all one rank.
        ranks = gt.where(is_nan, x.size, gt.unique_inverse(x).inverse_indices)
        _, first, inverse, counts = gt.unique_all(ranks)
        values = gt.take(x, first)
    elif return_index or return_inverse:
        values, first, inverse, counts = gt.unique_all(x)
    else:
        return tuple(gt.unique_counts(x)) if return_counts else gt.unique_values(x)
    results = tuple(part for part, is_wanted in zip((values, first, inverse, counts), wanted) if is_wanted)
    return results if len(results) > 1 else values


def _ranks(x: Array, axis: int) -> Array:
    """For each slice along `axis`, a number that orders it among the others and is shared by its equals."""
    n = x.shape[axis]
    rows = gt.moveaxis(x, axis, 0).reshape(n, x.size // max(n, 1))
    ranks = gt.zeros(n, gt.int64, device=x.device)
    if rows.size:
        order = lexsort(rows.T[::-1])
        ascending = indexed.gather(rows, order)
        changes = gt.any(ascending[1:] != ascending[:-1], 1)
        indexed.scatter(ranks, order[1:], gt.cumulative_sum(changes), is_unique=True)
    return ranks


def union1d(ar1: Any, ar2: Any) -> Array:
    """The distinct elements that are in either array, ascending."""
    return unique(gt.append(ar1, ar2))  # type: ignore[no-any-return]


def intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    """The distinct elements that are in both arrays, ascending, and on request their first positions."""
    x, y = operands.promoted("intersect1d", ar1, ar2)
    if not return_indices:
        values = gt.unique_values(x)  # NaN is in no intersection, however often it is kept here.
        return values[gt.isin(values, gt.unique_values(y))]
    (values, first), (others, other_first) = unique(x, True), unique(y, True)
    shared = flatnonzero(gt.isin(values, others))
    return values[shared], first[shared], other_first[gt.searchsorted(others, values[shared])]


def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Array:
    """The distinct elements of `ar1` that are not in `ar2`: ascending, unless `assume_unique`."""
    x, others = operands.several("setdiff1d", ar1, ar2)
    values: Array = x.ravel() if assume_unique else unique(x)
    return values[gt.isin(values, others, invert=True)]


def _places(shape: tuple[int, ...], order: str, op: str) -> tuple[int, ...]:
    is_column_major = as_choice(order, ("C", "F"), "order", op) == "F"
    return row_major_strides(shape[::-1])[::-1] if is_column_major else row_major_strides(shape)


def _below(index: Array, limit: int, op: str) -> Array:
    if index.dtype.kind not in "biu":
        raise TypeError(f"{op}: takes integers, got {index.dtype}")
    is_inside = require(
        gt.all((index >= 0) & (index < limit)), ValueError, f"{op}: an index is not in range({limit})"
    )
    return gt.asarray(gt.where(is_inside, index, index), gt.int64)


def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[Array, ...]:
    """The coordinates in `shape` of flat positions. If one is outside it, reading them raises ValueError."""
    op = "unravel_index"
    sizes = as_shape(shape, op)
    flat = _below(operands.one(indices, op), prod(sizes), op)
    flat = gt.astype(flat, gt.uint32) if prod(sizes) < 2**32 else flat  # Far quicker to divide.
    return tuple(gt.astype(flat // place % n, gt.int64) for n, place in zip(sizes, _places(sizes, order, op)))


def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Array:
    """The flat positions of coordinates in the shape `dims`. `mode` may "wrap" or "clip" those outside it."""
    op = "ravel_multi_index"
    sizes, coordinates = as_shape(dims, op), operands.several(op, *multi_index)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(coordinates) == len(modes) == len(sizes) > 0:
        raise ValueError(
            f"{op}: takes an index and a mode for each axis of {sizes}, got {len(coordinates)} indices"
        )
    if prod(sizes) >= 2**63:
        raise ValueError(f"{op}: the positions in shape {sizes} do not fit int64")
    flat = gt.zeros((), gt.int64, device=coordinates[0].device)
    for index, n, place, rule in zip(coordinates, sizes, _places(sizes, order, op), modes):
        if as_choice(rule, ("raise", "wrap", "clip"), "mode", op) != "raise" and index.dtype.kind in "iu":
            index = gt.astype(index, gt.int64) % n if rule == "wrap" else gt.clip(index, 0, n - 1)
        flat = flat + _below(index, n, op) * place
    return flat
