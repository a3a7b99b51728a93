"""`x[key]` and `x[key] = value`, by NumPy's rules."""

from __future__ import annotations

from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from .._array import Array, new_array
from .._core.dtypes import HostArray
from .._core.view import MEMO_SIZE, Shape, View, merge_axes
from .._graph.ordering import INDEX_STORAGE
from . import creation, excerpts, indexed, joining, manipulation, parts, searching, writing
from .recording import copy_of, device_of, with_view

_BASIC = frozenset([int, slice, type(None), type(Ellipsis)])


class _Pick(NamedTuple):
    """An integer array or a mask in a key."""

    values: Array | HostArray
    #: Its first axis in the indexed array.
    axis: int
    #: Its axes in the view that the rest of the key gives. A mask's are merged where they can be.
    view_axes: range

    @property
    def is_mask(self) -> bool:
        return self.values.dtype.kind == "b"


class _Parsed(NamedTuple):
    #: What the integers, slices and new axes give, with every axis that an array indexes left whole.
    part: Array
    picks: list[_Pick]
    #: Where the axes of the index arrays go, among the others.
    place: int


def get_item(x: Array, key: Any) -> Array:
    key = key if isinstance(key, tuple) else (key,)
    basic = _basic_key(key)
    if basic is not None:
        view = _basic_view(x._view, basic)
        if view.shape and x._view.shape:
            return new_array(x._device, x._cell, view, x._is_read_only)
        part = x._with_view(view)
    elif len(key) == 1 and x.ndim and type(key[0]) is Array and key[0].dtype.kind in "iu":
        index = indexed.as_index(key[0], x, 0, x.shape[0], "indexing")
        return _picked(indexed.select(x, {0: index}, 0, "indexing"), x, key)
    else:
        parsed = _parse(x, key, "indexing")
        if parsed.picks and (pieces := _pieces_of_mask(parsed)):
            selected = [indexed.read(_selection(piece, "indexing")) for piece in pieces]
            return joining.concat(selected, axis=parsed.place)
        if parsed.picks:
            return _picked(_selection(parsed, "indexing"), x, key)
        part = x._with_view(parsed.part._view)
    # A full integer index is a snapshot, as NumPy's scalars are, so that `x[0], x[1] = x[1], x[0]` swaps.
    return part if part.ndim or any(item is Ellipsis for item in key) else copy_of(part)


def _picked(selection: indexed.Selection, x: Array, key: tuple[Any, ...]) -> Array:
    part = indexed.read(selection)
    if all(map(_is_basic_in_numpy, key)):
        return excerpts.as_excerpt(
            part, x, lambda x: get_item(x, key), lambda x, part: set_item(x, key, part), key
        )
    return part


def _is_basic_in_numpy(item: Any) -> bool:
    if type(item) is Array:
        return item._is_scalar and item.dtype.kind != "b"
    return type(item) in _BASIC or isinstance(item, np.integer)


def set_item(x: Array, key: Any, value: Any) -> None:
    op = "assignment"
    writing.require_writable(x, op)
    key = key if isinstance(key, tuple) else (key,)
    basic = _basic_key(key)
    if basic is not None:
        view = _basic_view(x._view, basic)
        # Unless it is the assignment that ends `x[i] += y`.
        if not (type(value) is Array and value._cell is x._cell and value._view is view):
            writing.assign(with_view(x, view), value, op)
        return
    if excerpts.is_passed_on(value, x, key):
        return  # As in the assignment that ends `x[i] += y`.
    value = writing.as_value_for(x, value, op)
    if len(key) == 1 and type(key[0]) is Array and not value.ndim and _is_whole_mask(key[0], x):
        writing.assign_where(x, key[0], value, op)
        return
    parsed = _parse(x, key, op)
    if not parsed.picks:
        writing.assign(parsed.part, value, op)
    elif _is_masked_fill(parsed, value):
        _fill_where(parsed, value, op)
    elif pieces := _pieces_of_mask(parsed):
        _write_in_pieces(parsed, pieces, value, op)
    else:
        indexed.write(_selection(parsed, op), value, is_unique=all(pick.is_mask for pick in parsed.picks))


