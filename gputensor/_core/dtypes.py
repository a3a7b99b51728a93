"""The supported dtypes and how they promote."""

from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
HostArray: TypeAlias = np.ndarray[Any, Any]
Scalar: TypeAlias = bool | int | float | complex

bool_: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")

INTEGERS = (int8, int16, int32, int64, uint8, uint16, uint32, uint64)
ALL = (bool_, *INTEGERS, float16, float32, float64, complex64, complex128)

#: What a Python scalar becomes when nothing else decides.
DEFAULTS: dict[type, DType] = {bool: bool_, int: int64, float: float32, complex: complex64}
#: The dtypes that need a device with float64, and what stands in for them elsewhere.
SINGLE_OF_DOUBLE = {float64: float32, complex128: complex64}

_BY_LAYOUT = {(dtype.kind, dtype.itemsize): dtype for dtype in ALL}
#: The usual spellings of each dtype, by their `id`. None of them is ever collected.
_BY_IDENTITY = {id(spec): dtype for dtype in ALL for spec in (dtype, dtype.type)}
_BY_IDENTITY |= {id(kind): dtype for kind, dtype in DEFAULTS.items()}
_ALIASES: list[object] = []


def add_alias(alias: object, dtype: DType) -> None:
    """Let `as_dtype` know another spelling at sight."""
    _ALIASES.append(alias)
    _BY_IDENTITY[id(alias)] = dtype


def as_dtype(spec: object, op: str) -> DType:
    """Turn anything that NumPy takes for a dtype into one of ours."""
    if id(spec) in _BY_IDENTITY:
        return _BY_IDENTITY[id(spec)]
    try:
        dtype = None if spec is None else np.dtype(spec)  # type: ignore[call-overload]
    except TypeError:
        dtype = None
    if dtype is None or (dtype.kind, dtype.itemsize) not in _BY_LAYOUT:
        names = ", ".join(known.name for known in ALL)
        raise TypeError(f"{op}: dtype {spec!s} is not supported; use one of {names}")
    if not dtype.isnative:  # Whoever asks for that is about to write the bytes to a file.
        raise TypeError(f"{op}: arrays have native byte order, got {dtype}; use x.numpy().astype({spec!r})")
    return _BY_LAYOUT[dtype.kind, dtype.itemsize]


def native(dtype: DType) -> DType:
    """The dtype that host data of `dtype` is uploaded in."""
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def floating(dtype: DType) -> DType:
    """The dtype in which `dtype` is divided or averaged: the narrowest that rounds no integer."""
    if dtype.kind in "fc":
        return dtype
    return float32 if dtype.itemsize <= 2 else float64


def accumulator(dtype: DType) -> DType:
    """The dtype in which sums of `dtype` are kept until their one rounding."""
    return float32 if dtype == float16 else dtype


@cache
def range_of(dtype: DType) -> tuple[int, int]:
    """The least and the greatest value of an integer or boolean dtype."""
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def promote(*operands: DType | type, has_float64: bool = True) -> DType:
    """The common dtype of array dtypes and Python scalar types.

    A Python scalar only ever changes the kind, as in the standard.
    """
    return _promoted(has_float64, *operands)


@lru_cache(1024, typed=True)  # NumPy's float64 equals Python's float.
def _promoted(has_float64: bool, *operands: Any) -> DType:
    dtypes = [operand for operand in operands if isinstance(operand, np.dtype)]
    scalars = {operand for operand in operands if isinstance(operand, type)}
    result = np.result_type(*dtypes) if dtypes else bool_
    if int in scalars and result == bool_:
        result = int64 if not scalars & {float, complex} else result
    if float in scalars or complex in scalars:
        # One by one, or int16 with uint16 would be too wide for float32.
        result = result if result.kind in "fc" else np.result_type(float32, *map(floating, dtypes))
    if complex in scalars:
        result = np.result_type(result, complex64)
    result = _BY_LAYOUT[result.kind, result.itemsize]
    return result if has_float64 else SINGLE_OF_DOUBLE.get(result, result)
