"""Cumulative sums and products, and differences."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from .._array import Array
from .._core.dtypes import DType
from .._core.storage import Storage
from .._core.view import MEMO_SIZE, View
from .._graph.nodes import Call, call_of
from .._graph.ordering import Scan
from . import writing
from .arguments import as_axis
from .recording import filled, storage_of_array, with_view
from .reductions import forms_for_fold, identity_bytes, terms_and_dtype, with_axes_last

__all__ = ["cumulative_prod", "cumulative_sum"]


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
    length = view.shape[axis]
    longer = filled(x._device, (*view.shape[:axis], length + 1, *view.shape[axis + 1 :]), identity, result)
    writing.assign(with_view(longer, longer._view.narrow(axis, 1, length)), prefixes, op)
    return longer


@lru_cache(MEMO_SIZE)
def _scan_call(
    view: View, source: Storage, function: str, identity: int, axis: int, dtype: DType
) -> tuple[Call, View]:
    """The result has its axes in the operand's order in memory, so that both are walked straight through."""
    order = list(range(len(view.shape)))
    moving = [number for number in order if view.strides[number]]
    for place, number in zip(moving, sorted(moving, key=lambda number: -abs(view.strides[number]))):
        order[place] = number
    view, axis = view.permute(order), order.index(axis)
    storage, accumulator = forms_for_fold(source, function, view.shape[axis], dtype)
    op = Scan(view.shape, storage, function, accumulator, identity_bytes(identity, accumulator), axis)
    call = call_of(op, (with_axes_last(view, (axis,)),))
    return call, call.result.permute([order.index(number) for number in range(len(order))])
