"""Turning arguments into arrays, as the functions of this package need them."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_axes, broadcast_shapes
from .._api.creation import as_array, converted
from .._api.host_data import holds_arrays, host_values
from .._api.promotion import promoted as promoted
from .._api.promotion import several as several
from .._api.promotion import widened as widened
from .._api.recording import device_within as device_within
from .._api.recording import scalar_cells
from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._engine.device import Device
from .._graph.nodes import Call, call_of
from .._graph.primitives import Map

_NUMBERS = (int, float, np.integer, np.floating)
_SCALAR_VIEW = dense(())


def one(x: Any, op: str) -> Array:
    return (
        x if isinstance(x, Array) else gt.asarray(x) if isinstance(x, list | tuple) else as_array(x, None, op)
    )


def floating(x: Any, op: str) -> Array:
    return x if type(x) is Array and x.dtype.kind in "fc" else promoted(op, x, at_least=float)[0]


def widest_float(device: Device) -> DType:
    return dtypes.float64 if device.has_float64 else dtypes.float32


def vector(x: Array, name: str, op: str) -> Array:
    if x.ndim != 1:
        raise ValueError(f"{op}: {name} must have one dimension, got shape {x.shape}")
    return x


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies `key` to one axis, counted from the first."""
    return (*[slice(None)] * axis, key)


def as_rows(x: Array, axis: Any, op: str) -> tuple[Array, Shape]:
    """`x` with the axes to reduce merged into its last, and the shape that `keepdims` would give."""
    axes = as_axes(axis, x.ndim, op)
    others = [number for number in range(x.ndim) if number not in axes]
    shape = (*(x.shape[number] for number in others), prod(x.shape[number] for number in axes))
    kept = tuple(1 if number in axes else n for number, n in enumerate(x.shape))
    return gt.reshape(gt.permute_dims(x, (*others, *axes)), shape), kept


def mapped(op: str, dtype: DType, result: DType, first: Array, *others: Any) -> Array:
    """The elementwise function `op` of any number of operands, which broadcast and are cast to `dtype`."""
    device, cells, views = first._device, [first._cell], [first._view]
    for x in others:
        if isinstance(x, _NUMBERS):
            kind: type = type(x)
            cells.append(scalar_cells(kind, dtype)(x))
            views.append(_SCALAR_VIEW)
            continue
        if type(x) is not Array and not holds_arrays(x):
            host_values(x, None, op)  # It refuses None and text, which a cast would turn into numbers.
        if type(x) is not Array or x._device is not device or x.dtype.kind == "c":
            x = converted(x, dtype, device_within(op, first, x), None, op)
        cells.append(x._cell)
        views.append(x._view)
    call = _map_call(op, dtype, result, *views)
    return new_array(device, device.run(call, cells), call.result)


@lru_cache(MEMO_SIZE)
def _map_call(op: str, dtype: DType, result: DType, *views: View) -> Call:
    shape = broadcast_shapes(op, *(view.shape for view in views))
    function = Map(shape, storage_of(result), op, (dtype,) * len(views))
    return call_of(function, tuple(view.broadcast_to(shape) for view in views))
