"""What both kinds of user kernel do with their arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._api import creation
from .._api.recording import device_of, scalar_cell
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import dense
from .._engine.device import Device
from .._engine.selection import resolve_device

#: A value converts to any type of its own rank or a higher one.
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def device_for(name: str, values: Iterable[Any], on_host: Callable[..., Any] | None) -> Device:
    device = resolve_device(device_of(name, *values))
    if not device.fuses and on_host is None:
        raise RuntimeError(
            f'{name}: the "cpu" device cannot run WGSL. Use device "gpu" or "software", or give kernel the '
            "same function on NumPy arrays as cpu="
        )
    return device


def require_convertible(name: str, parameter: str, given: DType, wanted: DType) -> None:
    if _RANKS[given.kind] > _RANKS[wanted.kind]:
        raise TypeError(f"{name}: {parameter} takes {wanted}, got {given}; convert it with astype")


def is_scalar(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def as_scalar(name: str, parameter: str, value: Any, dtype: DType, device: Device) -> Array:
    """A number that reaches the kernel as a parameter, so that another value compiles nothing."""
    value = value.item() if isinstance(value, np.generic) else value
    kind = next(kind for kind in dtypes.DEFAULTS if isinstance(value, kind))
    if _RANKS[dtypes.DEFAULTS[kind].kind] > _RANKS[dtype.kind]:
        raise TypeError(f"{name}: {parameter} takes {dtype}, got {value!r}")
    try:
        return Array(device, scalar_cell(kind(value), dtype), dense(()))
    except OverflowError:
        raise OverflowError(f"{name}: {parameter} takes {dtype}, which cannot hold {value!r}") from None


def as_operand(name: str, parameter: str, value: Any, dtype: DType, device: Device) -> Array:
    """An array on the device that converts to `dtype`. Data from the host is converted on its way."""
    if isinstance(value, Array):
        require_convertible(name, parameter, value.dtype, dtype)
        return value
    # By way of "cpu", which has every dtype that the data may come in.
    require_convertible(name, parameter, creation.as_array(value, resolve_device("cpu"), name).dtype, dtype)
    return creation.as_array(value, device, name, dtype)


def in_order(
    name: str, parameters: list[str], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> list[Any]:
    """A value for each parameter. `inspect` cannot do this, as a name in WGSL may be a keyword of Python."""
    if len(arguments) > len(parameters) or keywords.keys() != set(parameters[len(arguments) :]):
        got = f"{len(arguments)} by position" + f" and {', '.join(keywords)} by name" * bool(keywords)
        raise TypeError(f"{name}: takes one value for each of {', '.join(parameters)}; got {got}")
    return [*arguments, *(keywords[parameter] for parameter in parameters[len(arguments) :])]
