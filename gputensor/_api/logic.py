"""Elementwise comparisons, logic and bit operations."""

from __future__ import annotations

from typing import Any

from .._array import Array
from . import functions
from .functions import Function
from .mapping import apply

__all__ = [
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "equal",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
]

_LOGICAL_AND = Function("logical_and", "b", is_logical=True)
_LOGICAL_OR = Function("logical_or", "b", is_logical=True)
_LOGICAL_XOR = Function("logical_xor", "b", is_logical=True)
_LOGICAL_NOT = Function("logical_not", "b", is_logical=True)
_BITWISE_INVERT = Function("bitwise_invert", "biu")


def equal(x1: Any, x2: Any, /) -> Array:
    """`x1 == x2`. Integers compare exactly, whatever their dtypes, and NaN equals nothing."""
    return apply(functions.EQUAL, x1, x2)


def not_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 != x2`, which holds if either is NaN."""
    return apply(functions.NOT_EQUAL, x1, x2)


def less(x1: Any, x2: Any, /) -> Array:
    """`x1 < x2`."""
    return apply(functions.LESS, x1, x2)


def less_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 <= x2`."""
    return apply(functions.LESS_EQUAL, x1, x2)


def greater(x1: Any, x2: Any, /) -> Array:
    """`x1 > x2`."""
    return apply(functions.GREATER, x1, x2)


def greater_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 >= x2`."""
    return apply(functions.GREATER_EQUAL, x1, x2)


def logical_and(x1: Any, x2: Any, /) -> Array:
    """Whether both are true. Any number but zero is true."""
    return apply(_LOGICAL_AND, x1, x2)


def logical_or(x1: Any, x2: Any, /) -> Array:
    """Whether either is true. Any number but zero is true."""
    return apply(_LOGICAL_OR, x1, x2)


def logical_xor(x1: Any, x2: Any, /) -> Array:
    """Whether exactly one is true. Any number but zero is true."""
    return apply(_LOGICAL_XOR, x1, x2)


def logical_not(x: Any, /) -> Array:
    """Whether each element is false or zero."""
    return apply(_LOGICAL_NOT, x)


def bitwise_and(x1: Any, x2: Any, /) -> Array:
    """`x1 & x2`."""
    return apply(functions.BITWISE_AND, x1, x2)


def bitwise_or(x1: Any, x2: Any, /) -> Array:
    """`x1 | x2`."""
    return apply(functions.BITWISE_OR, x1, x2)


def bitwise_xor(x1: Any, x2: Any, /) -> Array:
    """`x1 ^ x2`."""
    return apply(functions.BITWISE_XOR, x1, x2)


def bitwise_invert(x: Any, /) -> Array:
    """`~x`."""
    return apply(_BITWISE_INVERT, x)


def bitwise_left_shift(x1: Any, x2: Any, /) -> Array:
    """`x1 << x2`. A count that is negative, or the width or more, gives 0."""
    return apply(functions.BITWISE_LEFT_SHIFT, x1, x2)


def bitwise_right_shift(x1: Any, x2: Any, /) -> Array:
    """`x1 >> x2`, keeping the sign. A count that is negative, or the width or more, gives 0 or -1."""
    return apply(functions.BITWISE_RIGHT_SHIFT, x1, x2)
