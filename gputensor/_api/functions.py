"""What describes an elementwise function, and those that Python's operators stand for."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass

from .._core import dtypes
from .._core.dtypes import DType


@dataclass(frozen=True, eq=False)
class Function:
    """An elementwise function: `<name>_<type>` in wgsl/functions, and `<name>` on NumPy."""

    name: str
    #: The dtype kinds that it is defined for, once its operands are promoted.
    kinds: str
    #: Whether integers are first promoted to floats, as in division.
    is_floating: bool = False
    #: The result's dtype, from that of the promoted operands.
    result: Callable[[DType], DType] = lambda dtype: dtype
    #: Whether the first operand is a condition and the result is one of the others, unchanged.
    selects: bool = False
    #: The kinds that it leaves as they are, as `floor` does integers.
    keeps: str = ""
    #: What booleans become first, if it does arithmetic on them.
    bools_as: DType = dtypes.bool_
    #: Whether it takes only the truth of each operand.
    is_logical: bool = False
    #: The same comparison of Python integers, if it is one. Integers compare exactly, whatever their dtypes.
    comparison: Callable[[int, int], bool] | None = None
    #: The name to use for float16, if computing in float32 and rounding will not do.
    half_name: str | None = None
    #: The name that errors give, if users know it by another.
    public_name: str | None = None

    def __str__(self) -> str:
        return self.public_name or self.name


def to_bool(dtype: DType) -> DType:
    return dtypes.bool_


ADD = Function("add", "biufc")
SUBTRACT = Function("subtract", "iufc")
MULTIPLY = Function("multiply", "biufc")
DIVIDE = Function("divide", "fc", is_floating=True)
FLOOR_DIVIDE = Function("floor_divide", "iuf", bools_as=dtypes.int8)
REMAINDER = Function("remainder", "iuf", bools_as=dtypes.int8)
EQUAL = Function("equal", "biufc", result=to_bool, comparison=operator.eq)
NOT_EQUAL = Function("not_equal", "biufc", result=to_bool, comparison=operator.ne)
LESS = Function("less", "biuf", result=to_bool, comparison=operator.lt)
LESS_EQUAL = Function("less_equal", "biuf", result=to_bool, comparison=operator.le)
GREATER = Function("greater", "biuf", result=to_bool, comparison=operator.gt)
GREATER_EQUAL = Function("greater_equal", "biuf", result=to_bool, comparison=operator.ge)
BITWISE_AND = Function("bitwise_and", "biu")
BITWISE_OR = Function("bitwise_or", "biu")
BITWISE_XOR = Function("bitwise_xor", "biu")
BITWISE_LEFT_SHIFT = Function("bitwise_left_shift", "iu", bools_as=dtypes.int8)
BITWISE_RIGHT_SHIFT = Function("bitwise_right_shift", "iu", bools_as=dtypes.int8)
