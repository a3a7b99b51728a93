"""`x[key]` and `x[key] = value`."""

from __future__ import annotations

from typing import Any

from .._array import Array
from .._core.view import View
from . import writing
from .arguments import as_int
from .recording import copy_of, with_view


def get_item(x: Array, key: Any) -> Array:
    key = key if isinstance(key, tuple) else (key,)
    part = with_view(x, _basic_view(x._view, key))
    # A full integer index is a snapshot, as NumPy's scalars are, so that `x[0], x[1] = x[1], x[0]` swaps.
    return part if part.ndim or any(item is Ellipsis for item in key) else copy_of(part)


def set_item(x: Array, key: Any, value: Any) -> None:
    key = key if isinstance(key, tuple) else (key,)
    writing.require_writable(x, "assignment")
    writing.assign(with_view(x, _basic_view(x._view, key)), value, "assignment")


def _basic_view(view: View, key: tuple[Any, ...]) -> View:
    ellipses = sum(item is Ellipsis for item in key)
    named = len(key) - ellipses - sum(item is None for item in key)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    if named > len(view.shape):
        raise IndexError(f"{named} indices are too many for an array of shape {view.shape}")
    shape, strides, offset, axis = [], [], view.offset, 0
    for item in key if ellipses else (*key, Ellipsis):
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is Ellipsis:
            end = axis + len(view.shape) - named
            shape += view.shape[axis:end]
            strides += view.strides[axis:end]
            axis = end
        elif isinstance(item, slice):
            taken = range(*item.indices(view.shape[axis]))
            shape.append(len(taken))
            strides.append(view.strides[axis] * taken.step)
            offset += view.strides[axis] * taken.start
            axis += 1
        else:
            offset += view.strides[axis] * _position(item, axis, view.shape[axis])
            axis += 1
    return View(tuple(shape), tuple(strides), offset)


def _position(item: Any, axis: int, size: int) -> int:
    try:
        position = as_int(item, "index", "indexing")
    except TypeError:
        raise IndexError(f"an index must be an integer, a slice, None or an ellipsis, got {item!r}") from None
    if not -size <= position < size:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {size}")
    return position % size
