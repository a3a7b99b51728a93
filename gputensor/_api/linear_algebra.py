"""Products of matrices and vectors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from .._array import Array
from .._core import dtypes
from .._core.storage import storage_of
from .._core.view import Shape, dense, reshaped
from .._graph.primitives import MatMul
from . import elementwise, manipulation, mapping, reductions
from .arguments import as_axes, as_axis, as_int, broadcast_shapes
from .creation import as_array
from .recording import copy_of, device_of, filled, record, with_view

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]

#: With fewer results to a matrix, even the smallest tile would be mostly empty.
_FEWEST_TILED = 64


def matmul(x1: Any, x2: Any, /) -> Array:
    """The matrix product `x1 @ x2`. Leading axes broadcast, and a 1-D operand is a vector.

    float16 is summed in float32, and integers wrap.

    >>> (gt.matmul(gt.asarray([[1, 2], [3, 4]]), gt.asarray([10, 1]))).tolist()
    [12, 34]
    """
    a, b = _promoted("matmul", x1, x2)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-min(2, b.ndim)]:
        raise ValueError(
            f"matmul: the last axis of x1 must match the second last (or only) axis of x2, got shapes "
            f"{a.shape} and {b.shape}"
        )
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    product = _product("matmul", a if rows else a[None], b if columns else b[:, None])
    return with_view(product, dense(product.shape[:-2] + rows + columns))


def matrix_transpose(x: Any, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array(x, None, "matrix_transpose")
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: x needs at least 2 axes, got shape {x.shape}")
    return _swapped(x)


def tensordot(x1: Any, x2: Any, /, axes: int | Sequence[Any] = 2) -> Array:
    """Sum products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""
    a, b = _promoted("tensordot", x1, x2)
    if isinstance(axes, Sequence):
        if len(axes) != 2:
            raise ValueError(f"tensordot: axes must be an int or a pair of sequences, got {axes}")
        in_a, in_b = as_axes(axes[0], a.ndim, "tensordot"), as_axes(axes[1], b.ndim, "tensordot")
    else:
        count = as_int(axes, "axes", "tensordot")
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise ValueError(f"tensordot: axes must be from 0 to {min(a.ndim, b.ndim)}, got {count}")
        in_a, in_b = tuple(range(a.ndim - count, a.ndim)), tuple(range(count))
    if [a.shape[axis] for axis in in_a] != [b.shape[axis] for axis in in_b]:
        raise ValueError(
            f"tensordot: axes {in_a} of shape {a.shape} do not match axes {in_b} of shape {b.shape}"
        )
    (left, rows), (right, columns) = _as_matrix(a, in_a), _as_matrix(b, in_b)
    return with_view(_product("tensordot", left, _swapped(right)), dense(rows + columns))


def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along `axis`. The other axes broadcast."""
    a, b = (_axis_last(x, as_axis(axis, x.ndim, "vecdot")) for x in _promoted("vecdot", x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors must have one length, got {a.shape[-1]} and {b.shape[-1]}")
    a = elementwise.conj(a) if a.dtype.kind == "c" else a
    product = _product("vecdot", a[..., None, :], b[..., None])
    return with_view(product, dense(product.shape[:-2]))


def _promoted(op: str, x1: Any, x2: Any) -> list[Array]:
    device = device_of(op, x1, x2)
    a, b = as_array(x1, device, op), as_array(x2, device, op)
    if a.dtype == b.dtype:
        return [a, b]
    dtype = dtypes.promote(a.dtype, b.dtype, has_float64=a._device.has_float64)
    checked = (mapping.to_float(x, dtype, op) for x in (a, b))
    return [x if x.dtype == dtype else copy_of(x, dtype) for x in checked]


def _swapped(x: Array) -> Array:
    return _axis_last(x, x.ndim - 2)


def _axis_last(x: Array, axis: int) -> Array:
    return with_view(x, x._view.permute([*range(axis), *range(axis + 1, x.ndim), axis]))


def _as_matrix(x: Array, summed: Shape) -> tuple[Array, Shape]:
    """A matrix with the summed axes across, and the shape of the others."""
    kept = [axis for axis in range(x.ndim) if axis not in summed]
    shape = tuple(x.shape[axis] for axis in kept)
    depth = prod(x.shape[axis] for axis in summed)
    return manipulation.reshape(with_view(x, x._view.permute([*kept, *summed])), (prod(shape), depth)), shape


def _product(op: str, a: Array, b: Array) -> Array:
    """Of two batches of matrices with one dtype. The result is dense."""
    batch = broadcast_shapes(op, a.shape[:-2], b.shape[:-2])
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    device, dtype, shape = a._device, a.dtype, (*batch, rows, columns)
    if not a.size or not b.size:
        return filled(device, shape, 0, dtype)
    if device.fuses and dtype.kind == "c" and min(rows, columns) > 1:
        (ar, ai), (br, bi) = ((elementwise.real(x), elementwise.imag(x)) for x in (a, b))
        real = _product(op, ar, br) - _product(op, ai, bi)
        return elementwise.make_complex(real, _product(op, ar, bi) + _product(op, ai, br))

    # Against a single matrix, a batch is just more rows.
    if batch and prod(b.shape[:-2]) == 1 and (tall := reshaped(a._view, (prod(batch) * rows, depth))):
        return with_view(_product(op, with_view(a, tall), b[(0,) * (b.ndim - 2)]), dense(shape))
    is_tiled = dtype.kind == "f" or (dtype.kind in "iu" and dtype.itemsize <= 4)
    if device.fuses and (not is_tiled or min(rows, columns, depth) == 1 or rows * columns < _FEWEST_TILED):
        # Each operand is read about once, which a reduction does at the rate of memory.
        left, right = (
            copy_of(x, dtypes.accumulator(dtype)) for x in (a[..., None, :], _swapped(b)[..., None, :, :])
        )
        return reductions.fold(left * right, "add", 0, (len(shape),), dtype)
    a, b = (with_view(x, x._view.broadcast_to(batch + x.shape[-2:])) for x in (a, b))
    return record(MatMul(shape, storage_of(dtype)), a, b)
