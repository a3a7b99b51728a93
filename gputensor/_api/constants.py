"""The dtypes and constants of the namespace."""

from math import e, inf, nan, pi

from .._core import dtypes
from .scalar_types import scalar_type

bool = scalar_type(dtypes.bool_)
int8 = scalar_type(dtypes.int8)
int16 = scalar_type(dtypes.int16)
int32 = scalar_type(dtypes.int32)
int64 = scalar_type(dtypes.int64)
uint8 = scalar_type(dtypes.uint8)
uint16 = scalar_type(dtypes.uint16)
uint32 = scalar_type(dtypes.uint32)
uint64 = scalar_type(dtypes.uint64)
float16 = scalar_type(dtypes.float16)
float32 = scalar_type(dtypes.float32)
float64 = scalar_type(dtypes.float64)
complex64 = scalar_type(dtypes.complex64)
complex128 = scalar_type(dtypes.complex128)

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
