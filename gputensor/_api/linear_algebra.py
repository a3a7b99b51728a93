"""Products of matrices and vectors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense, reshaped
from .._graph.primitives import MatMul
from . import elementwise, manipulation, mapping, promotion, reductions
from .arguments import as_axes, as_axis, as_int, broadcast_shapes
from .creation import as_array
from .recording import copy_of, filled, record, with_view
from .reductions import with_axes_last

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
    left, right, shape = _matmul_views(a._view, b._view)
    return with_view(_product("matmul", with_view(a, left), with_view(b, right)), dense(shape))


@lru_cache(MEMO_SIZE)
def _matmul_views(a: View, b: View) -> tuple[View, View, Shape]:
    """The operands as batches of matrices, and the result's shape."""
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise ValueError(
            f"matmul: the last axis of x1 must match the second last (or only) axis of x2, got shapes "
            f"{a.shape} and {b.shape}"
        )
    rows, columns = a.shape[-2:-1], b.shape[-1:] if len(b.shape) > 1 else ()
    batch = broadcast_shapes("matmul", a.shape[:-2], b.shape[:-2])
    a, b = a if rows else a.split((1, *a.shape)), b if columns else b.split((*b.shape, 1))
    return _in_fewer_axes(a, batch, 2), _in_fewer_axes(b, batch, 2), batch + rows + columns


def matrix_transpose(x: Any, /) -> Array:
    """A view with the last two axes swapped."""
    x = as_array(x, None, "matrix_transpose")
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: x needs at least 2 axes, got shape {x.shape}")
    return manipulation.swapaxes(x, -1, -2)


def tensordot(x1: Any, x2: Any, /, axes: int | Sequence[Any] = 2) -> Array:
    """Sum products over the last `axes` axes of `x1` and the first of `x2`, or over two lists of axes."""
    a, b = promotion.several("tensordot", x1, x2)
    if not isinstance(axes, Sequence):
        count = as_int(axes, "axes", "tensordot")
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise ValueError(f"tensordot: axes must be from 0 to {min(a.ndim, b.ndim)}, got {count}")
        return contracted("tensordot", a, b, tuple(range(a.ndim - count, a.ndim)), tuple(range(count)))
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes must be an int or a pair of sequences, got {axes}")
    in_a, in_b = as_axes(axes[0], a.ndim, "tensordot"), as_axes(axes[1], b.ndim, "tensordot")
    return contracted("tensordot", a, b, in_a, in_b)


def contracted(op: str, a: Array, b: Array, in_a: Shape, in_b: Shape) -> Array:
    """`tensordot` over axes that count from 0."""
    a, b = _promoted(op, a, b)
    left, right, result = _contraction_views(op, a._view, b._view, in_a, in_b)
    return with_view(_product(op, _as_matrix(a, *left), _as_matrix(b, *right, (1, 0))), result)


@lru_cache(MEMO_SIZE)
def _contraction_views(
    op: str, a: View, b: View, in_a: Shape, in_b: Shape
) -> tuple[tuple[View, Shape], tuple[View, Shape], View]:
    """Each operand with its summed axes last, and its shape as a matrix; and the result's view."""
    summed = [a.shape[axis] for axis in in_a]
    if summed != [b.shape[axis] for axis in in_b]:
        raise ValueError(f"{op}: axes {in_a} of shape {a.shape} do not match axes {in_b} of shape {b.shape}")
    a, b = with_axes_last(a, in_a), with_axes_last(b, in_b)
    rows, columns = (x.shape[: len(x.shape) - len(summed)] for x in (a, b))
    return (a, (prod(rows), prod(summed))), (b, (prod(columns), prod(summed))), dense(rows + columns)


def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along `axis`. The other axes broadcast."""
    a, b = _promoted("vecdot", x1, x2)
    a = elementwise.conj(a) if a.dtype.kind == "c" else a
    left, right, shape = _vecdot_views(a._view, b._view, as_int(axis, "axis", "vecdot"))
    return with_view(_product("vecdot", with_view(a, left), with_view(b, right)), dense(shape))


@lru_cache(MEMO_SIZE)
def _vecdot_views(a: View, b: View, axis: int) -> tuple[View, View, Shape]:
    """The operands as batches of rows and of columns, and the result's shape."""
    a, b = (with_axes_last(x, (as_axis(axis, len(x.shape), "vecdot"),)) for x in (a, b))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors must have one length, got {a.shape[-1]} and {b.shape[-1]}")
    shape = broadcast_shapes("vecdot", a.shape[:-1], b.shape[:-1])
    a, b = (_in_fewer_axes(x, shape, 1) for x in (a, b))
    return a.split((*a.shape[:-1], 1, a.shape[-1])), b.split((*b.shape, 1)), shape


