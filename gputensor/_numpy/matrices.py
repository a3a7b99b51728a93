"""Diagonals, and NumPy's products beyond `matmul`."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import gputensor as gt

from .._api.arguments import as_axes, as_choice, as_int
from .._api.generated import constant, counter
from .._api.joining import are_alike
from .._api.linear_algebra import contracted, vecdot
from .._api.mapping import WHERE, apply
from .._api.recording import positions, with_view
from .._api.reductions import sum as total
from .._api.reductions import with_axes_last
from .._api.writing import assign, to_be_filled_from, written_on_host
from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.view import MEMO_SIZE, View
from .._engine.device import Device
from . import operands
from .outputs import deliver, with_out

__all__ = [
    "convolve", "correlate", "cross", "diag", "diagonal", "dot", "fill_diagonal", "identity", "inner",
    "kron", "outer", "trace", "tri", "vdot",
]  # fmt: skip


def diagonal_view(x: Array, offset: int, axes: tuple[int, int], op: str) -> Array:
    """A view that can be written, with the diagonal as its last axis."""
    if not type(offset) is type(axes[0]) is type(axes[1]) is int:
        offset, axes = (
            as_int(offset, "offset", op),
            (as_int(axes[0], "axis", op), as_int(axes[1], "axis", op)),
        )
    return with_view(x, _diagonal(x._view, offset, axes, op))


@lru_cache(MEMO_SIZE)
def _diagonal(view: View, offset: int, axes: tuple[int, int], op: str) -> View:
    if len(view.shape) < 2:
        raise ValueError(f"{op}: takes at least 2 axes, got shape {view.shape}")
    view = with_axes_last(view, as_axes(axes, len(view.shape), op))
    (*shape, rows, columns), (*strides, down, across) = view.shape, view.strides
    row, column = max(-offset, 0), max(offset, 0)
    length = max(0, min(rows - row, columns - column))
    return View((*shape, length), (*strides, down + across), view.offset + row * down + column * across)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the diagonal `offset` places above the main one, as the last axis."""
    x = diagonal_view(operands.one(a, "diagonal"), offset, (axis1, axis2), "diagonal")
    x._is_read_only = True
    return x


@with_out
def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    """The sum along a diagonal."""
    return total(diagonal_view(operands.one(a, "trace"), offset, (axis1, axis2), "trace"), -1, dtype)


