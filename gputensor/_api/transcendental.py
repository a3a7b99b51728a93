"""Elementwise exponentials, logarithms and trigonometry. Integers are first promoted to floats."""

from __future__ import annotations

from typing import Any

from .._array import Array
from .functions import Function
from .mapping import apply

__all__ = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "sin",
    "sinh",
    "tan",
    "tanh",
]

_EXP = Function("exp", "fc", is_floating=True)
_EXPM1 = Function("expm1", "fc", is_floating=True)
_LOG = Function("log", "fc", is_floating=True)
_LOG1P = Function("log1p", "fc", is_floating=True)
_LOG2 = Function("log2", "fc", is_floating=True)
_LOG10 = Function("log10", "fc", is_floating=True)
_LOGADDEXP = Function("logaddexp", "f", is_floating=True, half_name="logaddexp_half")
_SIN = Function("sin", "fc", is_floating=True)
_COS = Function("cos", "fc", is_floating=True)
_TAN = Function("tan", "fc", is_floating=True)
_ASIN = Function("asin", "fc", is_floating=True)
_ACOS = Function("acos", "fc", is_floating=True)
_ATAN = Function("atan", "fc", is_floating=True)
_ATAN2 = Function("atan2", "f", is_floating=True)
_SINH = Function("sinh", "fc", is_floating=True)
_COSH = Function("cosh", "fc", is_floating=True)
_TANH = Function("tanh", "fc", is_floating=True)
_ASINH = Function("asinh", "fc", is_floating=True)
_ACOSH = Function("acosh", "fc", is_floating=True)
_ATANH = Function("atanh", "fc", is_floating=True)
#: For NumPy's names, which the standard lacks.
EXP2 = Function("exp2", "f", is_floating=True)
CBRT = Function("cbrt", "f", is_floating=True)


def exp(x: Any, /) -> Array:
    """`e ** x`."""
    return apply(_EXP, x)


def expm1(x: Any, /) -> Array:
    """`exp(x) - 1`, accurate near 0."""
    return apply(_EXPM1, x)


def log(x: Any, /) -> Array:
    """The natural logarithm. The complex one is cut along the negative real axis."""
    return apply(_LOG, x)


def log1p(x: Any, /) -> Array:
    """`log(1 + x)`, accurate near 0."""
    return apply(_LOG1P, x)


def log2(x: Any, /) -> Array:
    """The logarithm to base 2."""
    return apply(_LOG2, x)


def log10(x: Any, /) -> Array:
    """The logarithm to base 10."""
    return apply(_LOG10, x)


def logaddexp(x1: Any, x2: Any, /) -> Array:
    """`log(exp(x1) + exp(x2))`, with no overflow or underflow on the way."""
    return apply(_LOGADDEXP, x1, x2)


def sin(x: Any, /) -> Array:
    """The sine of an angle in radians, however large."""
    return apply(_SIN, x)


def cos(x: Any, /) -> Array:
    """The cosine of an angle in radians, however large."""
    return apply(_COS, x)


def tan(x: Any, /) -> Array:
    """The tangent of an angle in radians, however large."""
    return apply(_TAN, x)


def asin(x: Any, /) -> Array:
    """The inverse sine, in [-pi/2, pi/2]. NaN for a real number outside [-1, 1]."""
    return apply(_ASIN, x)


def acos(x: Any, /) -> Array:
    """The inverse cosine, in [0, pi]. NaN for a real number outside [-1, 1]."""
    return apply(_ACOS, x)


def atan(x: Any, /) -> Array:
    """The inverse tangent, in [-pi/2, pi/2]."""
    return apply(_ATAN, x)


def atan2(x1: Any, x2: Any, /) -> Array:
    """The angle of the point with y = `x1` and x = `x2`, in [-pi, pi]."""
    return apply(_ATAN2, x1, x2)


def sinh(x: Any, /) -> Array:
    """The hyperbolic sine."""
    return apply(_SINH, x)


def cosh(x: Any, /) -> Array:
    """The hyperbolic cosine."""
    return apply(_COSH, x)


def tanh(x: Any, /) -> Array:
    """The hyperbolic tangent."""
    return apply(_TANH, x)


def asinh(x: Any, /) -> Array:
    """The inverse hyperbolic sine."""
    return apply(_ASINH, x)


def acosh(x: Any, /) -> Array:
    """The inverse hyperbolic cosine. NaN for a real number below 1."""
    return apply(_ACOSH, x)


def atanh(x: Any, /) -> Array:
    """The inverse hyperbolic tangent. NaN for a real number outside [-1, 1]."""
    return apply(_ATANH, x)
