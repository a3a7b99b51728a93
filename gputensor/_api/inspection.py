"""The inspection API."""

from __future__ import annotations

from typing import Any

from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import MAX_DIMENSIONS
from .._engine.device import Device
from .._engine.selection import resolve_device
from . import control, data_types

__all__ = ["__array_namespace_info__"]

_STANDARD_DTYPES = {dtype.name: dtype for dtype in dtypes.ALL if dtype != dtypes.float16}


class Info:
    """What the namespace and its devices can do."""

    def capabilities(self) -> dict[str, bool | int]:
        """The optional parts of the standard that are present."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_DIMENSIONS}

    def default_device(self) -> Device:
        """Where arrays go when no device is named."""
        return resolve_device(None)

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, DType]:
        """The dtypes of Python scalars and of indices, which are the same on every device."""
        if device is not None:
            resolve_device(device)
        return {
            "real floating": dtypes.DEFAULTS[float],
            "complex floating": dtypes.DEFAULTS[complex],
            "integral": dtypes.DEFAULTS[int],
            "indexing": dtypes.int64,
        }

    def devices(self) -> tuple[Device, ...]:
        """The devices of this machine, best first."""
        return tuple(control.devices())

    def dtypes(self, *, device: Device | str | None = None, kind: Any = None) -> dict[str, DType]:
        """The standard's dtypes that the device has, by name. All devices also have float16."""
        lacking = () if resolve_device(device).has_float64 else dtypes.SINGLE_OF_DOUBLE
        return {
            name: dtype
            for name, dtype in _STANDARD_DTYPES.items()
            if dtype not in lacking and (kind is None or data_types.isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """An object that tells of devices, dtypes and capabilities."""
    return Info()
