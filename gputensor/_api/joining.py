"""Functions that join, split and repeat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.storage import SECTOR_BYTES, Storage, storage_for_moved, storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense, merge_axes, reshaped
from .._engine.selection import resolve_device
from .._graph.indexed import MAX_JOINED_ROWS, Join, JoinRows
from .._graph.nodes import Call, call_of
from . import creation, indexed, manipulation, mapping, promotion, searching, writing
from .arguments import as_axis, as_device_dtype, as_ints, as_shape
from .generated import counter
from .recording import copy_of, device_of, filled, positions, storage_of_array, with_view

__all__ = ["concat", "concatenate", "repeat", "roll", "stack", "tile", "unstack"]

#: Smaller arrays share dispatches. A larger one gets its own, which is wide and fuses what computes it.
_MAX_JOINED_SIZE = 2**16

#: For each axis of a result, the sizes and strides by which it runs through an array, outermost first.
_Steps = tuple[tuple[tuple[int, int], ...], ...]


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
    return _joined(parts, axis)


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
    return _joined([with_view(part, part._view.split(shape)) for part in parts], axis)


def _promoted(arrays: Iterable[Any], wanted: Any, op: str) -> list[Array]:
    given = list(arrays)
    if not given:
        raise ValueError(f"{op}: takes at least one array")
    if wanted is None:
        return promotion.in_common_dtype(op, *promotion.several(op, *given))
    device = resolve_device(promotion.device_within(op, *given))
    dtype = as_device_dtype(wanted, device, op)
    for part in given:
        if isinstance(part, Array | np.ndarray) and not np.can_cast(part.dtype, dtype, "same_kind"):
            raise TypeError(f"{op}: cannot cast {part.dtype} to {dtype}; convert with astype")
    return [creation.asarray(part, dtype, device=device) for part in given]


def _joined(parts: Sequence[Array], axis: int) -> Array:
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


def roll(x: Array, /, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> Array:
    """Move elements along axes, or with None along the flattened array. What leaves one end enters the other.

    >>> gt.roll(gt.arange(4), 1).tolist()
    [3, 0, 1, 2]
    """
    x = creation.as_array(x, None, "roll")
    if type(shift) is int and type(axis) is int and x.size:
        number = as_axis(axis, x.ndim, "roll")
        shift %= x.shape[number]
        return _rolled(x, number, shift) if shift else copy_of(x)
    if axis is None:
        return manipulation.reshape(roll(manipulation.reshape(x, -1), shift, 0), x.shape)
    shifts, axes = as_ints(shift, "shift", "roll"), as_ints(axis, "axis", "roll")
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: takes one shift, or one for each axis, got shift={shift} and axis={axis}")
    if len(shifts) != len(axes):
        shifts, axes = shifts * len(axes), axes * len(shifts)
    totals = [0] * x.ndim
    for amount, number in zip(shifts, axes):
        totals[as_axis(number, x.ndim, "roll")] += amount
    rolled = x
    for number, (total, n) in enumerate(zip(totals, x.shape)):
        if x.size and total % n:
            rolled = _rolled(rolled, number, total % n)
    return copy_of(x) if rolled is x else rolled


def _rolled(x: Array, axis: int, shift: int) -> Array:
    view, n = x._view, x.shape[axis]
    if not x._device.fuses:
        ends = (view.narrow(axis, n - shift, shift), view.narrow(axis, 0, n - shift))
        return _joined([with_view(x, end) for end in ends], axis)
    # A choice between two shifted views fuses into its reader, as the terms of a periodic stencil should.
    # Where a view runs off the array it loads garbage, and there the other one is chosen.
    places, width, wrapped, moved = _roll_views(view, axis, shift)
    stays = counter(x._device, n, places)  # As a condition, this is false at just one place.
    if width > 1:
        stays = stays >= width
    return mapping.apply(mapping.WHERE, stays, with_view(x, moved), with_view(x, wrapped))


@lru_cache(MEMO_SIZE)
def _roll_views(view: View, axis: int, shift: int) -> tuple[View, int, View, View]:
    """Each place's distance from the end that the fewer elements enter, their number, and both views."""
    n = view.shape[axis]
    places = dense((n,) + (1,) * (len(view.shape) - 1 - axis))
    from_end, from_start = view.narrow(axis, n - shift, n), view.narrow(axis, -shift, n)
    if 2 * shift <= n:
        return places, shift, from_end, from_start
    return places.narrow(0, n - 1, n, -1), n - shift, from_start, from_end


