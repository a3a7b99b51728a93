"""Elementwise functions. Operands broadcast, and may be arrays, NumPy data or scalars."""

from __future__ import annotations

from typing import Any

from .._array import Array
from .mapping import EQUAL, WHERE, Function, apply, to_bool

__all__ = [
    "add",
    "divide",
    "equal",
    "isfinite",
    "less",
    "less_equal",
    "maximum",
    "minimum",
    "multiply",
    "subtract",
    "where",
]

_ADD = Function("add", "biufc")
_SUBTRACT = Function("subtract", "iufc")
_MULTIPLY = Function("multiply", "biufc")
_DIVIDE = Function("divide", "f", is_floating=True)
_MAXIMUM = Function("maximum", "biuf")
_MINIMUM = Function("minimum", "biuf")
_LESS = Function("less", "biuf", result=to_bool)
_LESS_EQUAL = Function("less_equal", "biuf", result=to_bool)
_ISFINITE = Function("isfinite", "f", result=to_bool)


def add(x1: Any, x2: Any, /) -> Array:
    """`x1 + x2`. Integers wrap."""
    return apply(_ADD, x1, x2)


def subtract(x1: Any, x2: Any, /) -> Array:
    """`x1 - x2`. Integers wrap."""
    return apply(_SUBTRACT, x1, x2)


def multiply(x1: Any, x2: Any, /) -> Array:
    """`x1 * x2`. Integers wrap."""
    return apply(_MULTIPLY, x1, x2)


def divide(x1: Any, x2: Any, /) -> Array:
    """`x1 / x2`, as floats."""
    return apply(_DIVIDE, x1, x2)


def maximum(x1: Any, x2: Any, /) -> Array:
    """The greater of each pair, or NaN if either is."""
    return apply(_MAXIMUM, x1, x2)


def minimum(x1: Any, x2: Any, /) -> Array:
    """The lesser of each pair, or NaN if either is."""
    return apply(_MINIMUM, x1, x2)


def equal(x1: Any, x2: Any, /) -> Array:
    """`x1 == x2`."""
    return apply(EQUAL, x1, x2)


def less(x1: Any, x2: Any, /) -> Array:
    """`x1 < x2`."""
    return apply(_LESS, x1, x2)


def less_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 <= x2`."""
    return apply(_LESS_EQUAL, x1, x2)


def isfinite(x: Any, /) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return apply(_ISFINITE, x)


def where(condition: Any, x1: Any, x2: Any, /) -> Array:
    """`x1` where the condition holds, else `x2`."""
    return apply(WHERE, condition, x1, x2)