def _in_fewer_axes(x: View, batch: Shape, rank: int) -> View:
    """Without the axes before its last `rank` along which `batch` has size 1. A product needs more axes."""
    own, core = x.shape[:-rank], x.shape[-rank:]
    if 0 in batch:
        return dense((0, *core))
    return x.split((*(n for n, full in zip(own, batch[len(batch) - len(own) :]) if full != 1), *core))


def _promoted(op: str, x1: Any, x2: Any) -> list[Array]:
    a, b = promotion.several(op, x1, x2)
    if a.dtype == b.dtype:
        return [a, b]
    dtype = dtypes.promote(a.dtype, b.dtype, has_float64=a._device.has_float64)
    # Where a copy would not fit, the kernel converts as it loads.
    arrays = [mapping.to_float(x, dtype, op) for x in (a, b)]
    most = a._device.most_elements(storage_of(dtype))
    return [x if x.dtype == dtype or x.size > most else copy_of(x, dtype) for x in arrays]


def _as_matrix(x: Array, view: View, shape: Shape, order: Shape = (0, 1)) -> Array:
    """A view of `x`, reshaped and then permuted."""
    matrix = reshaped(view, shape)
    if matrix is None:
        x, matrix = copy_of(with_view(x, view)), dense(shape)
    return with_view(x, matrix.permute(order))


def _product(op: str, a: Array, b: Array) -> Array:
    """Of two batches of matrices. The result is dense."""
    device, dtype = a._device, a.dtype
    if b.dtype != dtype:
        dtype = dtypes.promote(dtype, b.dtype, has_float64=device.has_float64)
    left, right, shape, is_reduced = _arranged(op, a._view, b._view, dtype, device.fuses, device.has_float64)
    if not a.size or not b.size:
        return filled(device, shape, 0, dtype)
    if device.fuses and dtype.kind == "c" and min(shape[-2:]) > 1:
        a, b = (reductions.in_dtype(x, dtype) for x in (a, b))
        (ar, ai), (br, bi) = ((elementwise.real(x), elementwise.imag(x)) for x in (a, b))
        real = _product(op, ar, br) - _product(op, ai, bi)
        return elementwise.make_complex(real, _product(op, ar, bi) + _product(op, ai, br))
    a, b = with_view(a, left), with_view(b, right)
    if is_reduced:
        working = dtypes.accumulator(dtype)
        terms = reductions.in_dtype(a, working) * reductions.in_dtype(b, working)
        product = reductions.fold(terms, "add", 0, (terms.ndim - 1,), dtype)
    else:
        product = record(MatMul((*left.shape[:-1], shape[-1]), storage_of(dtype)), a, b)
    return with_view(product, dense(shape))


@lru_cache(MEMO_SIZE)
def _arranged(
    op: str, a: View, b: View, dtype: DType, fuses: bool, has_64_bits: bool
) -> tuple[View, View, Shape, bool]:
    """The operands' views, the result's shape, and whether those views are to be multiplied and summed."""
    batch = broadcast_shapes(op, a.shape[:-2], b.shape[:-2])
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    shape = (*batch, rows, columns)
    # Against a single matrix, a batch is just more rows.
    if batch and prod(b.shape[:-2]) == 1 and (tall := reshaped(a, (prod(batch) * rows, depth))):
        a, b, batch, rows = tall, b.split(b.shape[-2:]), (), tall.shape[0]
    is_tiled = dtype.kind == "f" or (dtype.kind in "iu" and (dtype.itemsize <= 4 or has_64_bits))
    if fuses and (not is_tiled or min(rows, columns, depth) == 1 or rows * columns < _FEWEST_TILED):
        # Each operand is read about once, which a reduction does at the rate of memory.
        b = with_axes_last(b, (len(b.shape) - 2,))
        return a.split((*a.shape[:-1], 1, depth)), b.split((*b.shape[:-2], 1, columns, depth)), shape, True
    return a.broadcast_to(batch + a.shape[-2:]), b.broadcast_to(batch + b.shape[-2:]), shape, False
