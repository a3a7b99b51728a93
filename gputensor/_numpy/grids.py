"""Arrays of coordinates and samples, and NumPy's index tricks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import gputensor as gt

from .._api import indexed
from .._api.arguments import as_int, as_shape
from .._api.recording import copy_of, positions
from .._api.searching import search
from .._array import Array
from .._core import dtypes
from .._engine.device import Device
from .._engine.selection import resolve_device
from .._graph.ordering import INDEX_STORAGE
from . import operands

__all__ = [
    "c_", "diag_indices", "fromfunction", "indices", "ix_", "mgrid", "ogrid", "r_",
    "tril_indices", "triu_indices", "vander",
]  # fmt: skip


def indices(
    dimensions: Any, dtype: Any = int, sparse: bool = False, *, device: Device | str | None = None
) -> Any:
    """For each axis of a shape, every element's coordinate along it: stacked, or with `sparse` a tuple."""
    axes = [gt.arange(n, dtype=dtype, device=device) for n in as_shape(dimensions, "indices")]
    return _grid(axes, sparse) if axes or sparse else gt.zeros(0, dtype, device=device)


def _grid(axes: list[Array], sparse: bool) -> Any:
    parts = gt.meshgrid(*axes, indexing="ij", sparse=sparse, copy=False)
    return parts if sparse else gt.stack(parts)


def fromfunction(function: Callable[..., Any], shape: Any, *, dtype: Any = float, **options: Any) -> Any:
    """What `function` makes of the arrays of coordinates in `shape`."""
    return function(*indices(shape, dtype), **options)


def ix_(*args: Any) -> tuple[Array, ...]:
    """Index arrays that select every combination of the given positions or masks, one for each axis."""
    given = [operands.vector(x, "each index", "ix_") for x in operands.several("ix_", *args)]
    axes = [gt.flatnonzero(x) if x.dtype == gt.bool or not x.size else x for x in given]
    return gt.meshgrid(*axes, indexing="ij", sparse=True, copy=False)


def _run(key: slice) -> Array:
    """The numbers that a slice stands for. An imaginary step is a count, and takes in the end."""
    start = 0 if key.start is None else key.start
    if isinstance(key.step, complex):
        return gt.asarray(gt.linspace(start, key.stop, int(abs(key.step))))
    return gt.arange(start, key.stop, 1 if key.step is None else key.step)


class _Grid:
    """`mgrid[0:3, 0:1:5j]` stacks the coordinates of a grid, and `ogrid` gives them ready to broadcast."""

    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _run(key)
        axes = list(map(_run, key))
        has_floats = any(axis.dtype.kind == "f" for axis in axes)
        return _grid([gt.asarray(axis, float if has_floats else None) for axis in axes], self._sparse)


class _Joiner:
    """`r_[0, x, 2:5]` joins scalars, arrays and ranges along the first axis, and `c_` as columns."""

    def __init__(self, name: str, join: Callable[[list[Array]], Array]) -> None:
        self._name, self._join = name, join

    def __getitem__(self, key: Any) -> Array:
        items = key if isinstance(key, tuple) else (key,)
        if isinstance(items[0], str):
            raise NotImplementedError(
                f"{self._name}: takes no directive such as {items[0]!r}; use concatenate"
            )
        parts = operands.promoted(
            self._name, *(_run(item) if isinstance(item, slice) else item for item in items)
        )
        return self._join([gt.atleast_1d(part) for part in parts])


mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner("r_", gt.concat)
c_ = _Joiner("c_", lambda parts: gt.concat([x[:, None] if x.ndim == 1 else x for x in parts], -1))


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal of `ndim` axes of size `n`."""
    return (gt.arange(n),) * ndim


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements on and below diagonal `k`."""
    return _triangle_indices(n, k, m, True, "tril_indices")


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Array, ...]:
    """The rows and columns of the elements on and above diagonal `k`."""
    return _triangle_indices(n, k, m, False, "triu_indices")


def _triangle_indices(n: int, k: int, m: int | None, is_lower: bool, op: str) -> tuple[Array, ...]:
    """From the length of each row that has elements, as the matrix may be far larger than its triangle."""
    device, (n, m) = resolve_device(None), as_shape((n, n if m is None else m), op)
    k = min(max(as_int(k, "k", op), -n), m)
    top, bottom = (max(0, -k), n) if is_lower else (0, min(n, m - k))
    if not m or top >= bottom:
        return gt.zeros(0, gt.int64), gt.zeros(0, gt.int64)
    device.require_room(bottom - top, INDEX_STORAGE)
    diagonal = np.arange(top, bottom) + k
    first, end = (0, np.minimum(diagonal + 1, m)) if is_lower else (np.maximum(diagonal, 0), m)
    ends = np.cumsum(end - first)
    numbers = positions(device, (int(ends[-1]),), dtypes.uint32)
    rows = search(gt.asarray(ends.astype(np.uint32)), numbers, "right")
    columns = numbers + indexed.gather(gt.asarray((end - ends).astype(np.uint32)), rows)
    return copy_of(copy_of(rows, dtypes.uint32) + top, dtypes.int64), copy_of(columns, dtypes.int64)


def vander(x: Any, N: int | None = None, increasing: bool = False) -> Array:
    """A column for each power of the vector `x` below `N`, the highest first unless `increasing`."""
    x = operands.vector(operands.one(x, "vander"), "x", "vander")
    if x.dtype.kind == "u":  # As in NumPy, which promotes integers with int64.
        x = operands.promoted("vander", x, gt.zeros((), gt.int64, device=x.device))[0]
    count = len(x) if N is None else as_int(N, "N", "vander")
    powers = gt.cumulative_prod(gt.broadcast_to(x[:, None], (len(x), count)), 1, include_initial=True)[:, :-1]
    return powers[:, :: 1 if increasing else -1].copy()
