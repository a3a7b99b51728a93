"""Turning arguments into arrays, as the functions of this package need them."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

import gputensor as gt

from .._api import mapping
from .._api.arguments import as_axes
from .._api.creation import as_array
from .._api.host_data import holds_arrays
from .._api.recording import device_of
from .._api.reductions import in_dtype
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import Shape
from .._engine.device import Device

_JUST_ARRAY = frozenset([Array])


def one(x: Any, op: str) -> Array:
    return (
        x if isinstance(x, Array) else gt.asarray(x) if isinstance(x, list | tuple) else as_array(x, None, op)
    )


def several(op: str, *values: Any) -> list[Array]:
    """Arrays on one device. Python floats keep their digits beside an array of double precision."""
    if _JUST_ARRAY.issuperset(map(type, values)):
        device_of(op, *values)
        return list(values)
    given = [one(value, op) if holds_arrays(value) else value for value in values]
    device = device_of(op, *given)
    is_double = any(isinstance(x, Array | np.ndarray) and x.dtype in dtypes.SINGLE_OF_DOUBLE for x in given)
    return [
        x if isinstance(x, Array) else as_array(np.asarray(x) if is_double else x, device, op) for x in given
    ]


def promoted(op: str, *values: Any, at_least: type = bool) -> list[Array]:
    """Arrays of one dtype, of the kind of `at_least` or a higher one. Python scalars only change the kind."""
    given = several(op, *values)
    kinds = [type(value) if type(value) in dtypes.DEFAULTS else x.dtype for value, x in zip(values, given)]
    dtype = dtypes.promote(*kinds, at_least, has_float64=given[0].device.has_float64)
    return [
        gt.full((), value, dtype, device=x.device) if isinstance(kind, type) else converted(x, dtype, op)
        for value, x, kind in zip(values, given, kinds)
    ]


def converted(x: Array, dtype: DType, op: str) -> Array:
    """`x` in a dtype that it promotes to."""
    return x if x.dtype == dtype else in_dtype(mapping.to_float(x, dtype, op), dtype)


def floating(x: Any, op: str) -> Array:
    return x if type(x) is Array and x.dtype.kind in "fc" else promoted(op, x, at_least=float)[0]


def widened(x: Array) -> Array:
    """float16 as float32, so that a result of several steps is rounded only once."""
    return in_dtype(x, dtypes.accumulator(x.dtype))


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
