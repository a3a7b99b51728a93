"""Turning arguments into arrays, as the functions of this package need them."""

from __future__ import annotations

from math import prod
from typing import Any

import gputensor as gt

from .._api.arguments import as_axes
from .._api.creation import as_array
from .._api.promotion import promoted as promoted
from .._api.promotion import several as several
from .._api.promotion import widened as widened
from .._api.recording import device_within as device_within
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import Shape
from .._engine.device import Device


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
