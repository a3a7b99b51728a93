"""The functions of `Map` whose NumPy namesake is missing, or departs from the standard."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .windows import WINDOWS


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


def _expm1(x: HostArray) -> Any:
    if x.dtype.kind != "c":
        return np.expm1(x)
    # NumPy's own formula meets infinity times zero, and overflows early.
    excess = np.where((np.abs(x.real) < 1) & np.isfinite(x.imag), np.expm1(x), np.exp(x) - 1)
    return np.where(x == 0, _make_complex(np.abs(x.real), x.imag), excess)


def _log1p(x: HostArray) -> Any:
    logarithm = np.log1p(x)
    if x.dtype.kind != "c":
        return logarithm
    # NumPy adds 1 first, which loses a small real part, and overflows in the magnitude.
    near_zero = _make_complex(np.log1p(x.real * (2 + x.real) + x.imag**2) / 2, logarithm.imag)
    return np.where(np.abs(x) < 0.5, near_zero, np.log(_make_complex(1 + x.real, x.imag)))


def _tanh(x: HostArray) -> Any:
    tangent = np.tanh(x)
    if x.dtype.kind != "c":
        return tangent
    # At infinity C gives the zero the sign of sin 2y, and the standard that of y.
    return np.where(np.isinf(x.real), _make_complex(tangent.real, np.copysign(0, x.imag)), tangent)


def _tan(x: HostArray) -> Any:
    if x.dtype.kind != "c":
        return np.tan(x)
    swapped = _tanh(_make_complex(x.imag, x.real))
    return _make_complex(swapped.imag, swapped.real)


def _logaddexp(a: HostArray, b: HostArray) -> Any:
    total = np.asarray(np.logaddexp(a, b))
    cancels = np.abs(total) < -np.maximum(a, b)
    wider = np.longdouble if a.dtype == np.float64 else np.float64
    total[cancels] = np.logaddexp(a[cancels], b[cancels], dtype=wider)
    return total


def _nextafter(a: HostArray, b: HostArray) -> Any:
    return np.where(a == b, b, np.nextafter(a, b))  # In float16 NumPy keeps the sign of the first zero.


def _isclose(a: HostArray, b: HostArray, rtol: HostArray, atol: HostArray) -> Any:
    return ((abs(a - b) <= atol.real + rtol.real * abs(b)) & np.isfinite(b)) | (a == b)


def _nan_to_num(x: HostArray, nan: HostArray, posinf: HostArray, neginf: HostArray) -> Any:
    result = x.copy()
    for value, is_hit in ((nan, np.isnan(x)), (posinf, x == np.inf), (neginf, x == -np.inf)):
        np.copyto(result, value, where=is_hit)
    return result


_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "floor_divide": _floor_divide,
    "pow": _pow,
    "reciprocal": lambda x: 1 / x,  # As the standard has it. NumPy's differs at a complex zero.
    "sign": _sign,
    "expm1": _expm1,
    "log1p": _log1p,
    "logaddexp": _logaddexp,
    "logaddexp_half": _logaddexp,
    "tan": _tan,
    "tanh": _tanh,
    "nextafter_half": _nextafter,
    "isclose": _isclose,
    "nan_to_num": _nan_to_num,
    "make_complex": _make_complex,
    "real": lambda z: z.real.copy(),
    "imag": lambda z: z.imag.copy(),
    **{f"{name}_mixed": getattr(np, name) for name in _COMPARISONS},
    **WINDOWS,
}
