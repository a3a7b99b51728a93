"""Cumulative sums and products, and differences."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import Storage
from .._core.view import MEMO_SIZE, Shape, View
from .._graph.nodes import Call, call_of
from .._graph.ordering import Scan
from . import joining
from .arguments import as_axis, as_int
from .creation import as_array
from .recording import copy_of, device_of, filled, storage_of_array, with_view
from .reductions import forms_for_fold, identity_bytes, terms_and_dtype, with_axes_last
from .searching import as_comparable

__all__ = ["cumulative_prod", "cumulative_sum", "diff"]


def cumulative_sum(
    x: Array, /, axis: int | None = None, dtype: Any = None, *, include_initial: bool = False
) -> Array:
    """The running sum along `axis`, which only a 1-D array may omit. Long float sums do not drift.

    >>> gt.cumulative_sum(gt.asarray([3, 1, 4]), include_initial=True).tolist()
    [0, 3, 4, 8]
    """
    return _cumulative(x, "add", 0, axis, dtype, include_initial, "cumulative_sum")


def cumulative_prod(
    x: Array, /, axis: int | None = None, dtype: Any = None, *, include_initial: bool = False
) -> Array:
    """The running product along `axis`, which only a 1-D array may omit."""
    return _cumulative(x, "multiply", 1, axis, dtype, include_initial, "cumulative_prod")


def _cumulative(
    x: Array, function: str, identity: int, axis: int | None, dtype: Any, include_initial: bool, op: str
) -> Array:
    x, result = terms_and_dtype(x, dtype, op)
    if axis is None and x.ndim > 1:
        raise ValueError(
            f"{op}: an array of shape {x.shape} needs an axis; for a flat result, reshape it first"
        )
    view = x._view if x.ndim else x._view.split((1,))
    axis = as_axis(0 if axis is None else axis, len(view.shape), op)
    call, result_view = _scan_call(view, storage_of_array(x), function, identity, axis, result)
    prefixes = Array(x._device, x._device.run(call, (x._cell,)), result_view)
    if not include_initial:
        return prefixes
    initial = filled(x._device, _with_length(view.shape, axis, 1), identity, result)
    return joining.concat([initial, prefixes], axis=axis)


def _with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


@lru_cache(MEMO_SIZE)
def _scan_call(
    view: View, source: Storage, function: str, identity: int, axis: int, dtype: DType
) -> tuple[Call, View]:
    """The result has its axes in the operand's order in memory, so that both are walked straight through."""
    order, back = _memory_order(view)
    view, axis = view.permute(order), order.index(axis)
    storage, accumulator = forms_for_fold(source, function, view.shape[axis], dtype)
    neutral = identity or -0.0  # Adding +0.0 would change a leading -0.0.
    op = Scan(view.shape, storage, function, accumulator, identity_bytes(neutral, accumulator), axis)
    call = call_of(op, (with_axes_last(view, (axis,)),))
    return call, call.result.permute(back)


@lru_cache(MEMO_SIZE)
def _memory_order(view: View) -> tuple[Shape, Shape]:
    """The permutation that sorts the axes by their steps, and its inverse."""
    order = list(range(len(view.shape)))
    moving = [number for number in order if view.strides[number]]
    for place, number in zip(moving, sorted(moving, key=lambda number: -abs(view.strides[number]))):
        order[place] = number
    return tuple(order), tuple(order.index(number) for number in range(len(order)))


def diff(x: Array, /, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    """Each element less the one before it along `axis`, `n` times over. Booleans give whether they differ.

    `prepend` and `append` are first joined to `x`. Each is an array like it, or a scalar.

    >>> gt.diff(gt.asarray([1, 4, 9]), prepend=0).tolist()
    [1, 3, 5]
    """
    x = as_array(x, device_of("diff", x, prepend, append), "diff")
    axis, n = as_axis(axis, x.ndim, "diff"), as_int(n, "n", "diff")
    if n < 0:
        raise ValueError(f"diff: n cannot be negative, got {n}")
    if prepend is not None or append is not None:
        x = joining.concat([*_border(prepend, x, axis), x, *_border(append, x, axis)], axis=axis)
    if n == 0 or not x.shape[axis]:
        return copy_of(x)
    order, back = _memory_order(x._view)
    view, axis = x._view.permute(order), back[axis]
    for length in reversed(range(max(0, view.shape[axis] - n), view.shape[axis])):
        earlier, later = (
            with_view(x, view.narrow(axis, 0, length)),
            with_view(x, view.narrow(axis, 1, length)),
        )
        x = later != earlier if x.dtype.kind == "b" else later - earlier
        view = x._view
    return with_view(x, view.permute(back))


def _border(value: Any, x: Array, axis: int) -> list[Array]:
    """`prepend` or `append`, as the arrays to join."""
    if value is None:
        return []
    # As in NumPy, an int widens narrow integers, so that `diff(pixels, prepend=0)` can be negative.
    is_wide = type(value) is int and x.dtype.kind in "iu" and x.dtype != dtypes.uint64
    border = filled(x._device, (), value, dtypes.int64) if is_wide else as_comparable(value, x, "diff")[0]
    shape = _with_length(x.shape, axis, 1)
    if not border.ndim:
        return [with_view(border, border._view.broadcast_to(shape))]
    if border.ndim != x.ndim or _with_length(border.shape, axis, 1) != shape:
        raise ValueError(
            f"diff: prepend and append must be scalars or have the shape {x.shape} "
            f"but for axis {axis}, got {border.shape}"
        )
    return [border]
