"""The functions of `Map` whose NumPy namesake is missing, or departs from the standard."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import HostArray


def _floor_divide(a: HostArray, b: HostArray) -> Any:
    quotient = np.floor_divide(a, b)
    if a.dtype.kind != "f":
        return quotient
    has_infinity = np.isinf(a) | np.isinf(b)
    return np.where(has_infinity, a / b, quotient) if has_infinity.any() else quotient


def _pow(base: HostArray, exponent: HostArray) -> Any:
    if base.dtype.kind == "i" and exponent.min() < 0:
        is_negative = exponent < 0
        power = np.power(base, np.where(is_negative, exponent & 1, exponent))
        return np.where(is_negative & (np.abs(base) != 1), 0, power)
    power = np.power(base, exponent)
    if base.dtype.kind == "f" and exponent.flat[0] == 0.5:
        # For a repeated exponent of 0.5 NumPy takes the square root, which differs at -0 and -inf.
        return np.where((exponent == 0.5) & ((base == 0) | np.isinf(base)), np.abs(base), power)
    return power


def _make_complex(real: Any, imag: Any) -> HostArray:
    z = np.empty(np.shape(real), np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


def _sign(x: HostArray) -> Any:
    return np.where(np.isnan(x), complex(np.nan, np.nan), np.sign(x)) if x.dtype.kind == "c" else np.sign(x)


def _nextafter(a: HostArray, b: HostArray) -> Any:
    return np.where(a == b, b, np.nextafter(a, b))  # In float16 NumPy keeps the sign of the first zero.


_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor_divide": _floor_divide,
    "pow": _pow,
    "sign": _sign,
    "nextafter_half": _nextafter,
    "make_complex": _make_complex,
    "real": lambda z: z.real.copy(),
    "imag": lambda z: z.imag.copy(),
    **{f"{name}_mixed": getattr(np, name) for name in _COMPARISONS},
}
