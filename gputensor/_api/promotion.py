"""Bringing several operands to one device, and to one dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from . import creation, mapping
from .host_data import has_doubles, holds_arrays
from .recording import copy_of, device_of

_JUST_ARRAY = frozenset([Array])


def several(op: str, *values: Any) -> list[Array]:
    """Arrays on one device. Python floats keep their digits beside an array of double precision."""
    if _JUST_ARRAY.issuperset(map(type, values)):
        device_of(op, *values)
        return list(values)
    given = [creation.as_array(x, None, op) if holds_arrays(x) else x for x in values]
    if has_doubles(given):
        given = [np.asarray(x) if isinstance(x, list | tuple | float | complex) else x for x in given]
    device = device_of(op, *given)
    return [creation.as_array(x, device, op) for x in given]


def promoted(op: str, *values: Any, at_least: type = bool) -> list[Array]:
    """Arrays of one dtype, of the kind of `at_least` or a higher one. Python scalars only change the kind."""
    given = several(op, *values)
    kinds = [type(value) if type(value) in dtypes.DEFAULTS else x.dtype for value, x in zip(values, given)]
    dtype = dtypes.promote(*kinds, at_least, has_float64=given[0].device.has_float64)
    return [
        creation.full((), value, dtype, device=x.device) if isinstance(kind, type) else _raised(x, dtype, op)
        for value, x, kind in zip(values, given, kinds)
    ]


def in_common_dtype(op: str, *arrays: Array) -> list[Array]:
    """`promoted`, for what are arrays on one device already."""
    dtype = dtypes.promote(*{x.dtype for x in arrays}, has_float64=arrays[0].device.has_float64)
    return [_raised(x, dtype, op) for x in arrays]


def _raised(x: Array, dtype: DType, op: str) -> Array:
    """`x` in a dtype that it promotes to."""
    x = x if x.dtype == dtype else mapping.to_float(x, dtype, op)
    return x if x.dtype == dtype else copy_of(x, dtype)


def widened(x: Array) -> Array:
    """float16 as float32, so that a result of several steps is rounded only once."""
    return copy_of(x, dtypes.float32) if x.dtype == dtypes.float16 else x