def _is_whole_mask(item: Array, x: Array) -> bool:
    return item.dtype.kind == "b" and item.shape == x.shape and item._device is x._device


def _basic_key(key: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The key with its slices as tuples, which can be hashed. None unless it is all plain Python."""
    items = []
    for item in key:
        if type(item) is slice:
            item = start, stop, step = item.start, item.stop, item.step
            if not (
                (start is None or type(start) is int)
                and (stop is None or type(stop) is int)
                and (step is None or type(step) is int)
            ):
                return None
        elif type(item) not in _BASIC:
            return None
        items.append(item)
    return tuple(items)


@lru_cache(MEMO_SIZE)
def _basic_view(view: View, key: tuple[Any, ...]) -> View:
    return _apply_key(view, tuple([slice(*item) if type(item) is tuple else item for item in key]))[0]


def _parse(x: Array, key: tuple[Any, ...], op: str) -> _Parsed:
    key = tuple([_normalised(item, x, op) for item in key])
    view, picks = _apply_key(x._view, key)
    place = picks[0].view_axes.start if picks and _are_adjacent(key) else 0
    return _Parsed(with_view(x, view), picks, place)


def _apply_key(view: View, key: tuple[Any, ...]) -> tuple[View, list[_Pick]]:
    ellipses = sum([item is Ellipsis for item in key])
    named = sum(map(_axes_taken, key))
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if named > len(view.shape):
        raise IndexError(f"{named} indices are too many for an array of shape {view.shape}")
    shape: list[int] = []
    strides: list[int] = []
    picks, offset, axis = [], view.offset, 0
    for item in key if ellipses else (*key, Ellipsis):
        if type(item) is int:
            if not -view.shape[axis] <= item < view.shape[axis]:
                raise IndexError(
                    f"index {item} is out of bounds for axis {axis} with size {view.shape[axis]}"
                )
            offset += view.strides[axis] * (item % view.shape[axis])
            axis += 1
        elif type(item) is slice:
            taken = range(*item.indices(view.shape[axis]))
            shape.append(len(taken))
            strides.append(view.strides[axis] * taken.step)
            offset += view.strides[axis] * taken.start
            axis += 1
        elif item is None:
            shape.append(1)
            strides.append(0)
        else:
            end = axis + (len(view.shape) - named if item is Ellipsis else _axes_taken(item))
            sizes, steps = view.shape[axis:end], view.strides[axis:end]
            if item is not Ellipsis:
                if item.dtype.kind == "b":
                    item, sizes, steps = _merged_mask(item, sizes, steps, axis)
                picks.append(_Pick(item, axis, range(len(shape), len(shape) + len(sizes))))
            shape += sizes
            strides += steps
            axis = end
    return View(tuple(shape), tuple(strides), offset), picks


def _normalised(item: Any, x: Array, op: str) -> Any:
    """A basic index, or an array of integers or booleans."""
    if type(item) in _BASIC:
        return item
    if hasattr(item, "__index__") and not hasattr(item, "__len__") and not isinstance(item, bool | np.bool_):
        return int(item.__index__())
    values = creation.indices_from(item, op)
    device_of(op, x, values)
    if values.dtype.kind not in "biu":
        got = f"an array of {values.dtype}" if values.ndim else repr(item)
        raise IndexError(
            f"an index must be an integer, a slice, None, an ellipsis, or an array of integers or booleans, "
            f"got {got}"
        )
    return values


def _axes_taken(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return int(item.ndim) if type(item) not in _BASIC and item.dtype.kind == "b" else 1


def _are_adjacent(key: tuple[Any, ...]) -> bool:
    """Whether nothing parts the arrays of a key. Beside an array, an integer counts as one."""
    places = [at for at, item in enumerate(key) if type(item) is int or type(item) not in _BASIC]
    return places[-1] - places[0] < len(places)


def _merged_mask(mask: Any, shape: Shape, strides: Shape, axis: int) -> tuple[Any, Shape, Shape]:
    """The mask and the axes that it indexes, in as few axes as the strides allow, and at least one."""
    for number, (got, wanted) in enumerate(zip(mask.shape, shape), axis):
        if got not in (wanted, 0):
            raise IndexError(f"a mask of shape {mask.shape} does not match axis {number} with size {wanted}")
    if not mask.size:
        return np.zeros(0, bool), (0,), (0,)
    shape, (strides,) = merge_axes(shape, [strides])
    return mask.reshape(shape or (1,)), shape or (1,), strides or (0,)


def _selection(parsed: _Parsed, op: str) -> indexed.Selection:
    part, indices = parsed.part, {}
    for pick in parsed.picks:
        is_device_mask = pick.is_mask and isinstance(pick.values, Array)
        arrays: Any = (pick.values,)
        if pick.is_mask:
            arrays = searching.nonzero(arrays[0]) if is_device_mask else np.nonzero(arrays[0])
        for axis, array in zip(pick.view_axes, arrays):
            index = indexed.as_index(array, part, pick.axis, part.shape[axis], op)
            indices[axis] = index._replace(is_trusted=True) if is_device_mask else index
    return indexed.select(part, indices, parsed.place, op)


def _pieces_of_mask(parsed: _Parsed) -> list[_Parsed]:
    """The same selection by parts of its one mask, if that could have more places than a buffer can list."""
    part, (pick, *others), place = parsed
    most = part._device.most_elements(INDEX_STORAGE)
    if pick.values.size <= most or others or not pick.is_mask:
        return []
    whole = (slice(None),) * pick.view_axes.start
    return [
        _Parsed(part[whole + box], [pick._replace(values=pick.values[box].copy())], place)
        for box in parts.boxes(pick.values.shape, most)
    ]


def _write_in_pieces(parsed: _Parsed, pieces: list[_Parsed], value: Array, op: str) -> None:
    part, (pick,), place = parsed
    counts = [int(piece.picks[0].values.sum()) for piece in pieces]
    kept = part.shape[: pick.view_axes.start] + part.shape[pick.view_axes.stop :]
    value = copy_of(value) if value._cell is part._cell else value
    value = writing.fitted(value, (*kept[:place], sum(counts), *kept[place:]), op)
    for piece, count, end in zip(pieces, counts, accumulate(counts)):
        share = with_view(value, value._view.narrow(place, end - count, count))
        indexed.write(_selection(piece, op), share, is_unique=True)


def _selected_ndim(parsed: _Parsed) -> int:
    """The number of axes of what one mask selects."""
    return parsed.part.ndim - len(parsed.picks[0].view_axes) + 1


def _is_masked_fill(parsed: _Parsed, value: Array) -> bool:
    """Whether one mask on the device gives all its places the same value, so that none need be found."""
    pick, *others = parsed.picks
    if others or not pick.is_mask or not isinstance(pick.values, Array):
        return False
    axis = parsed.place - _selected_ndim(parsed) + value.ndim
    return axis < 0 or value.shape[axis] == 1


def _fill_where(parsed: _Parsed, value: Array, op: str) -> None:
    part, (pick,), place = parsed
    first, end = pick.view_axes.start, pick.view_axes.stop
    kept = part.shape[:first] + part.shape[end:]
    view = writing.fitted(value, (*kept[:place], 1, *kept[place:]), op)._view
    value = with_view(value, view.split(kept[:first] + (1,) * (end - first) + kept[first:]))
    mask = manipulation.reshape(pick.values, pick.values.shape + (1,) * (part.ndim - end))  # type: ignore[arg-type]
    writing.assign_where(part, mask, value, op)
