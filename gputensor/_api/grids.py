"""Arrays made from the coordinates of their elements."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal

from .._array import Array
from .._core.capabilities import MAX_ELEMENTS
from .._core.view import MEMO_SIZE, Shape, View
from .._engine.device import Device
from .._engine.selection import resolve_device
from . import creation, manipulation, mapping, promotion
from .arguments import as_choice, as_device_dtype, as_either, as_int, as_shape
from .generated import constant, counter
from .recording import copy_of

__all__ = ["eye", "meshgrid", "tril", "triu"]


def _diagonals(device: Device, shape: Shape, k: Any, op: str) -> tuple[Array, int]:
    """Each element's diagonal and the diagonal `k`, both counted from just below the lowest."""
    count, numbers, chosen = _numbered_diagonals(shape, as_int(k, "k", op), op)
    return counter(device, count, numbers), chosen


@lru_cache(MEMO_SIZE)
def _numbered_diagonals(shape: Shape, k: int, op: str) -> tuple[int, View, int]:
    rows, columns = shape
    if rows + columns > MAX_ELEMENTS:
        raise MemoryError(f"{op}: an array has at most {MAX_ELEMENTS:,} elements, got shape {shape}")
    return rows + columns + 1, View(shape, (-1, 1), rows), rows + min(max(k, -rows), columns)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    M: int | None = None,
) -> Array:
    """Ones on the diagonal `k` places above the main one, and zeros elsewhere. float32 by default.

    `M` is NumPy's name for `n_cols`.
    """
    as_choice(order, creation.ORDERS, "order", "eye")
    n_cols = as_either(n_cols, M, "n_cols and M", "eye")
    target = resolve_device(device)
    numbers, k = _diagonals(target, as_shape((n_rows, n_rows if n_cols is None else n_cols), "eye"), k, "eye")
    return copy_of(numbers == k, as_device_dtype(float if dtype is None else dtype, target, "eye"))


def _triangle(x: Array, k: int, is_lower: bool, op: str) -> Array:
    x = creation.as_array(x, None, op)
    if x.ndim < 2:
        raise ValueError(f"{op}: takes a matrix or a stack of matrices, got shape {x.shape}")
    numbers, k = _diagonals(x._device, x.shape[-2:], k, op)
    return mapping.apply(
        mapping.WHERE, numbers <= k if is_lower else numbers >= k, x, constant(x._device, 0, x.dtype)
    )


def tril(x: Array, /, k: int = 0) -> Array:
    """Each matrix of `x`, with zeros above the diagonal that is `k` places above the main one."""
    return _triangle(x, k, True, "tril")


def triu(x: Array, /, k: int = 0) -> Array:
    """Each matrix of `x`, with zeros below the diagonal that is `k` places above the main one."""
    return _triangle(x, k, False, "triu")


def meshgrid(
    *arrays: Array, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Array, ...]:
    """For each vector, its values over the grid of them all. "xy" swaps the first two axes of the grid.

    With `sparse` each has size 1 along the others' axes. Without `copy` they are views.
    """
    as_choice(indexing, ("xy", "ij"), "indexing", "meshgrid")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    vectors = [
        manipulation.reshape(x, [x.size if axis == own else 1 for axis in range(len(axes))])
        for x, own in zip(promotion.several("meshgrid", *arrays), axes)
    ]
    grids = vectors if sparse else manipulation.broadcast_arrays(*vectors)
    return tuple(map(copy_of, grids) if copy else grids)
