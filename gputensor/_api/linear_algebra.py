"""Products of matrices and vectors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense, reshaped
from .._graph.nodes import Call, call_of
from .._graph.primitives import Map, MatMul
from . import elementwise, manipulation, mapping, promotion, reductions
from .arguments import as_axes, as_axis, as_int, broadcast_shapes
from .creation import as_array
from .joining import are_alike
from .recording import copy_of, filled, with_view
from .reductions import with_axes_last

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot"]

#: With fewer results to a matrix, even the smallest tile would be mostly empty.
_FEWEST_TILED = 64

#: The view of an operand that has to be copied first, if any, and the view that is then a matrix.
_Matrix = tuple[View | None, View]


def matmul(x1: Any, x2: Any, /) -> Array:
    """The matrix product `x1 @ x2`. Leading axes broadcast, and a 1-D operand is a vector.

    float16 is summed in float32, and integers wrap.

    >>> (gt.matmul(gt.asarray([[1, 2], [3, 4]]), gt.asarray([10, 1]))).tolist()
    [12, 34]
    """
    a, b = _promoted("matmul", x1, x2)
    return _product("matmul", a, b, *_matmul_views(a._view, b._view))


@lru_cache(MEMO_SIZE)
def _matmul_views(a: View, b: View) -> tuple[View, View, View]:
    """The operands as batches of matrices, and the result."""
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise ValueError(
            f"matmul: the last axis of x1 must match the second last (or only) axis of x2, got shapes "
            f"{a.shape} and {b.shape}"
        )
    rows, columns = a.shape[-2:-1], b.shape[-1:] if len(b.shape) > 1 else ()
    batch = broadcast_shapes("matmul", a.shape[:-2], b.shape[:-2])
    a, b = a if rows else a.split((1, *a.shape)), b if columns else b.split((*b.shape, 1))
    return _in_fewer_axes(a, batch, 2), _in_fewer_axes(b, batch, 2), dense(batch + rows + columns)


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
    (a_order, left), (b_order, right), result = _contraction_views(op, a._view, b._view, in_a, in_b)
    a = a if a_order is None else copy_of(with_view(a, a_order))
    b = b if b_order is None else copy_of(with_view(b, b_order))
    return _product(op, a, b, left, right, result)


@lru_cache(MEMO_SIZE)
def _contraction_views(op: str, a: View, b: View, in_a: Shape, in_b: Shape) -> tuple[_Matrix, _Matrix, View]:
    """The operands as matrices, and the result."""
    summed = [a.shape[axis] for axis in in_a]
    if summed != [b.shape[axis] for axis in in_b]:
        raise ValueError(f"{op}: axes {in_a} of shape {a.shape} do not match axes {in_b} of shape {b.shape}")
    a, b = with_axes_last(a, in_a), with_axes_last(b, in_b)
    rows, columns = (x.shape[: len(x.shape) - len(summed)] for x in (a, b))
    left = _as_matrix(a, (prod(rows), prod(summed)), (0, 1))
    return left, _as_matrix(b, (prod(columns), prod(summed)), (1, 0)), dense(rows + columns)


def _as_matrix(view: View, shape: Shape, order: Shape) -> _Matrix:
    """Reshaped and then permuted."""
    matrix = reshaped(view, shape)
    return (None, matrix.permute(order)) if matrix else (view, dense(shape).permute(order))


def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The sum of `conj(x1) * x2` along `axis`. The other axes broadcast."""
    a, b = _promoted("vecdot", x1, x2)
    a = elementwise.conj(a) if a.dtype.kind == "c" else a
    return _product("vecdot", a, b, *_vecdot_views(a._view, b._view, as_int(axis, "axis", "vecdot")))


@lru_cache(MEMO_SIZE)
def _vecdot_views(a: View, b: View, axis: int) -> tuple[View, View, View]:
    """The operands as batches of rows and of columns, and the result."""
    a, b = (with_axes_last(x, (as_axis(axis, len(x.shape), "vecdot"),)) for x in (a, b))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: the vectors must have one length, got {a.shape[-1]} and {b.shape[-1]}")
    shape = broadcast_shapes("vecdot", a.shape[:-1], b.shape[:-1])
    a, b = (_in_fewer_axes(x, shape, 1) for x in (a, b))
    return a.split((*a.shape[:-1], 1, a.shape[-1])), b.split((*b.shape, 1)), dense(shape)


