"""Reductions over axes."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._graph.nodes import Call, call_of
from .._graph.primitives import Reduce
from .arguments import as_axes, as_device_dtype
from .creation import as_array, cast
from .recording import filled, with_view

__all__ = ["all", "sum"]

Axes = int | Sequence[int] | None


def fold(x: Array, function: str, identity: Any, axes: Shape, dtype: DType, keepdims: bool = False) -> Array:
    """Reduce with an associative elementwise function. float16 is folded in float32 and rounded once."""
    kept = tuple(1 if axis in axes else n for axis, n in enumerate(x.shape) if keepdims or axis not in axes)
    terms = prod(x.shape[axis] for axis in axes)
    if terms == 0:
        return filled(x._device, kept, identity, dtype)
    if terms >= MAX_ELEMENTS and len(axes) > 1:
        # Only a lazy broadcast is this large. Kernels count terms in 32 bits, so take its longest axis first.
        longest = builtins.max(axes, key=lambda axis: x.shape[axis])
        x = fold(x, function, identity, (longest,), dtypes.accumulator(dtype), keepdims=True)
    elif terms > MAX_ELEMENTS:
        raise MemoryError(f"an axis has at most {MAX_ELEMENTS:,} elements to reduce, got {terms:,}")
    call = _fold_call(x._view, function, identity, axes, dtype)
    return with_view(Array(x._device, x._device.run(call, (x._cell,)), call.result), dense(kept))


@lru_cache(MEMO_SIZE)
def _fold_call(view: View, function: str, identity: Any, axes: Shape, dtype: DType) -> Call:
    outer = [axis for axis in range(len(view.shape)) if axis not in axes]
    # The order of the terms is free, so they are taken in the order in which they lie.
    inner = sorted(axes, key=lambda axis: -abs(view.strides[axis]))
    accumulator = dtypes.accumulator(dtype)
    shape = tuple(view.shape[axis] for axis in outer)
    op = Reduce(shape, storage_of(dtype), function, accumulator, np.array(identity, accumulator).tobytes())
    return call_of(op, (view.permute(outer + inner),))


def sum(x: Array, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """The sum over `axis`, as a tree, so that long float sums do not drift. Integers add in 64 bits."""
    x = as_array(x, None, "sum")
    if dtype is not None:
        result = as_device_dtype(dtype, x._device, "sum")
        x = x if x.dtype == result else cast(x, result)
    else:
        result = {"b": dtypes.int64, "i": dtypes.int64, "u": dtypes.uint64}.get(x.dtype.kind, x.dtype)
    return fold(x, "add", 0, as_axes(axis, x.ndim, "sum"), result, keepdims)


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every element along `axis` is true."""
    x = as_array(x, None, "all")
    return fold(x, "multiply", True, as_axes(axis, x.ndim, "all"), dtypes.bool_, keepdims)
