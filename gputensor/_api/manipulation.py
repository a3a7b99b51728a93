"""Manipulation functions. Those that can return a view do."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from .._array import Array
from .._core.view import Shape, dense, reshaped
from .arguments import as_axes, as_ints, as_shape
from .creation import as_array
from .recording import copy_of, with_view

__all__ = ["broadcast_to", "permute_dims", "reshape"]


def reshape(x: Array, /, shape: int | Sequence[int], *, copy: bool | None = None) -> Array:
    """The same elements in row-major order, in a new shape, of which one size may be -1."""
    x = as_array(x, None, "reshape")
    sizes = _filled_in(as_ints(shape, "shape", "reshape"), x)
    view = None if copy else reshaped(x._view, sizes)
    if view is not None:
        return with_view(x, view)
    if copy is False:
        raise ValueError(f"reshape: copy=False, but this view of shape {x.shape} cannot be seen as {sizes}")
    return with_view(copy_of(x), dense(sizes))


def _filled_in(shape: Shape, x: Array) -> Shape:
    known = prod(n for n in shape if n != -1)
    sizes = (
        tuple(x.size // known if n == -1 else n for n in shape) if known and shape.count(-1) == 1 else shape
    )
    if min(sizes, default=0) < 0 or prod(sizes) != x.size:
        raise ValueError(f"reshape: the {x.size} elements of shape {x.shape} do not make shape {shape}")
    return sizes


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """A view whose axis `i` is axis `axes[i]` of `x`."""
    x = as_array(x, None, "permute_dims")
    order = as_axes(axes, x.ndim, "permute_dims") if axes is not None else tuple(reversed(range(x.ndim)))
    if len(order) != x.ndim:
        raise ValueError(f"permute_dims: axes must name each of the {x.ndim} axes once, got {axes}")
    return with_view(x, x._view.permute(order))


def broadcast_to(x: Array, /, shape: int | Sequence[int]) -> Array:
    """A view that repeats `x` to fill `shape`. It cannot be written."""
    return stretched(as_array(x, None, "broadcast_to"), as_shape(shape, "broadcast_to"), "broadcast_to")


def stretched(x: Array, shape: Shape, op: str) -> Array:
    if x.ndim > len(shape) or any(n not in (1, size) for n, size in zip(x.shape[::-1], shape[::-1])):
        raise ValueError(f"{op}: shape {x.shape} does not broadcast to {shape}")
    return with_view(x, x._view.broadcast_to(shape))
