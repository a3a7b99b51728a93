"""Functions that repeat the elements of an array, or move them around its axes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.storage import Storage, storage_of
from .._core.view import MEMO_SIZE, View, dense
from .._graph.nodes import Call, call_of
from .._graph.primitives import Map
from . import creation, indexed, joining, manipulation, searching
from .arguments import as_axis, as_ints, as_shape
from .recording import copy_of, device_of, positions, positions_cell, with_view

__all__ = ["repeat", "roll", "tile"]

#: For each axis of a result, the sizes and strides by which it runs through an array, outermost first.
_Steps = tuple[tuple[tuple[int, int], ...], ...]


def roll(x: Array, /, shift: int | Sequence[int], axis: int | Sequence[int] | None = None) -> Array:
    """Move elements along axes, or with None along the flattened array. What leaves one end enters the other.

    >>> gt.roll(gt.arange(4), 1).tolist()
    [3, 0, 1, 2]
    """
    x = creation.as_array(x, None, "roll")
    if type(shift) is int and type(axis) is int:
        return _rolled(x, axis, shift)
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
    device, cell = x._device, x._cell
    roll = _roll_of(x._view, cell.node.storage, axis, shift)
    if roll is None:
        return copy_of(x)
    if not device.fuses:
        return joining.joined([with_view(x, end) for end in roll.ends], axis % x.ndim)
    stays = positions_cell(roll.places.size)  # As a condition, this is false at just one place.
    if roll.width > 1:
        stays = (Array(device, stays, roll.places) >= roll.width)._cell
    return new_array(device, device.run(roll.choice, (stays, cell, cell)), roll.choice.result)


class _Roll(NamedTuple):
    #: The parts that change places.
    ends: tuple[View, View]
    #: Each place's distance from the end that the fewer elements enter, and their number.
    places: View
    width: int
    #: A choice between two shifted views fuses into its reader, as the terms of a periodic stencil should.
    #: Where a view runs off the array it loads garbage, and there the other one is chosen.
    choice: Call


@lru_cache(MEMO_SIZE)
def _roll_of(view: View, storage: Storage, axis: int, shift: int) -> _Roll | None:
    """None if nothing moves."""
    axis = as_axis(axis, len(view.shape), "roll")
    n = view.shape[axis]
    if not view.size or not (shift := shift % n):
        return None
    ends = view.narrow(axis, n - shift, shift), view.narrow(axis, 0, n - shift)
    places = in_order = dense((n,) + (1,) * (len(view.shape) - 1 - axis))
    moved, wrapped, width = view.narrow(axis, -shift, n), view.narrow(axis, n - shift, n), shift
    if 2 * shift > n:
        places, moved, wrapped, width = places.narrow(0, n - 1, n, -1), wrapped, moved, n - shift
    stays = (places if width == 1 else in_order).broadcast_to(view.shape)
    where = Map(view.shape, storage, "where", (dtypes.bool_, storage.dtype, storage.dtype))
    return _Roll(ends, places, width, call_of(where, (stays, moved, wrapped)))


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
    return joining.joined(
        [repeat(x[(slice(None),) * axis + (half,)], counts[half], axis) for half in halves], axis
    )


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
