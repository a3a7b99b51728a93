"""Python's operators, in their plain, reflected and in-place forms."""

import operator

import numpy as np
import pytest
from helpers import assert_equal

import gputensor as gt

ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
A, B = np.int32([7, 2, 12, 3]), np.int32([2, 5, 1, 3])


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", "eq", "ne", "lt", "le", "gt", "ge"])
def test_an_operator_takes_an_array_on_either_side(name):
    function = getattr(operator, f"__{name}__")
    a, b = (A.astype("float32"), B.astype("float32")) if name == "truediv" else (A, B)
    assert_equal(function(gt.asarray(a), gt.asarray(b)), function(a, b))
    assert_equal(function(3, gt.asarray(b)), function(3, b))
    from_numpy = function(a, gt.asarray(b))
    assert isinstance(from_numpy, gt.Array)
    assert_equal(from_numpy, function(a, b))


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv"])
def test_an_in_place_operator_writes_to_the_array_and_its_views(name):
    function = getattr(operator, f"__i{name}__")
    a, b = (A.astype("float32"), B.astype("float32")) if name == "truediv" else (A.copy(), B)
    x = gt.asarray(a)
    view = x[::-1]
    assert function(x, gt.asarray(b)) is x
    assert_equal(view, function(a, b)[::-1])


def test_unary_operators_and_divmod():
    a = A - 5
    for function in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_equal(function(gt.asarray(a)), function(a))
    for got, want in zip(
        [*divmod(gt.asarray(a), 3), *divmod(9, gt.asarray(a))], [*divmod(a, 3), *divmod(9, a)]
    ):
        assert_equal(got, want)


def test_an_in_place_operator_keeps_the_shape_and_the_kind():
    x = gt.asarray(A)
    with pytest.raises(ValueError, match=r"in-place .*\(1, 4\)"):
        x += gt.asarray(B[None])
    with pytest.raises(TypeError, match=r"in-place .*int32"):
        x /= 2
    assert_equal(x, A)


def test_an_operand_that_is_no_number_gets_its_own_turn():
    class Unit:
        def __rmul__(self, other):
            return "metres"

    x = gt.asarray(A)
    assert x * Unit() == "metres"
    assert operator.eq(x, Unit()) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None


@pytest.mark.parametrize(
    "dtype, exponent, want",
    [("int8", 2, "int8"), ("int8", 2.0, "float32"), ("bool", 2, "int64"), ("float16", 2, "float16")],
)
def test_squaring_promotes_as_any_other_power_does(dtype, exponent, want):
    x = np.array([0, -3, 100]).astype(dtype)
    assert_equal(gt.asarray(x) ** exponent, x.astype(want) * x.astype(want))


@pytest.mark.parametrize("function", [gt.divide, gt.atan2])
def test_narrow_integers_of_mixed_signs_give_float32(function):
    assert function(gt.ones(1, "int8"), gt.ones(1, "uint16")).dtype == gt.float32
    assert function(gt.ones(1, "int8"), gt.ones(1, "float16")).dtype == gt.float16


@pytest.mark.parametrize("other", [None, "", b"1"])
def test_no_element_equals_none_or_text(other):
    x = gt.asarray([[1, 0]])
    assert ((x == other).tolist(), x[x != other].tolist()) == ([[False, False]], [1, 0])


def test_clip_promotes_a_scalar_bound_with_both_arrays():
    assert_equal(gt.clip(gt.asarray([True]), 7, gt.asarray([9.5])), np.float32([7]))
    assert_equal(gt.clip(gt.ones(1, "uint8"), 300, gt.asarray([400], "int16")), np.int16([300]))
    assert_equal(gt.clip(gt.zeros(1, "float16"), 0.1, gt.ones(1)), np.float32([0.1]))
