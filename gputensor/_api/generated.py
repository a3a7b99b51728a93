"""Operands that cost neither memory nor a recorded op. Only elementwise functions can read them."""

from __future__ import annotations

from typing import Any

from .._array import Array, new_array
from .._core.dtypes import DType
from .._core.view import View, dense
from .._engine.device import Device
from .recording import positions_cell, scalar_cell


def counter(device: Device, size: int, view: View | None = None) -> Array:
    """The uint32 numbers from 0 to before `size`, or a view of them."""
    return new_array(device, positions_cell(size), view or dense((size,)))


def constant(device: Device, value: Any, dtype: DType) -> Array:
    """A 0-d array."""
    return new_array(device, scalar_cell(value, dtype), dense(()))
