"""Creation functions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import HostArray, Scalar
from .._core.view import dense
from .._engine.device import Device
from .._engine.selection import resolve_device
from .arguments import as_device_dtype, as_shape
from .recording import copy_of, filled, positions

__all__ = ["arange", "asarray", "empty", "full", "ones", "zeros"]


def asarray(
    obj: Any, /, dtype: Any = None, *, device: Device | str | None = None, copy: bool | None = None
) -> Array:
    """An array with the values that `obj` has now. A NumPy array keeps its dtype; Python floats are float32.

    >>> gt.asarray([[1.5, 2.5]]).dtype
    dtype('float32')
    """
    if isinstance(obj, Array) and (device is None or resolve_device(device) is obj._device):
        wanted = obj.dtype if dtype is None else as_device_dtype(dtype, obj._device, "asarray")
        if wanted == obj.dtype and not copy:
            return obj
        if copy is False:
            raise ValueError(f"asarray: copy=False, but converting {obj.dtype} to {wanted} takes a copy")
        return cast(obj, wanted)
    if copy is False:
        raise ValueError("asarray: copy=False, but putting data on a device takes a copy")
    return as_array(obj, resolve_device(device), "asarray", dtype)


def cast(x: Array, dtype: dtypes.DType) -> Array:
    """A copy in another dtype."""
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        raise TypeError(
            f"cannot cast {x.dtype} to {dtype} without losing the imaginary part; take real or abs first"
        )
    return copy_of(x, dtype)


def as_array(obj: Any, device: Device | None, op: str, dtype: Any = None) -> Array:
    """An operand as an array: ours as it is, anything else uploaded to `device` or the default one."""
    if isinstance(obj, Array) and dtype is None and device in (None, obj._device):
        return obj
    device = resolve_device(device)
    values = _host_values(obj, None if dtype is None else dtypes.as_dtype(dtype, op), op)
    values = values.astype(as_device_dtype(values.dtype, device, op), copy=False)
    view = dense(values.shape)
    return Array(device, device.upload(values), view)


def _host_values(obj: Any, dtype: dtypes.DType | None, op: str) -> HostArray:
    if isinstance(obj, np.ma.MaskedArray) and np.ma.is_masked(obj):
        raise TypeError(f"{op}: a mask would be lost; pass array.filled(value)")
    try:
        values = np.asarray(obj, dtype)
    except ValueError as error:
        raise ValueError(f"{op}: {error}") from None
    if values.dtype.kind not in "biufc":
        raise TypeError(
            f"{op}: expected numbers of at most 64 bits, got {type(obj).__name__} of dtype {values.dtype}"
        )
    if dtype is None and values.dtype in dtypes.SINGLE_OF_DOUBLE and _is_python_data(obj):
        with np.errstate(over="ignore"):
            return values.astype(dtypes.SINGLE_OF_DOUBLE[values.dtype])
    return values


def host_indices(obj: Any, op: str) -> HostArray:
    """Indices or a mask as NumPy reads them: an empty list is of integers."""
    values = _host_values(obj, None, op)
    return values if values.size or isinstance(obj, np.ndarray) else values.astype(dtypes.int64)


def _is_python_data(obj: Any) -> bool:
    """Whether `obj` is scalars in nested lists, and so has no dtype of its own to keep."""
    if not isinstance(obj, list | tuple):
        return isinstance(obj, int | float | complex | np.float32 | np.integer)
    return set(map(type, obj)) <= {int, float, complex} or all(map(_is_python_data, obj))


def full(
    shape: int | Sequence[int], fill_value: Scalar, dtype: Any = None, *, device: Device | str | None = None
) -> Array:
    """An array of one value. It takes no memory until it has to be stored."""
    target = resolve_device(device)
    value = _host_values(fill_value, None if dtype is None else dtypes.as_dtype(dtype, "full"), "full")
    if value.ndim:
        raise ValueError(f"full: fill_value must be a scalar, got shape {value.shape}")
    return filled(target, as_shape(shape, "full"), value, as_device_dtype(value.dtype, target, "full"))


def zeros(shape: int | Sequence[int], dtype: Any = None, *, device: Device | str | None = None) -> Array:
    """An array of zeros, float32 by default."""
    return full(shape, 0.0, dtype, device=device)


def ones(shape: int | Sequence[int], dtype: Any = None, *, device: Device | str | None = None) -> Array:
    """An array of ones, float32 by default."""
    return full(shape, 1.0, dtype, device=device)


def empty(shape: int | Sequence[int], dtype: Any = None, *, device: Device | str | None = None) -> Array:
    """An array to be written, float32 by default."""
    return zeros(shape, dtype, device=device)


def arange(
    start: int | float,
    /,
    stop: int | float | None = None,
    step: int | float = 1,
    dtype: Any = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """Evenly spaced values in `[start, stop)`, or in `[0, start)`."""
    target = resolve_device(device)
    start, stop = (0, start) if stop is None else (start, stop)
    if step == 0:
        raise ValueError("arange: step cannot be 0")
    is_whole = all(isinstance(bound, int | np.integer) for bound in (start, stop, step))
    count = (
        len(range(int(start), int(stop), int(step))) if is_whole else max(0, math.ceil((stop - start) / step))
    )
    wanted = as_device_dtype((int if is_whole else float) if dtype is None else dtype, target, "arange")
    exact = dtypes.int64 if is_whole else dtypes.float64 if target.has_float64 else dtypes.float32
    values = positions(target, (count,), exact)
    if (start, step) != (0, 1):
        values = values * (int(step) if is_whole else float(step)) + (
            int(start) if is_whole else float(start)
        )
    return values if wanted == exact else copy_of(values, wanted)