def _in_fewer_axes(x: View, batch: Shape, rank: int) -> View:
    """Without the axes before its last `rank` along which `batch` has size 1. A product needs more axes."""
    own, core = x.shape[:-rank], x.shape[-rank:]
    if 0 in batch:
        return dense((0, *core))
    return x.split((*(n for n, full in zip(own, batch[len(batch) - len(own) :]) if full != 1), *core))


def _promoted(op: str, x1: Any, x2: Any) -> list[Array]:
    if are_alike((x1, x2)):
        return [x1, x2]
    a, b = promotion.several(op, x1, x2)
    dtype = dtypes.promote(a.dtype, b.dtype, has_float64=a._device.has_float64)
    # Where a copy would not fit, the kernel converts as it loads.
    arrays = [mapping.to_float(x, dtype, op) for x in (a, b)]
    most = a._device.most_elements(storage_of(dtype))
    return [x if x.dtype == dtype or x.size > most else copy_of(x, dtype) for x in arrays]


def _product(op: str, a: Array, b: Array, left: View, right: View, result: View) -> Array:
    """Of two batches of matrices, `left` in the base of `a` and `right` in that of `b`. `result` is dense."""
    device, dtype = a._device, a.dtype
    if b.dtype != dtype:
        dtype = dtypes.promote(dtype, b.dtype, has_float64=device.has_float64)
    if not left.size or not right.size:
        return filled(device, result.shape, 0, dtype)
    if dtype.kind == "c" and device.fuses and min(left.shape[-2], right.shape[-1]) > 1:
        a, b = (reductions.in_dtype(with_view(x, view), dtype) for x, view in ((a, left), (b, right)))
        (ar, ai), (br, bi) = ((elementwise.real(x), elementwise.imag(x)) for x in (a, b))

        def times(x: Array, y: Array) -> Array:
            return _product(op, x, y, x._view, y._view, result)

        return elementwise.make_complex(times(ar, br) - times(ai, bi), times(ar, bi) + times(ai, br))
    call, summed = _product_call(op, left, right, dtype, device.fuses, device.has_float64)
    cell = device.run(call, (a._cell, b._cell))
    if summed:
        cell = reductions.fold(new_array(device, cell, call.result), "add", 0, summed, dtype)._cell
    return new_array(device, cell, result)


@lru_cache(MEMO_SIZE)
def _product_call(
    op: str, a: View, b: View, dtype: DType, fuses: bool, has_64_bits: bool
) -> tuple[Call, Shape]:
    """What gives the product, or else its terms and the axis over which those are to be summed."""
    batch = broadcast_shapes(op, a.shape[:-2], b.shape[:-2])
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    # Against a single matrix, a batch is just more rows.
    if batch and prod(b.shape[:-2]) == 1 and (tall := reshaped(a, (prod(batch) * rows, depth))):
        a, b, batch, rows = tall, b.split(b.shape[-2:]), (), tall.shape[0]
    is_tiled = dtype.kind == "f" or (dtype.kind in "iu" and (dtype.itemsize <= 4 or has_64_bits))
    if fuses and (not is_tiled or min(rows, columns, depth) == 1 or rows * columns < _FEWEST_TILED):
        # Each operand is read about once, which a reduction does at the rate of memory.
        b = with_axes_last(b, (len(b.shape) - 2,))
        a, b = a.split((*a.shape[:-1], 1, depth)), b.split((*b.shape[:-2], 1, columns, depth))
        shape, working = (*batch, rows, columns, depth), dtypes.accumulator(dtype)
        terms = Map(shape, storage_of(working), "multiply", (working, working))
        return call_of(terms, (a.broadcast_to(shape), b.broadcast_to(shape))), (len(shape) - 1,)
    views = a.broadcast_to(batch + a.shape[-2:]), b.broadcast_to(batch + b.shape[-2:])
    return call_of(MatMul((*batch, rows, columns), storage_of(dtype)), views), ()
