"""Data type functions."""

from __future__ import annotations

from typing import Any

from .._array import Array
from .._engine.device import Device
from .creation import as_array, asarray

__all__ = ["astype"]


def astype(x: Array, dtype: Any, /, *, copy: bool = True, device: Device | str | None = None) -> Array:
    """`x` in another dtype. Integers wrap, floats round to nearest, and fractions are cut off."""
    if dtype is None:
        raise TypeError("astype: dtype cannot be None")
    return asarray(as_array(x, None, "astype"), dtype, device=device, copy=copy or None)
