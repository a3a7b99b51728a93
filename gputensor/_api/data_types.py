"""Data type functions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._engine.device import Device
from .._engine.selection import resolve_device
from .creation import as_array, converted

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a real floating dtype, as Python numbers."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's other name for `smallest_normal`."""
        return self.smallest_normal

    @property
    def nmant(self) -> int:
        """The bits of the fraction."""
        return int(np.finfo(self.dtype).nmant)

    @property
    def epsneg(self) -> float:
        """The gap below 1."""
        return self.eps / 2

    @property
    def precision(self) -> int:
        """The decimal digits that the dtype always keeps."""
        return int(np.finfo(self.dtype).precision)

    @property
    def resolution(self) -> float:
        """`10 ** -precision`, rounded to the dtype."""
        return float(np.finfo(self.dtype).resolution)


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: Any, op: str) -> DType:
    return _in_any_byte_order(
        value.dtype if isinstance(value, Array | np.ndarray | np.generic) else value, op
    )


def _in_any_byte_order(spec: Any, op: str) -> DType:
    return dtypes.as_dtype(dtypes.native(spec) if isinstance(spec, np.dtype) else spec, op)


def astype(x: Array, /, dtype: Any, *, copy: bool = True, device: Device | str | None = None) -> Array:
    """`x` in another dtype. Integers wrap, floats round to nearest, and fractions are cut off."""
    if dtype is None:
        raise TypeError("astype: dtype cannot be None")
    return converted(as_array(x, None, "astype"), dtype, device, copy or None, "astype")


def can_cast(from_: Any, to: Any, /) -> bool:
    """Whether a dtype, or that of an array, promotes to `to`. For an array, its device must have `to`."""
    target = _in_any_byte_order(to, "can_cast")
    has_float64 = not isinstance(from_, Array) or from_._device.has_float64
    exists = has_float64 or target not in dtypes.SINGLE_OF_DOUBLE
    return exists and dtypes.promote(_dtype_of(from_, "can_cast"), target) == target


def finfo(type: Any, /) -> FloatInfo:
    """The limits of a floating dtype, or of an array's. For a complex one, those of its parts."""
    dtype = _dtype_of(type, "finfo")
    if dtype.kind not in "fc":
        raise ValueError(f"finfo: takes a floating dtype, got {dtype}; iinfo is for integers")
    return _float_info(dtype)


@cache
def _float_info(dtype: DType) -> FloatInfo:
    info = np.finfo(dtype)
    return FloatInfo(
        info.bits, float(info.eps), float(info.max), float(info.min), float(info.smallest_normal), info.dtype
    )


def iinfo(type: Any, /) -> IntegerInfo:
    """The limits of an integer dtype, or of an array's."""
    dtype = _dtype_of(type, "iinfo")
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: takes an integer dtype, got {dtype}; finfo is for floats")
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether `dtype` is `kind`: a dtype, the name of a kind, or any in a tuple of those.

    >>> gt.isdtype(gt.uint8, ("integral", gt.float32))
    True
    """
    if isinstance(kind, tuple):
        return True in [isdtype(dtype, one) for one in kind]
    dtype = _in_any_byte_order(dtype, "isdtype")
    if not isinstance(kind, str):
        return bool(dtype == dtypes.as_dtype(kind, "isdtype"))
    if kind not in _KINDS:
        raise ValueError(
            f"isdtype: kind must be a dtype or one of {', '.join(map(repr, _KINDS))}, got {kind!r}"
        )
    return dtype.kind in _KINDS[kind]


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype in which arrays, dtypes and Python scalars would be added.

    >>> gt.result_type(gt.int8, gt.uint8, 1)
    dtype('int16')
    """
    if not arrays_and_dtypes:
        raise ValueError("result_type: takes at least one array or dtype")
    operands: list[DType | type] = []
    for operand in arrays_and_dtypes:
        kinds = [kind for kind in dtypes.DEFAULTS if isinstance(operand, kind)]
        operands.append(kinds[0] if kinds else _dtype_of(operand, "result_type"))
    result = dtypes.promote(*operands)
    if result not in dtypes.SINGLE_OF_DOUBLE or any(
        operand in dtypes.SINGLE_OF_DOUBLE for operand in operands
    ):
        return result
    # Only a wide integer asks for double precision, and it gets that only where there is some.
    device = next((x._device for x in arrays_and_dtypes if isinstance(x, Array)), None)
    return dtypes.promote(*operands, has_float64=resolve_device(device).has_float64)
