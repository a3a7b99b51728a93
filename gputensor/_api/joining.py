"""Functions that join and split arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .._array import Array, new_array
from .._core.storage import SECTOR_BYTES, Storage, storage_for_moved
from .._core.view import MEMO_SIZE, Shape, View, dense, merge_axes, reshaped
from .._engine.selection import resolve_device
from .._graph.indexed import MAX_JOINED_ROWS, Join, JoinRows
from .._graph.nodes import Call, call_of
from . import creation, manipulation, promotion, writing
from .arguments import as_axis, as_device_dtype, as_int
from .recording import copy_of, device_within, filled, with_view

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
        return joined([manipulation.reshape(part, -1) for part in parts], 0)
    return joined(parts, as_int(axis, "axis", "concat"))


concatenate = concat


def stack(arrays: Sequence[Array], /, axis: int = 0, *, dtype: Any = None) -> Array:
    """Arrays of one shape, side by side along a new axis. Their dtypes promote."""
    return joined(_promoted(arrays, dtype, "stack"), as_int(axis, "axis", "stack"), is_new_axis=True)


def _promoted(arrays: Iterable[Any], wanted: Any, op: str) -> list[Array]:
    given = list(arrays)
    if not given:
        raise ValueError(f"{op}: takes at least one array")
    if wanted is None and are_alike(given):
        return given
    if wanted is None:
        return promotion.in_common_dtype(op, *promotion.several(op, *given))
    device = resolve_device(device_within(op, *given))
    dtype = as_device_dtype(wanted, device, op)
    for part in given:
        if isinstance(part, Array | np.ndarray) and not np.can_cast(part.dtype, dtype, "same_kind"):
            raise TypeError(f"{op}: cannot cast {part.dtype} to {dtype}; convert with astype")
    return [creation.asarray(part, dtype, device=device) for part in given]


def are_alike(values: Sequence[Any]) -> bool:
    """Whether all are arrays of one dtype on one device, and so need no promotion."""
    first = values[0]
    for x in values:
        if type(x) is not Array or x._device is not first._device:
            return False
        if x._cell.node.storage.dtype is not first._cell.node.storage.dtype:
            return False
    return True


def joined(parts: Sequence[Array], axis: int, *, is_new_axis: bool = False) -> Array:
    """The parts have one dtype and device."""
    device, forms, are_stored = parts[0]._device, [], True
    for part in parts:
        node = part._cell.node
        forms.append((part._view, node.storage))
        are_stored &= node.call is None
    whole, call, together, copied, apart = _joining(tuple(forms), axis, is_new_axis, are_stored)
    if len(together) + len(apart) < 2:
        only = [part for part in parts if part.size]
        return with_view(copy_of(only[0]), whole) if only else filled(device, whole.shape, 0, parts[0].dtype)
    cells = [(copy_of(parts[n]) if n in copied else parts[n])._cell for n in together]
    result = new_array(device, device.run(call, cells), whole)
    for number, place in apart:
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
def _joining(
    parts: tuple[tuple[View, Storage], ...], axis: int, is_new_axis: bool, are_stored: bool
) -> _Joining:
    given = [view for view, _ in parts]
    views, axis = (_for_stack if is_new_axis else _for_concat)(given, axis)
    first, lengths = views[0].shape, [view.shape[axis] for view in views]
    whole = dense((*first[:axis], sum(lengths), *first[axis + 1 :]))
    starts = [0, *accumulate(lengths)]
    places = {n: whole.narrow(axis, starts[n], lengths[n]) for n, view in enumerate(views) if view.size}
    storage = storage_for_moved(parts[0][1].dtype, *{parts[number][1] for number in places})

    kind: type[Join] = JoinRows
    pieces, copied = _side_by_side({n: views[n] for n in places}, places, axis, storage, are_stored)
    if not pieces:
        small = {
            n: _as_rows(views[n], place) for n, place in places.items() if place.size <= _MAX_JOINED_SIZE
        }
        kind, pieces = Join, {number: piece for number, piece in small.items() if piece}
    op = kind((whole.size,), storage, tuple(place for _, place in pieces.values()))
    call = call_of(op, tuple(view for view, _ in pieces.values()))
    apart = tuple((n, place.split(given[n].shape)) for n, place in places.items() if n not in pieces)
    return _Joining(whole, call, tuple(pieces), copied, apart)


def _for_concat(parts: list[View], axis: int) -> tuple[list[View], int]:
    first = parts[0].shape
    axis = as_axis(axis, len(first), "concat")
    for number, shape in enumerate(part.shape for part in parts):
        if len(shape) != len(first) or (shape[:axis], shape[axis + 1 :]) != (first[:axis], first[axis + 1 :]):
            raise ValueError(
                f"concat: shapes may differ only along axis {axis}, but array 0 has {first} "
                f"and array {number} has {shape}"
            )
    return parts, axis


def _for_stack(parts: list[View], axis: int) -> tuple[list[View], int]:
    first = parts[0].shape
    axis = as_axis(axis, len(first) + 1, "stack")
    for number, part in enumerate(parts):
        if part.shape != first:
            raise ValueError(
                f"stack: shapes must be equal, but array 0 has {first} and array {number} has {part.shape}"
            )
    return [part.split((*first[:axis], 1, *first[axis:])) for part in parts], axis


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
