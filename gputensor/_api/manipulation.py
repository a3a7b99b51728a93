"""Manipulation functions. Those that can return a view do."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod

from .._array import Array
from .._core.view import MEMO_SIZE, Shape, View, dense, reshaped
from . import arguments, creation, promotion
from .arguments import as_axes, as_axis, as_choice, as_int, as_int_or_ints, as_ints, as_shape
from .recording import copy_of, with_view

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "expand_dims",
    "flip",
    "moveaxis",
    "permute_dims",
    "reshape",
    "squeeze",
    "swapaxes",
]


def reshape(x: Array, /, shape: int | Sequence[int], order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements in a new shape, of which one size may be -1.

    They are counted row by row, or with `order="F"` column by column.
    """
    x = creation.as_array(x, None, "reshape")
    sizes = _filled_in((shape,) if type(shape) is int else as_ints(shape, "shape", "reshape"), x._view)
    if order != "C":
        as_choice(order, ("C", "F"), "order", "reshape")
        return permute_dims(reshape(permute_dims(x), sizes[::-1], copy=copy))
    view = None if copy else reshaped(x._view, sizes)
    if view is not None:
        return x._with_view(view)
    if copy is False:
        raise ValueError(f"reshape: copy=False, but this view of shape {x.shape} cannot be seen as {sizes}")
    return with_view(copy_of(x), dense(sizes))


@lru_cache(MEMO_SIZE)
def _filled_in(shape: Shape, x: View) -> Shape:
    known = prod(n for n in shape if n != -1)
    sizes = (
        tuple(x.size // known if n == -1 else n for n in shape) if known and shape.count(-1) == 1 else shape
    )
    if min(sizes, default=0) < 0 or prod(sizes) != x.size:
        raise ValueError(f"reshape: the {x.size} elements of shape {x.shape} do not make shape {shape}")
    return sizes


def expand_dims(x: Array, /, axis: int | Sequence[int] = 0) -> Array:
    """A view with new axes of size 1. `axis` says where they are in the result."""
    x = creation.as_array(x, None, "expand_dims")
    return x._with_view(_expanded(x._view, as_ints(axis, "axis", "expand_dims")))


@lru_cache(MEMO_SIZE)
def _expanded(view: View, axes: Shape) -> View:
    ndim = len(view.shape) + len(axes)
    new, sizes = as_axes(axes, ndim, "expand_dims"), iter(view.shape)
    return view.split(tuple(1 if number in new else next(sizes) for number in range(ndim)))


def squeeze(x: Array, /, axis: int | Sequence[int] | None = None) -> Array:
    """A view without the given axes of size 1, or with None without any of that size."""
    x = creation.as_array(x, None, "squeeze")
    return x._with_view(_squeezed(x._view, None if axis is None else as_int_or_ints(axis, "axis", "squeeze")))


@lru_cache(MEMO_SIZE)
def _squeezed(view: View, axis: int | Shape | None) -> View:
    shape, axes = view.shape, as_axes(axis, len(view.shape), "squeeze")
    if axis is not None and any(shape[number] != 1 for number in axes):
        raise ValueError(f"squeeze: can drop only axes of size 1, got axis={axis} for shape {shape}")
    return view.split(tuple(n for number, n in enumerate(shape) if n != 1 or number not in axes))


def permute_dims(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`. None reverses the axes."""
    x = creation.as_array(x, None, "permute_dims")
    order = as_axes(axes, x.ndim, "permute_dims")
    if len(order) != x.ndim:
        raise ValueError(f"permute_dims: axes must name each of the {x.ndim} axes once, got {axes}")
    return x._with_view(_moved(x._view, order[::-1] if axes is None else order, None))


def moveaxis(x: Array, /, source: int | Sequence[int], destination: int | Sequence[int]) -> Array:
    """A view with the axes `source` at `destination`, and the others in their order."""
    x = creation.as_array(x, None, "moveaxis")
    old, new = as_axes(source, x.ndim, "moveaxis"), as_axes(destination, x.ndim, "moveaxis")
    if len(old) != len(new):
        raise ValueError(f"moveaxis: takes as many destinations as sources, got {destination} for {source}")
    return x._with_view(_moved(x._view, old, new))


def swapaxes(x: Array, /, axis1: int, axis2: int) -> Array:
    """A view with two axes exchanged."""
    x = creation.as_array(x, None, "swapaxes")
    one, other = as_int(axis1, "axis", "swapaxes"), as_int(axis2, "axis", "swapaxes")
    return x._with_view(_swapped(x._view, one, other))


@lru_cache(MEMO_SIZE)
def _swapped(view: View, axis1: int, axis2: int) -> View:
    one, other = (as_axis(axis, len(view.shape), "swapaxes") for axis in (axis1, axis2))
    return _moved(view, (one, other), (other, one))


@lru_cache(MEMO_SIZE)
def _moved(view: View, old: Shape, new: Shape | None) -> View:
    """With the axes `old` at the places `new`, or else first."""
    axes = range(len(view.shape))
    moved, others = dict(zip(new or axes, old)), (axis for axis in axes if axis not in old)
    return view.permute(tuple(moved[axis] if axis in moved else next(others) for axis in axes))


def flip(x: Array, /, axis: int | Sequence[int] | None = None) -> Array:
    """A view that runs backwards along the given axes, or with None along all."""
    x = creation.as_array(x, None, "flip")
    return x._with_view(_flipped(x._view, as_axes(axis, x.ndim, "flip")))


@lru_cache(MEMO_SIZE)
def _flipped(view: View, axes: Shape) -> View:
    for axis in axes:
        view = view.narrow(axis, view.shape[axis] - 1, view.shape[axis], -1)
    return view


def broadcast_shapes(*shapes: int | Sequence[int]) -> Shape:
    """The shape that arrays of these shapes broadcast to."""
    return arguments.broadcast_shapes(
        "broadcast_shapes", *(as_shape(shape, "broadcast_shapes") for shape in shapes)
    )


def broadcast_to(x: Array, /, shape: int | Sequence[int]) -> Array:
    """A view that repeats `x` to fill `shape`. Neither it nor a view of it can be written."""
    x = stretched(creation.as_array(x, None, "broadcast_to"), as_shape(shape, "broadcast_to"), "broadcast_to")
    return Array(x._device, x._cell, x._view, is_read_only=True)._as_variable()


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """The arrays in one shape. Those that had another are views that cannot be written."""
    op = "broadcast_arrays"
    operands = promotion.several(op, *arrays)
    shape = arguments.broadcast_shapes(op, *(x.shape for x in operands))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in operands)


def flat_or_along(x: Array, axis: int | None, op: str) -> tuple[Array, int]:
    """`x` and its axis counted from 0, or for None the flattened `x` and its only axis."""
    return (reshape(x, -1), 0) if axis is None else (x, as_axis(axis, x.ndim, op))


def stretched(x: Array, shape: Shape, op: str) -> Array:
    return with_view(x, _stretched(x._view, shape, op))


@lru_cache(MEMO_SIZE)
def _stretched(view: View, shape: Shape, op: str) -> View:
    own = view.shape
    if len(own) > len(shape) or any(n not in (1, size) for n, size in zip(own[::-1], shape[::-1])):
        raise ValueError(f"{op}: shape {own} does not broadcast to {shape}")
    return view.broadcast_to(shape)