def tile(x: Array, /, reps: int | Sequence[int]) -> Array:
    """Whole copies of `x`, so many along each axis. The shorter of the two shapes gets leading ones."""
    x = creation.as_array(x, None, "tile")
    counts = as_shape(reps, "tile")
    ndim = max(x.ndim, len(counts))
    view = x._view.broadcast_to((1,) * (ndim - x.ndim) + x.shape)
    counts = (1,) * (ndim - len(counts)) + counts
    return _unrolled(
        x, tuple([((count, 0), pair) for count, pair in zip(counts, zip(view.shape, view.strides))])
    )


def _unrolled(x: Array, axes: _Steps) -> Array:
    source, result = _unrolled_views(axes, x._view.offset)
    return with_view(copy_of(with_view(x, source)), result)


@lru_cache(MEMO_SIZE)
def _unrolled_views(axes: _Steps, offset: int) -> tuple[View, View]:
    shape = tuple(prod(n for n, _ in parts) for parts in axes)
    steps = [(n, stride) for parts in axes for n, stride in parts if n != 1] if prod(shape) else [(0, 0)]
    return View(tuple(n for n, _ in steps), tuple(stride for _, stride in steps), offset), dense(shape)


def repeat(x: Array, /, repeats: Any, axis: int | None = None) -> Array:
    """Each slice along `axis`, or with None each element, as often as `repeats` says: one count, or one each.

    Counts that are on the device decide the shape, so their total is read back.

    >>> gt.repeat(gt.asarray([7, 8, 9]), gt.asarray([2, 0, 1])).tolist()
    [7, 7, 9]
    """
    x = creation.as_array(x, device_of("repeat", x, repeats), "repeat")
    x, axis = manipulation.flat_or_along(x, axis, "repeat")
    if type(repeats) is int and 0 <= repeats <= MAX_ELEMENTS:
        return _unrolled(x, _repeating(x._view, axis, repeats, True))
    counts: Any = creation.indices_from(repeats, "repeat")
    device_of("repeat", x, counts)
    if counts.dtype.kind not in "biu":
        raise TypeError(f"repeat: repeats takes integers, got {counts.dtype}")
    if counts.shape not in ((), (1,), (x.shape[axis],)):
        raise ValueError(
            f"repeat: takes one count, or one for each of {x.shape[axis]} slices, got shape {counts.shape}"
        )
    most = x._device.most_elements(storage_of(dtypes.uint64))
    if counts.size > most:
        return _repeated_in_halves(x, counts, axis)
    ends, total = _ends_of(counts)
    if counts.size == 1 or not x.size:
        return _unrolled(x, _repeating(x._view, axis, total, counts.size == 1))
    if total > most:
        return _repeated_in_halves(x, counts, axis)
    ends = creation.as_array(ends, x._device, "repeat")
    return indexed.gather(
        x, searching.search(ends, positions(x._device, (total,), ends.dtype), "right"), axis
    )


def _repeated_in_halves(x: Array, counts: Any, axis: int) -> Array:
    """For more counts or results than a buffer has room to number."""
    halves = slice(counts.size // 2), slice(counts.size // 2, None)
    return _joined([repeat(x[(slice(None),) * axis + (half,)], counts[half], axis) for half in halves], axis)


def _repeating(view: View, axis: int, count: int, is_for_each: bool) -> _Steps:
    """Each slice `count` times, or else so many slices in all, which must then be empty."""
    axes: list[tuple[tuple[int, int], ...]] = [(pair,) for pair in zip(view.shape, view.strides)]
    axes[axis] = (*axes[axis] * is_for_each, (count, 0))
    return tuple(axes)


def _ends_of(counts: Any) -> tuple[Any, int]:
    """The running total, and its last element, which also shows whether every count is in range."""
    # Read as unsigned, a negative count is huge.
    ends = counts.reshape(-1).astype(dtypes.uint64).clip(None, MAX_ELEMENTS + 1).cumsum()
    total = int(ends[-1, ...]) if counts.size else 0
    if total > MAX_ELEMENTS:
        raise ValueError("repeat: every count must be at least 0, and their total at most 2**31")
    return ends, total
