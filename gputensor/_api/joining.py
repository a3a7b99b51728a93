"""Functions that join and split arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .._array import Array
from .._core.storage import SECTOR_BYTES, Storage, storage_for_moved
from .._core.view import MEMO_SIZE, Shape, View, dense, merge_axes, reshaped
from .._engine.selection import resolve_device
from .._graph.indexed import MAX_JOINED_ROWS, Join, JoinRows
from .._graph.nodes import Call, call_of
from . import creation, manipulation, promotion, writing
from .arguments import as_axis, as_device_dtype
from .recording import copy_of, device_within, filled, storage_of_array, with_view

__all__ = ["concat", "concatenate", "stack", "unstack"]

#: Smaller arrays share dispatches. A larger one gets its own, which is wide and fuses what computes it.
_MAX_JOINED_SIZE = 2**16


def concat(arrays: Sequence[Array], /, axis: int | None = 0, *, dtype: Any = None) -> Array:
    """The arrays one after another along `axis`, or with None flattened. Their dtypes promote.

    >>> gt.concat([gt.asarray([1, 2]), gt.asarray([3])]).tolist()
    [1, 2, 3]
    """
    parts = _promoted(arrays, dtype, "concat")
    if axis is None:
        parts, axis = [manipulation.reshape(part, -1) for part in parts], 0
    first = parts[0].shape
    axis = as_axis(axis, len(first), "concat")
    for number, shape in enumerate(part.shape for part in parts):
        if len(shape) != len(first) or (shape[:axis], shape[axis + 1 :]) != (first[:axis], first[axis + 1 :]):
            raise ValueError(
                f"concat: shapes may differ only along axis {axis}, but array 0 has {first} "
                f"and array {number} has {shape}"
            )
    return joined(parts, axis)


concatenate = concat


def stack(arrays: Sequence[Array], /, axis: int = 0, *, dtype: Any = None) -> Array:
    """Arrays of one shape, side by side along a new axis. Their dtypes promote."""
    parts = _promoted(arrays, dtype, "stack")
    first = parts[0].shape
    axis = as_axis(axis, len(first) + 1, "stack")
    for number, part in enumerate(parts):
        if part.shape != first:
            raise ValueError(
                f"stack: shapes must be equal, but array 0 has {first} and array {number} has {part.shape}"
            )
    shape = (*first[:axis], 1, *first[axis:])
    return joined([with_view(part, part._view.split(shape)) for part in parts], axis)


def _promoted(arrays: Iterable[Any], wanted: Any, op: str) -> list[Array]:
    given = list(arrays)
    if not given:
        raise ValueError(f"{op}: takes at least one array")
    if wanted is None:
        return promotion.in_common_dtype(op, *promotion.several(op, *given))
    device = resolve_device(device_within(op, *given))
    dtype = as_device_dtype(wanted, device, op)
    for part in given:
        if isinstance(part, Array | np.ndarray) and not np.can_cast(part.dtype, dtype, "same_kind"):
            raise TypeError(f"{op}: cannot cast {part.dtype} to {dtype}; convert with astype")
    return [creation.asarray(part, dtype, device=device) for part in given]


def joined(parts: Sequence[Array], axis: int) -> Array:
    """The parts have one dtype and device, and shapes that fit."""
    device = parts[0]._device
    are_stored = all(part._cell.node.call is None for part in parts)
    plan = _joining(tuple([(part._view, storage_of_array(part)) for part in parts]), axis, are_stored)
    if len(plan.together) + len(plan.apart) < 2:
        only = [part for part in parts if part.size]
        return copy_of(only[0]) if only else filled(device, plan.whole.shape, 0, parts[0].dtype)
    sources = [copy_of(parts[n]) if n in plan.copied else parts[n] for n in plan.together]
    cell = device.run(plan.call, [source._cell for source in sources])
    result = Array(device, cell, plan.whole)
    for number, place in plan.apart:
        writing.overwrite(with_view(result, place), parts[number])
    return result


class _Joining(NamedTuple):
    whole: View
    #: Makes the result, and copies the parts with these numbers.
    call: Call
    together: Shape
    #: Those of them that it takes from a dense copy.
    copied: Shape
    #: The other parts, each written to its place afterwards.
    apart: tuple[tuple[int, View], ...]


@lru_cache(MEMO_SIZE // 8)  # An entry may describe thousands of parts.
def _joining(parts: tuple[tuple[View, Storage], ...], axis: int, are_stored: bool) -> _Joining:
    first, lengths = parts[0][0].shape, [view.shape[axis] for view, _ in parts]
    whole = dense((*first[:axis], sum(lengths), *first[axis + 1 :]))
    starts = [0, *accumulate(lengths)]
    places = {n: whole.narrow(axis, starts[n], lengths[n]) for n, (view, _) in enumerate(parts) if view.size}
    storage = storage_for_moved(parts[0][1].dtype, *{parts[number][1] for number in places})

    kind: type[Join] = JoinRows
    pieces, copied = _side_by_side({n: parts[n][0] for n in places}, places, axis, storage, are_stored)
    if not pieces:
        small = {
            n: _as_rows(parts[n][0], place) for n, place in places.items() if place.size <= _MAX_JOINED_SIZE
        }
        kind, pieces = Join, {number: piece for number, piece in small.items() if piece}
    op = kind((whole.size,), storage, tuple(place for _, place in pieces.values()))
    call = call_of(op, tuple(view for view, _ in pieces.values()))
    apart = tuple(item for item in places.items() if item[0] not in pieces)
    return _Joining(whole, call, tuple(pieces), copied, apart)


def _as_rows(part: View, place: View) -> tuple[View, View] | None:
    """A part and its place as rows and columns, if two axes will do for both."""
    shape, strides = merge_axes(part.shape, [part.strides, place.strides])
    source, target = (
        View((1, 1, *shape)[-2:], (0, 0, *steps)[-2:], view.offset)
        for steps, view in zip(strides, (part, place))
    )
    return (source, target) if len(shape) <= 2 else None


def _side_by_side(
    parts: dict[int, View], places: dict[int, View], axis: int, storage: Storage, are_stored: bool
) -> tuple[dict[int, tuple[View, View]], Shape]:
    """The parts and places for `JoinRows`, or none if large parts are better written apart.

    They are not if that splits words or sectors, nor if it would only copy what is stored in whole vectors.
    Also gives which parts have to be copied to lie in rows, which costs less than splitting words.
    """
    if not 1 < len(parts) <= MAX_JOINED_ROWS or max(part.size for part in parts.values()) <= _MAX_JOINED_SIZE:
        return {}, ()
    pieces, copied = {}, []
    for number, part in parts.items():
        shape = (prod(part.shape[:axis]), prod(part.shape[axis:]))
        rows = reshaped(part, shape)
        if rows is None:
            copied.append(number)
        pieces[number] = rows or dense(shape), places[number].split(shape)
    widths = [rows.shape[1] for rows, _ in pieces.values()]
    splits_words = any(width % storage.per_word for width in widths)
    splits_sectors = shape[0] > 1 and min(widths) * storage.itemsize < SECTOR_BYTES
    run = JoinRows.common_run((rows for rows, _ in pieces.values()), storage.per_vector)
    only_copies = are_stored and run == storage.per_vector
    wins = splits_words or (not copied and (splits_sectors or only_copies))
    return (pieces, tuple(copied)) if wins else ({}, ())


def unstack(x: Array, /, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along `axis`, as iterating over that axis gives them."""
    x = creation.as_array(x, None, "unstack")
    return tuple(manipulation.moveaxis(x, as_axis(axis, x.ndim, "unstack"), 0))
