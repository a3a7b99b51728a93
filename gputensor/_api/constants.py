"""The dtypes and constants of the namespace."""

from math import e, inf, nan, pi

from .._core import dtypes
from .scalar_types import ScalarType, scalar_type

bool: ScalarType = scalar_type(dtypes.bool_)
int8: ScalarType = scalar_type(dtypes.int8)
int16: ScalarType = scalar_type(dtypes.int16)
int32: ScalarType = scalar_type(dtypes.int32)
int64: ScalarType = scalar_type(dtypes.int64)
uint8: ScalarType = scalar_type(dtypes.uint8)
uint16: ScalarType = scalar_type(dtypes.uint16)
uint32: ScalarType = scalar_type(dtypes.uint32)
uint64: ScalarType = scalar_type(dtypes.uint64)
float16: ScalarType = scalar_type(dtypes.float16)
float32: ScalarType = scalar_type(dtypes.float32)
float64: ScalarType = scalar_type(dtypes.float64)
complex64: ScalarType = scalar_type(dtypes.complex64)
complex128: ScalarType = scalar_type(dtypes.complex128)

__array_api_version__ = "2025.12"
newaxis = None

__all__ = [
    "__array_api_version__",
    "bool",
    "complex64",
    "complex128",
    "e",
    "float16",
    "float32",
    "float64",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "nan",
    "newaxis",
    "pi",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]
