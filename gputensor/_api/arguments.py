"""Checks of the arguments that many functions take. Each error names the function, `op`."""

import operator
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import MEMO_SIZE, Shape
from .._engine.device import Device

_JUST_INT = frozenset([int])


def as_int(value: Any, name: str, op: str) -> int:
    if type(value) is int:
        return value
    try:
        if not isinstance(value, bool | np.bool_):
            return operator.index(value)
    except TypeError:
        pass
    raise TypeError(f"{op}: {name} takes integers, got {value!r}")


def as_int_or_ints(value: Any, name: str, op: str) -> int | Shape:
    kind = type(value)
    if kind is int:
        return value  # type: ignore[no-any-return]
    if (kind is tuple or kind is list) and _JUST_INT.issuperset(map(type, value)):
        return tuple(value)
    if hasattr(value, "tolist"):
        value = value.tolist()  # One readback, if it is on a device.
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | dict):
        return tuple([as_int(item, name, op) for item in value])
    return as_int(value, name, op)


def as_ints(value: Any, name: str, op: str) -> Shape:
    ints = as_int_or_ints(value, name, op)
    return (ints,) if isinstance(ints, int) else ints


def as_shape(value: Any, op: str) -> Shape:
    shape = as_ints(value, "shape", op)
    if shape and min(shape) < 0:
        raise ValueError(f"{op}: a shape cannot have negative sizes, got {shape}")
    return shape


def as_axis(axis: Any, ndim: int, op: str) -> int:
    number = as_int(axis, "axis", op)
    if not -ndim <= number < ndim:
        raise np.exceptions.AxisError(number, ndim, op)
    return number % ndim


def as_axes(axis: Any, ndim: int, op: str) -> Shape:
    """None means all axes."""
    return _axes(axis if axis is None or type(axis) is int else as_ints(axis, "axis", op), ndim, op)


@lru_cache(MEMO_SIZE)
def _axes(axis: Shape | int | None, ndim: int, op: str) -> Shape:
    if axis is None:
        return tuple(range(ndim))
    axes = tuple(as_axis(number, ndim, op) for number in as_ints(axis, "axis", op))
    if len(set(axes)) < len(axes):
        raise ValueError(f"{op}: an axis is repeated in {axis}")
    return axes


def as_choice(value: Any, choices: tuple[Any, ...], name: str, op: str) -> Any:
    if value not in choices:
        raise ValueError(f"{op}: {name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def as_either(value: Any, other: Any, names: str, op: str) -> Any:
    """An argument that has one name in the standard and another in NumPy."""
    if value is not None and other is not None:
        raise TypeError(f"{op}: {names} are one argument, so give only one of them")
    return other if value is None else value


def as_device_dtype(spec: Any, device: Device, op: str) -> DType:
    """A dtype that `device` can hold."""
    dtype = dtypes.as_dtype(spec, op)
    if not device.has_float64 and dtype in dtypes.SINGLE_OF_DOUBLE:
        raise TypeError(
            f"{op}: device {device} has no {dtype}. Convert to {dtypes.SINGLE_OF_DOUBLE[dtype]} with "
            f'dtype= or astype, or use device="cpu"'
        )
    return dtype


@lru_cache(MEMO_SIZE)
def broadcast_shapes(op: str, *shapes: Shape) -> Shape:
    ndim = max(map(len, shapes), default=0)
    result = []
    for sizes in zip(*((1,) * (ndim - len(shape)) + shape for shape in shapes)):
        stretched = set(sizes) - {1}
        if len(stretched) > 1:
            raise ValueError(f"{op}: shapes {' and '.join(map(str, shapes))} do not broadcast together")
        result.append(stretched.pop() if stretched else 1)
    return tuple(result)
