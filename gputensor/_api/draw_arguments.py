"""Checks of the arguments of random draws. A parameter that is on a device is checked there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import Shape
from .._engine.device import Device
from . import creation, mapping, reductions
from .arguments import as_axis, as_ints, broadcast_shapes
from .host_data import is_text_or_dates
from .recording import copy_of, require

Size: TypeAlias = int | Sequence[int] | None
#: A Python number, a NumPy array or an array of ours. All three have the operators that the checks use.
Parameter: TypeAlias = Any


def float_for(device: Device, given: Iterable[Any]) -> DType:
    """float32, unless an array of doubles is among the parameters as they were given."""
    has_doubles = any(isinstance(x, Array | np.ndarray) and x.dtype.char == "d" for x in given)
    return dtypes.float64 if has_doubles and device.has_float64 else dtypes.float32


def as_parameter(value: Any, name: str, op: str) -> Parameter:
    if type(value) in (int, float):
        return value
    array = creation.indices_from(value, op)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{op}: {name} takes real numbers, got {value!r}")
    if isinstance(array, Array):
        return array
    return array if array.ndim else array.item()


def as_whole_parameter(value: Any, name: str, op: str) -> Parameter:
    given = as_parameter(value, name, op)
    if isinstance(given, int) or (isinstance(given, float) and given.is_integer()):
        return int(given)
    if isinstance(given, float) or given.dtype.kind == "f":
        raise TypeError(f"{op}: {name} takes integers, got {value!r}")
    return given


@cache
def integer_limits(dtype: DType, endpoint: bool) -> tuple[int, int, str]:
    """The least `low` and the greatest `high` of `integers`, and that rule in words."""
    if dtype.kind not in "biu":
        raise TypeError(f"integers: dtype must be an integer or bool, got {dtype}")
    least, most = dtypes.range_of(dtype)
    most += not endpoint
    return least, most, f"{least} <= low {'<=' if endpoint else '<'} high <= {most} for {dtype}"


def as_operand(given: Parameter, device: Device, dtype: DType) -> Any:
    """A number as it is, and an array on the device in `dtype`."""
    if isinstance(given, np.ndarray):
        return creation.as_array(given.astype(dtype), device, "random")
    return copy_of(given, dtype) if isinstance(given, Array) and given.dtype != dtype else given


def shape_for(op: str, size: Size, *parameters: Parameter) -> Shape:
    if type(size) is int and size >= 0 and not parameters:
        return (size,)
    shapes = [given.shape for given in parameters if not isinstance(given, int | float)]
    if size is None:
        return broadcast_shapes(op, *shapes)
    shape = as_ints(size, "size", op)
    if min(shape, default=0) < 0:
        raise ValueError(f"{op}: size cannot be negative, got {size}")
    if shapes and broadcast_shapes(op, shape, *shapes) != shape:
        raise ValueError(f"{op}: parameters of shapes {shapes} do not broadcast to size={shape}")
    return shape


def require_all(holds: Any, op: str, rule: str, **parameters: Parameter) -> Array | None:
    """Raise unless it all holds. If only the device can tell, this is the verdict for `given_verdict`."""
    if isinstance(holds, Array):
        return require(reductions.all(holds), ValueError, f"{op}: needs {rule}")
    if holds is not True and not np.all(holds):
        given = " and ".join(f"{name}={value}" for name, value in parameters.items())
        raise ValueError(f"{op}: needs {rule}, got {given}")
    return None


def given_verdict(verdict: Array | None, values: Array) -> Array:
    """`values`, which cannot be read if the verdict is bad."""
    return values if verdict is None else mapping.apply(mapping.WHERE, verdict, values, values)


def is_text(population: Any) -> bool:
    """Whether a population is of text, dates or records, which only NumPy holds."""
    return is_text_or_dates(population) and np.ndim(population) > 0


def as_population(given: Any, axis: int, device: Device, op: str) -> tuple[Array | None, int, int]:
    """The array to take from, or None for a range of integers; its length; and its axis."""
    if not isinstance(given, int | np.integer):
        given = creation.as_array(given, device, op)
        if given.ndim:
            axis = as_axis(axis, given.ndim, op)
            return given, given.shape[axis], axis
        if given.dtype.kind not in "iu":
            raise TypeError(f"{op}: takes an integer or an array with an axis, got a 0-d {given.dtype}")
    if not 0 <= (count := int(given)) <= 2**63:
        raise ValueError(f"{op}: the size of a population must be from 0 to 2**63, got {count}")
    return None, count, 0


def as_probabilities(given: Any, count: int, distinct: int) -> tuple[Parameter, Array | None]:
    """`p`, wide enough to be scaled, and the verdict on it."""
    p = as_parameter(given, "p", "choice")
    if getattr(p, "shape", ()) != (count,):
        raise ValueError(f"choice: p takes {count} probabilities, got shape {getattr(p, 'shape', ())}")
    # Doubles too may have been computed in float32 here.
    tolerance = float(np.finfo(dtypes.float16 if p.dtype == dtypes.float16 else dtypes.float32).eps) ** 0.5
    if isinstance(p, Array):
        p = p if p.dtype == dtypes.float64 else copy_of(p, dtypes.float32)
    else:
        p = p.astype(dtypes.float64)
    holds = (p >= 0).all() & (abs(p.sum() - 1) <= tolerance)
    rule = "probabilities that are at least 0 and sum to 1"
    if distinct:
        holds, rule = holds & ((p > 0).sum() >= distinct), f"{rule}, with at least {distinct} above 0"
    return p, require_all(holds, "choice", rule, p=p)
