"""Creation functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import HostArray, Scalar
from .._core.view import dense
from .._engine.device import Device
from .._engine.selection import resolve_device
from . import foreign, manipulation
from .arguments import as_choice, as_device_dtype, as_shape
from .host_data import holds_arrays, host_values, leaves_of
from .recording import copy_of, device_of, filled

__all__ = ["asarray", "empty", "empty_like", "full", "full_like", "ones", "ones_like", "zeros", "zeros_like"]

#: NumPy's memory orders. Where elements lie cannot be seen, so they all give the same array.
ORDERS = (None, "C", "F", "A", "K")
_LARGE_FLOAT32 = 1e38
#: Every dtype holds the numbers from 0 to this.
_FITS_ANY = 127


def asarray(
    obj: Any,
    /,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    copy: bool | None = None,
) -> Array:
    """An array with the values that `obj` has now. A NumPy array keeps its dtype; Python floats are float32.

    >>> gt.asarray([[1.5, 2.5]]).dtype
    dtype('float32')
    """
    as_choice(order, ORDERS, "order", "asarray")
    return converted(obj, dtype, device, copy, "asarray")


def converted(obj: Any, dtype: Any, device: Device | str | None, copy: bool | None, op: str) -> Array:
    if isinstance(obj, Array) and (device is None or resolve_device(device) is obj._device):
        own = obj.dtype
        wanted = own if dtype is None or dtype is own else as_device_dtype(dtype, obj._device, op)
        if wanted is own and not copy:
            return obj
        if copy is False:
            raise ValueError(f"{op}: copy=False, but converting {obj.dtype} to {wanted} takes a copy")
        # A scalar stays one, unless an array of its own is asked for.
        result = copy_of(obj) if wanted is own else cast(obj, wanted)
        stays_scalar = not obj._view.shape and obj._is_scalar and not (copy and op == "asarray")
        return result if stays_scalar else result._as_variable()
    if copy is False:
        raise ValueError(f"{op}: copy=False, but putting data on a device takes a copy")
    return as_array(obj, None if device is None else resolve_device(device), op, dtype)._as_variable()


def cast(x: Array, dtype: dtypes.DType) -> Array:
    """A copy in another dtype."""
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        raise TypeError(
            f"cannot cast {x.dtype} to {dtype} without losing the imaginary part; take real or abs first"
        )
    return copy_of(x, dtype)


def as_array(obj: Any, device: Device | None, op: str, dtype: Any = None) -> Array:
    """An operand as an array: ours as it is, anything else uploaded to `device` or the default one."""
    if type(obj) is Array and dtype is None and (device is None or device is obj._device):
        return obj
    if holds_arrays(obj):
        return _from_nested_arrays(obj, device, op, dtype)
    device = resolve_device(device)
    values = host_values(obj, None if dtype is None else dtypes.as_dtype(dtype, op), op)
    values = values.astype(as_device_dtype(dtypes.native(values.dtype), device, op), copy=False)
    view = dense(values.shape)
    return Array(device, device.upload(values), view)


def _from_nested_arrays(obj: Any, device: Device | None, op: str, dtype: Any) -> Array:
    """Lists that hold arrays of ours are joined on the device."""
    from . import data_types, joining, mapping  # Which are built on this module.

    leaves = list(leaves_of(obj))
    target = resolve_device(device or device_of(op, *leaves))
    if dtype is None:
        typed = [
            x if isinstance(x, Array | int | float | complex) else host_values(x, None, op) for x in leaves
        ]
        common = data_types.result_type(*typed)
        # Python numbers are elements here, not operands, so a narrow neighbour must not narrow them.
        if common.kind in "iu" and common != dtypes.uint64 and int in map(type, leaves):
            common = dtypes.int64
        elif common == dtypes.float16 and {int, float} & set(map(type, leaves)):
            common = dtypes.float32
    else:
        common = dtype
    wanted = as_device_dtype(common, target, op)

    def joined(item: Any) -> Array:
        if isinstance(item, Array):
            return asarray(
                mapping.to_float(item, wanted, op) if dtype is None else item, wanted, device=target
            )
        if holds_arrays(item):
            return joining.stack([joined(part) for part in item])
        return (
            full((), item, wanted, device=target)
            if isinstance(item, int | float | complex)
            else as_array(item, target, op, wanted)
        )

    return joined(obj)


def indices_from(obj: Any, op: str) -> Array | HostArray:
    """Indices or a mask as NumPy reads them: an empty list is of integers. The caller checks the dtype.

    Arrays of ours stay on the device, in a list too.
    """
    if isinstance(obj, Array) or holds_arrays(obj):
        return as_array(obj, None, op)
    if isinstance(obj, np.ma.MaskedArray):
        return host_values(obj, None, op)
    values = np.asarray(foreign.on_host(obj))
    return values if values.size or isinstance(obj, np.ndarray) else values.astype(dtypes.int64)


def full(
    shape: int | Sequence[int],
    fill_value: Scalar | Array | HostArray,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """An array of one value, or of an array broadcast. It takes no memory until it has to be stored."""
    return _full(shape, fill_value, dtype, order, device, "full")


def _full(shape: Any, value: Any, dtype: Any, order: Any, device: Device | str | None, op: str) -> Array:
    if order is not None:
        as_choice(order, ORDERS, "order", op)
    sizes = as_shape(shape, op)
    kind = type(value)
    is_plain = kind is float and dtype is None and abs(value) < _LARGE_FLOAT32
    if is_plain or (kind in (bool, int, float) and 0 <= value <= _FITS_ANY):
        dtype = kind if dtype is None else dtype
    else:
        if not isinstance(value, Array):
            value = host_values(value, None if dtype is None else dtypes.as_dtype(dtype, op), op)
        if isinstance(value, Array) or value.ndim:
            return copy_of(
                manipulation.stretched(converted(value, dtype, device, None, op), sizes, op)
            )._as_variable()
        dtype = value.dtype
    target = resolve_device(device)
    return filled(target, sizes, value, as_device_dtype(dtype, target, op))._as_variable()


def _full_like(x: Any, value: Any, dtype: Any, order: Any, device: Any, shape: Any, op: str) -> Array:
    is_alike = isinstance(x, Array) and dtype is order is device is shape is None
    if is_alike and type(value) is int and 0 <= value <= _FITS_ANY:
        return filled(x._device, x._view.shape, value, x.dtype)._as_variable()  # Nothing is left to check.
    like = x if isinstance(x, Array) else host_values(x, None, op)
    device = device_of(op, x, value) if device is None and isinstance(x, Array) else device
    sizes = like.shape if shape is None else shape
    return _full(sizes, value, dtypes.native(like.dtype) if dtype is None else dtype, order, device, op)


def zeros(
    shape: int | Sequence[int],
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """An array of zeros, float32 by default."""
    return _full(shape, 0, float if dtype is None else dtype, order, device, "zeros")


def ones(
    shape: int | Sequence[int],
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """An array of ones, float32 by default."""
    return _full(shape, 1, float if dtype is None else dtype, order, device, "ones")


def empty(
    shape: int | Sequence[int],
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
) -> Array:
    """An array to be written, float32 by default."""
    return _full(shape, 0, float if dtype is None else dtype, order, device, "empty")


def full_like(
    x: Array,
    /,
    fill_value: Any,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    shape: int | Sequence[int] | None = None,
) -> Array:
    """An array of one value, with the shape, dtype and device of `x` unless others are given."""
    return _full_like(x, fill_value, dtype, order, device, shape, "full_like")


def zeros_like(
    x: Array,
    /,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    shape: int | Sequence[int] | None = None,
) -> Array:
    """Zeros, with the shape, dtype and device of `x` unless others are given."""
    return _full_like(x, 0, dtype, order, device, shape, "zeros_like")


def ones_like(
    x: Array,
    /,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    shape: int | Sequence[int] | None = None,
) -> Array:
    """Ones, with the shape, dtype and device of `x` unless others are given."""
    return _full_like(x, 1, dtype, order, device, shape, "ones_like")


def empty_like(
    x: Array,
    /,
    dtype: Any = None,
    order: str | None = None,
    *,
    device: Device | str | None = None,
    shape: int | Sequence[int] | None = None,
) -> Array:
    """An array to be written, with the shape, dtype and device of `x` unless others are given."""
    return _full_like(x, 0, dtype, order, device, shape, "empty_like")