def diag(v: Any, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector there.

    >>> gt.diag(gt.asarray([4, 5]), 1).tolist()
    [[0, 4, 0], [0, 0, 5], [0, 0, 0]]
    """
    x, k = operands.one(v, "diag"), as_int(k, "k", "diag")
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: takes a vector or a matrix, got shape {x.shape}")
    if x._device.fuses and x.size:
        # As a choice it takes one pass, and no memory if it fuses. The counter is 0 only on the diagonal.
        distances, rows = _diag_views(x._view, k)
        zero = constant(x._device, 0, x.dtype)
        return apply(WHERE, counter(x._device, x.size, distances), zero, with_view(x, rows))
    result = to_be_filled_from(gt.zeros((x.size + abs(k),) * 2, x.dtype, device=x.device), x)
    diagonal_view(result, k, (0, 1), "diag")[...] = x
    return result


@lru_cache(MEMO_SIZE)
def _diag_views(vector: View, k: int) -> tuple[View, View]:
    """Each element's distance from diagonal `k`, and its row's value. Both may run off their bases."""
    shape, (step,) = (vector.size + abs(k),) * 2, vector.strides
    if shape[0] > MAX_ELEMENTS:
        raise MemoryError(f"diag: an array has at most {MAX_ELEMENTS:,} elements, got shape {shape}")
    return View(shape, (-1, 1), -k), View(shape, (step, 0), vector.offset + min(k, 0) * step)


def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    """Write `val`, repeated as needed, to `a[i, i, ...]`. With `wrap`, a tall matrix gets more diagonals."""
    op = "fill_diagonal"
    if written_on_host(op, a, val, wrap):
        return
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"{op}: takes a matrix, or more axes of one size, got shape {a.shape}")
    if wrap and a.ndim == 2:
        a.flat[:: a.shape[1] + 1] = val
        return
    while a.ndim > 1:
        a = diagonal_view(a, 0, (0, 1), op)
    if type(val) in dtypes.DEFAULTS:
        assign(a, val, op)
    else:
        a.flat[:] = val


def identity(n: int, dtype: Any = None, *, device: Device | str | None = None) -> Array:
    """The identity matrix of `n` rows, float32 by default."""
    return gt.eye(n, dtype=dtype, device=device)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: Any = None, *, device: Device | str | None = None
) -> Array:
    """Ones on and below diagonal `k`, and zeros above it. float32 by default."""
    return gt.tril(gt.ones((N, N if M is None else M), dtype, device=device), k)


def _contracted(op: str, a: Any, b: Any, axis: int) -> Array:
    x, y = (a, b) if are_alike((a, b)) else operands.several(op, a, b)
    left, right = x._view.shape, y._view.shape
    if not left or not right:
        return gt.multiply(*operands.promoted(op, a, b))
    axis = max(axis, -len(right))
    if left[-1] != right[axis]:
        raise ValueError(f"{op}: the last axis of shape {left} must match axis {axis} of shape {right}")
    return contracted(op, x, y, (len(left) - 1,), (len(right) + axis,))


def dot(a: Any, b: Any, out: Any = None) -> Array:
    """Sum products over the last axis of `a` and the second last, or only, axis of `b`. A scalar multiplies.

    >>> gt.dot(gt.asarray([1, 2]), [30, 4]).item()
    38
    """
    return deliver(_contracted("dot", a, b, -2), out, "dot")  # type: ignore[no-any-return]


def inner(a: Any, b: Any, /) -> Array:
    """Sum products over the last axes of both."""
    return _contracted("inner", a, b, -1)


def vdot(a: Any, b: Any, /) -> Array:
    """The sum of `conj(a) * b`, both flattened."""
    x, y = operands.several("vdot", a, b)
    return vecdot(x if x.ndim == 1 else x.ravel(), y if y.ndim == 1 else y.ravel())


@with_out
def outer(a: Any, b: Any) -> Array:
    """The matrix of every product of an element of `a` and one of `b`, both flattened."""
    x, y = operands.several("outer", a, b)
    return x.ravel()[:, None] * y.ravel()


def kron(a: Any, b: Any) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by it."""
    x, y = operands.several("kron", a, b)
    ndim = max(x.ndim, y.ndim)
    x, y = (z[(None,) * (ndim - z.ndim)] for z in (x, y))
    # Each axis becomes two, but for those of size 1, so that there are not too many.
    pairs = [pair for m, n in zip(x.shape, y.shape) for pair in ((m, 1), (1, n)) if pair != (1, 1)]
    blocks = gt.reshape(x, [m for m, _ in pairs]) * gt.reshape(y, [n for _, n in pairs])
    return gt.reshape(blocks, [m * n for m, n in zip(x.shape, y.shape)])


def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product of vectors of 3 elements. For two of 2 elements, its one component that is not 0."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    x, y = (gt.moveaxis(z, number, -1) for z, number in zip(operands.several("cross", a, b), (axisa, axisb)))
    if not {x.shape[-1], y.shape[-1]} <= {2, 3}:
        raise ValueError(f"cross: takes vectors of 2 or 3 elements, got {x.shape[-1]} and {y.shape[-1]}")
    if x.shape[-1] == y.shape[-1] == 2:
        return x[..., 0] * y[..., 1] - x[..., 1] * y[..., 0]
    x, y = (z if z.shape[-1] == 3 else gt.pad(z, {-1: (0, 1)}) for z in (x, y))
    # Rolls fuse, so this is one pass, where a stack of the three components would be four.
    product = gt.roll(x, -1, -1) * gt.roll(y, 1, -1) - gt.roll(x, 1, -1) * gt.roll(y, -1, -1)
    return gt.moveaxis(product, -1, axisc)


def convolve(a: Any, v: Any, mode: str = "full") -> Array:
    """The convolution of two vectors: "full", the middle part as long as the longer, or "valid".

    >>> gt.convolve(gt.asarray([1, 2, 3]), [1, 10]).tolist()
    [1, 12, 23, 30]
    """
    x, y = sorted(_signals("convolve", a, v, mode), key=len, reverse=True)
    return _slid(x, y[::-1], mode)


def correlate(a: Any, v: Any, mode: str = "valid") -> Array:
    """The cross-correlation of two vectors: sums of `a[n + k] * conj(v[n])`. The modes are `convolve`'s."""
    x, y = _signals("correlate", a, v, mode)
    return _slid(x, gt.conj(y), mode) if len(x) >= len(y) else _slid(gt.conj(y), x, mode)[::-1]


def _signals(op: str, a: Any, v: Any, mode: str) -> list[Array]:
    as_choice(mode, ("full", "same", "valid"), "mode", op)
    signals = [gt.atleast_1d(x) for x in operands.promoted(op, a, v)]
    if any(x.ndim != 1 or not x.size for x in signals):
        raise ValueError(f"{op}: takes vectors that are not empty, got shapes {[x.shape for x in signals]}")
    return signals


def _slid(x: Array, taps: Array, mode: str) -> Array:
    """The products of `taps` with each window of `x`, which is at least as long."""
    m = len(taps)
    before, after = {"full": (m - 1, m - 1), "same": (m // 2, (m - 1) // 2), "valid": (0, 0)}[mode]
    if not before:
        return gt.sliding_window_view(x, m) @ taps
    windows = gt.sliding_window_view(gt.pad(x, (before, after)), m)
    if taps.dtype.kind not in "fc" or (not x.device.fuses and gt.all(gt.isfinite(taps))):
        return windows @ taps
    # Beyond the ends there is no term at all, where a zero would turn an infinite tap into NaN.
    at = positions(x.device, (len(windows), 1), dtypes.uint32) + positions(x.device, (m,), dtypes.uint32)
    terms = gt.where(at - before < len(x), operands.widened(windows) * operands.widened(taps), 0)
    return gt.asarray(gt.sum(terms, 1), x.dtype)
