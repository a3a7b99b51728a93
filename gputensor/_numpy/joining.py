"""NumPy's ways to join, split and turn arrays."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_axes, as_axis, as_int, as_int_or_ints
from .._api.host_data import read_back
from .._api.joining import are_alike, concat
from .._api.manipulation import flat_or_along
from .._api.recording import with_view
from .._array import Array
from .._core.view import MEMO_SIZE, Shape, View
from . import operands
from .operands import along

__all__ = [
    "append", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "block", "column_stack", "delete",
    "dsplit", "dstack", "fliplr", "flipud", "hsplit", "hstack", "insert", "rot90", "split", "vsplit",
    "vstack",
]  # fmt: skip


def _with_axes(x: Array, ndim: int) -> Array:
    if x.ndim >= ndim:
        return x
    return _with_axes(x, 2)[..., None] if ndim == 3 else x[(None,) * (ndim - x.ndim)]


def _at_least(ndim: int, arrays: tuple[Any, ...]) -> Any:
    results = tuple(_with_axes(operands.one(x, f"atleast_{ndim}d"), ndim) for x in arrays)
    return results[0] if len(results) == 1 else results


def atleast_1d(*arrays: Any) -> Any:
    """Each array, a scalar being viewed as a vector. Several come back as a tuple."""
    return _at_least(1, arrays)


def atleast_2d(*arrays: Any) -> Any:
    """Each array, a scalar or a vector being viewed as a row. Several come back as a tuple."""
    return _at_least(2, arrays)


def atleast_3d(*arrays: Any) -> Any:
    """Each array, one of fewer axes being viewed as an image of one channel. Several come back as a tuple."""
    return _at_least(3, arrays)


def _parts(arrays: Iterable[Any], ndim: int, op: str) -> list[Array]:
    parts = list(arrays)
    if not parts:
        raise ValueError(f"{op}: takes at least one array")
    parts = parts if are_alike(parts) else operands.several(op, *parts)
    return [x if len(x._view.shape) >= ndim else _with_axes(x, ndim) for x in parts]


def hstack(tup: Iterable[Any], *, dtype: Any = None) -> Array:
    """The arrays side by side: joined along their second axis, or their only one."""
    parts = _parts(tup, 1, "hstack")
    return concat(parts, int(parts[0].ndim > 1), dtype=dtype)


def vstack(tup: Iterable[Any], *, dtype: Any = None) -> Array:
    """The arrays one below another, a vector being a row.

    >>> gt.vstack([gt.arange(2), [[7, 8]]]).tolist()
    [[0, 1], [7, 8]]
    """
    return concat(_parts(tup, 2, "vstack"), 0, dtype=dtype)


def dstack(tup: Iterable[Any]) -> Array:
    """The arrays joined along their third axis, as the channels of an image are."""
    return concat(_parts(tup, 3, "dstack"), 2)


def column_stack(tup: Iterable[Any]) -> Array:
    """The arrays side by side, a vector being a column."""
    return concat([x[:, None] if x.ndim == 1 else x for x in _parts(tup, 1, "column_stack")], 1)


def block(arrays: Any) -> Array:
    """One array from nested lists of blocks. The innermost lists join along the last axis."""

    def depths(item: Any, depth: int = 0) -> set[int]:
        if isinstance(item, tuple) or (isinstance(item, list) and not item):
            raise ValueError(f"block: blocks are arranged by lists that are not empty, got {item!r}")
        return set().union(*(depths(part, depth + 1) for part in item)) if isinstance(item, list) else {depth}

    def joined(item: Any, depth: int) -> Any:
        if not depth:
            return item
        parts = operands.several("block", *(joined(part, depth - 1) for part in item))
        ndim = max(depth, *(x.ndim for x in parts))
        return gt.concat([x[(None,) * (ndim - x.ndim)] for x in parts], -depth)

    depth, *others = depths(arrays)
    if others:
        raise ValueError(f"block: every block must be in as many lists, got {depth} and {others[0]}")
    return gt.asarray(joined(arrays, depth), copy=True)


def append(arr: Any, values: Any, axis: int | None = None) -> Array:
    """A new array with `values` after `arr` along `axis`, or with None both flattened."""
    return gt.concat(operands.several("append", arr, values), axis)


def delete(arr: Any, obj: Any, axis: int | None = None) -> Array:
    """A new array without the slices at `obj` along `axis`. Several positions are handled on the host."""
    x, axis = flat_or_along(operands.one(arr, "delete"), axis, "delete")
    operands.device_within("delete", x, obj)
    n = x.shape[axis]
    if isinstance(obj, Array) and obj.dtype == gt.bool and obj.shape == (n,):
        return x[along(axis, ~obj)]
    key = read_back(obj)
    if _is_position(key, -n, n - 1):
        return gt.concat(
            [x[along(axis, slice(int(key)))], x[along(axis, slice(int(key) % n + 1, None))]], axis
        )
    return gt.take(x, np.delete(np.arange(n, dtype=np.int32), key), axis)


def _is_position(key: Any, lowest: int, highest: int) -> bool:
    return np.ndim(key) == 0 and np.asarray(key).dtype.kind in "iu" and lowest <= int(key) <= highest


def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> Array:
    """A new array with `values` before the positions `obj` along `axis`. Several are ordered on the host."""
    x, axis = flat_or_along(operands.one(arr, "insert"), axis, "insert")
    operands.device_within("insert", x, obj, values)
    n, key = x.shape[axis], read_back(obj)
    places = np.arange(n)[key] if isinstance(key, slice) else np.asarray(key)
    new = gt.array(values, x.dtype, copy=None, ndmin=x.ndim, device=x.device)
    new = new if places.ndim else gt.moveaxis(new, 0, axis)
    count = int(places.sum()) if places.dtype == bool else places.size
    count = new.shape[axis] if count == 1 else count
    new = gt.broadcast_to(new, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    if _is_position(key, -n, n):
        return gt.concat([x[along(axis, slice(int(key)))], new, x[along(axis, slice(int(key), None))]], axis)
    sources = np.insert(np.arange(n, dtype=np.int32), key, np.arange(n, n + count))
    return gt.take(gt.concat([x, new], axis), sources, axis)


def _split(ary: Any, sections: Any, axis: int, op: str, must_be_equal: bool = True) -> list[Array]:
    x = operands.one(ary, op)
    axis, cuts = as_axis(axis, x.ndim, op), as_int_or_ints(sections, "indices_or_sections", op)
    return [with_view(x, part) for part in _cut(x._view, cuts, axis, op, must_be_equal)]


@lru_cache(MEMO_SIZE // 8)  # An entry may describe thousands of parts.
def _cut(view: View, cuts: int | Shape, axis: int, op: str, must_be_equal: bool) -> tuple[View, ...]:
    n = view.shape[axis]
    if isinstance(cuts, int):
        if cuts < 1 or (must_be_equal and n % cuts):
            raise ValueError(
                f"{op}: {n} elements do not make {cuts} equal parts; array_split makes unequal ones"
            )
        cuts = tuple(accumulate(n // cuts + (part < n % cuts) for part in range(cuts - 1)))
    spans = (range(n)[start:stop] for start, stop in pairwise((0, *cuts, n)))
    return tuple(view.narrow(axis, span.start, len(span)) for span in spans)


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of so many equal parts along `axis`, or of the parts between the given positions.

    >>> [part.tolist() for part in gt.split(gt.arange(5), [1, 3])]
    [[0], [1, 2], [3, 4]]
    """
    return _split(ary, indices_or_sections, axis, "split")


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """`split`, but the first parts may be one longer than the others."""
    return _split(ary, indices_or_sections, axis, "array_split", must_be_equal=False)


def hsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the second axis, or the only one."""
    x = operands.one(ary, "hsplit")
    return _split(x, indices_or_sections, int(x.ndim > 1), "hsplit")


def vsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the first axis."""
    return _split(ary, indices_or_sections, 0, "vsplit")


def dsplit(ary: Any, indices_or_sections: Any) -> list[Array]:
    """`split` along the third axis."""
    return _split(ary, indices_or_sections, 2, "dsplit")


def fliplr(m: Any) -> Array:
    """A view with the columns in reverse."""
    return gt.flip(m, 1)


def flipud(m: Any) -> Array:
    """A view with the rows in reverse."""
    return gt.flip(m, 0)


def rot90(m: Any, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """A view turned by `k` quarters, from the first of `axes` towards the second."""
    x = operands.one(m, "rot90")[...]
    plane = as_axes(axes, x.ndim, "rot90")
    if len(plane) != 2:
        raise ValueError(f"rot90: axes must be two axes, got {axes}")
    for _ in range(as_int(k, "k", "rot90") % 4):
        x = gt.swapaxes(gt.flip(x, plane[1]), *plane)
    return x
