"""Elementwise comparisons, logic and bit operations."""

from __future__ import annotations

import operator
from typing import Any

from .._array import Array
from .._core import dtypes
from .mapping import EQUAL, Function, apply, to_bool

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

_NOT_EQUAL = Function("not_equal", "biufc", result=to_bool, comparison=operator.ne)
_LESS = Function("less", "biuf", result=to_bool, comparison=operator.lt)
_LESS_EQUAL = Function("less_equal", "biuf", result=to_bool, comparison=operator.le)
_GREATER = Function("greater", "biuf", result=to_bool, comparison=operator.gt)
_GREATER_EQUAL = Function("greater_equal", "biuf", result=to_bool, comparison=operator.ge)
_LOGICAL_AND = Function("logical_and", "b", is_logical=True)
_LOGICAL_OR = Function("logical_or", "b", is_logical=True)
_LOGICAL_XOR = Function("logical_xor", "b", is_logical=True)
_LOGICAL_NOT = Function("logical_not", "b", is_logical=True)
_BITWISE_AND = Function("bitwise_and", "biu")
_BITWISE_OR = Function("bitwise_or", "biu")
_BITWISE_XOR = Function("bitwise_xor", "biu")
_BITWISE_INVERT = Function("bitwise_invert", "biu")
_BITWISE_LEFT_SHIFT = Function("bitwise_left_shift", "iu", bools_as=dtypes.int8)
_BITWISE_RIGHT_SHIFT = Function("bitwise_right_shift", "iu", bools_as=dtypes.int8)


def equal(x1: Any, x2: Any, /) -> Array:
    """`x1 == x2`. Integers compare exactly, whatever their dtypes, and NaN equals nothing."""
    return apply(EQUAL, x1, x2)


def not_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 != x2`, which holds if either is NaN."""
    return apply(_NOT_EQUAL, x1, x2)


def less(x1: Any, x2: Any, /) -> Array:
    """`x1 < x2`."""
    return apply(_LESS, x1, x2)


def less_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 <= x2`."""
    return apply(_LESS_EQUAL, x1, x2)


def greater(x1: Any, x2: Any, /) -> Array:
    """`x1 > x2`."""
    return apply(_GREATER, x1, x2)


def greater_equal(x1: Any, x2: Any, /) -> Array:
    """`x1 >= x2`."""
    return apply(_GREATER_EQUAL, x1, x2)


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
    return apply(_BITWISE_AND, x1, x2)


def bitwise_or(x1: Any, x2: Any, /) -> Array:
    """`x1 | x2`."""
    return apply(_BITWISE_OR, x1, x2)


def bitwise_xor(x1: Any, x2: Any, /) -> Array:
    """`x1 ^ x2`."""
    return apply(_BITWISE_XOR, x1, x2)


def bitwise_invert(x: Any, /) -> Array:
    """`~x`."""
    return apply(_BITWISE_INVERT, x)


def bitwise_left_shift(x1: Any, x2: Any, /) -> Array:
    """`x1 << x2`. A count that is negative, or the width or more, gives 0."""
    return apply(_BITWISE_LEFT_SHIFT, x1, x2)


def bitwise_right_shift(x1: Any, x2: Any, /) -> Array:
    """`x1 >> x2`, keeping the sign. A count that is negative, or the width or more, gives 0 or -1."""
    return apply(_BITWISE_RIGHT_SHIFT, x1, x2)
