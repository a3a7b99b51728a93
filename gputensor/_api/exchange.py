"""Arrays from other libraries and other processes."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import HostArray
from .._engine.device import Device
from .._engine.selection import device_names, resolve_device
from . import creation

__all__ = ["from_dlpack", "from_pickle"]


def from_dlpack(x: Any, /, *, device: Device | str | None = None, copy: bool | None = None) -> Array:
    """An array with the values of another library's. With no `device`, data from the host goes to "cpu"."""
    if isinstance(x, Array):
        return creation.asarray(x, device=device, copy=copy)
    if copy is False:
        raise ValueError("from_dlpack: copy=False, but putting data on a device takes a copy")
    return creation.as_array(np.from_dlpack(x, device="cpu"), resolve_device(device or "cpu"), "from_dlpack")


def from_pickle(values: HostArray | np.generic, device: str | None, /) -> Array:
    """What `pickle` calls to restore an array.

    The array goes to the device named if this machine has it, else to the default one, and to "cpu" if that
    lacks its dtype. One that was on the default device names none.
    """
    is_present = device is None or device == "cpu" or device in device_names()
    target = resolve_device(device if is_present else None)
    lacks_dtype = values.dtype in dtypes.SINGLE_OF_DOUBLE and not target.has_float64
    x = creation.asarray(values, values.dtype, device="cpu" if lacks_dtype else target)
    return x[()] if isinstance(values, np.generic) else x


from_pickle.__module__ = "gputensor"  # Pickles outlive the layout of the package.


def reduced(x: Array) -> tuple[object, ...]:
    values = x.numpy()[()] if x._is_scalar else x.numpy()
    return from_pickle, (values, None if x._device is resolve_device(None) else x._device.name)


def token(x: Array) -> tuple[object, ...]:
    """A name for the values that `x` has now, which takes no readback. A write gives it another."""
    cell, view = x._cell, x._view
    with x._device.lock:
        if cell.recall("token") is None:
            cell.remember("token", uuid4().hex)
        return "gputensor", cell.recall("token"), view.shape, view.strides, view.offset
