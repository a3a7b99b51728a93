"""Signed zeros, infinities and NaN: as in NumPy, but for the listed cases where the standard differs."""

import numpy as np
import pytest
from elementwise_cases import all_pairs, assert_matches, complex_from, fused, special_floats
from helpers import assert_equal, device_dtypes

import gputensor as gt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

inf, nan = np.inf, np.nan
UNARY = [
    "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "asin", "acos", "atan", "sinh", "cosh",
    "asinh", "acosh", "atanh", "tan", "tanh", "log1p", "expm1",
]  # fmt: skip


def alone_and_fused(names, *operands):
    """Each name and its result, which must not depend on what else the kernel computes."""
    for name, together in fused(names, *operands).items():
        alone = getattr(gt, name)(*map(gt.asarray, operands)).numpy()
        assert_matches(f"fused {name}", together, alone, operands)
        yield name, alone


def rounded_from_wider(name, *operands):
    wide = np.result_type(operands[0], np.longdouble)
    return getattr(np, name)(*(x.astype(wide) for x in operands)).astype(operands[0].dtype)


@pytest.mark.parametrize("dtype", [name for name in device_dtypes("f") if name != "float16"])
def test_real_functions_of_special_values(dtype):
    x = special_floats(dtype)
    for name, got in alone_and_fused([*UNARY, "exp2", "cbrt"], x):
        assert_matches(name, got, rounded_from_wider(name, x), [x], ulps=4)
    a, b = all_pairs(x)
    for name, got in alone_and_fused(["pow", "atan2", "hypot", "logaddexp"], a, b):
        assert_matches(name, got, rounded_from_wider(name, a, b), [a, b], ulps=4)


@pytest.mark.parametrize("dtype", device_dtypes("f"))
@pytest.mark.parametrize(
    "name, cases",
    [
        ("floor_divide", [(inf, 2, inf), (inf, -2, -inf), (-inf, -2, inf), (1, -inf, -0.0), (-1, inf, -0.0),
                          (-1, -inf, 0), (inf, inf, nan), (nan, 1, nan), (1, nan, nan), (-inf, 0, -inf)]),
        ("nextafter", [(-0.0, 0.0, 0.0), (0.0, -0.0, -0.0), (2, 2, 2), (inf, inf, inf)]),
    ],
)  # fmt: skip
def test_the_standard_wins_where_numpy_differs(name, cases, dtype):
    a, b, want = np.array(cases, dtype).T
    assert_matches(name, getattr(gt, name)(a, b).numpy(), want, [a, b])


def test_the_power_one_half_is_not_quite_the_square_root():
    x = np.float32([-0.0, -inf, -4, 4])
    assert_matches("pow", (gt.asarray(x) ** 0.5).numpy(), np.float32([0, inf, nan, 2]), [x])


def test_the_sign_of_nan_is_copied_and_read():
    x = gt.copysign(gt.asarray([nan, nan, 1.0]), gt.asarray([-0.0, 0.0, -nan]))
    assert gt.signbit(x).tolist() == [True, False, True]


@pytest.mark.parametrize("dtype", [name for name in device_dtypes("f") if name != "float16"])
def test_expressions_are_not_simplified_as_if_all_numbers_were_finite(dtype):
    x = special_floats(dtype)
    programs = [
        lambda x: x - x, lambda x: x / x, lambda x: x * 0, lambda x: x + 0, lambda x: x + -x, lambda x: 0 - x,
        lambda x: (x + 1e30) - 1e30, lambda x: x != x, lambda x: ~(x < 1), lambda x: x >= x, lambda x: x % x,
        lambda x: x // x, lambda x: np.maximum(x, x) - x, lambda x: x / np.minimum(x, x), lambda x: +x / x,
    ]  # fmt: skip
    for number, (program, got) in enumerate(fused(programs, x).items()):
        assert_matches(f"program {number}", got, program(x), [x])


@pytest.mark.parametrize("dtype", device_dtypes("fc"))
def test_a_function_of_one_array_twice_is_that_of_two_equal_arrays(dtype):
    names = "add subtract multiply divide pow equal not_equal"
    if "float" in dtype:
        names += " floor_divide remainder fmod maximum fmin hypot atan2 logaddexp nextafter less_equal"
    functions = [getattr(gt, name) for name in names.split()]
    x = special_floats(dtype) if "float" in dtype else complex_grid(dtype)
    twice = fused([lambda x, f=f: f(x, x) for f in functions], x)
    for got, (function, want) in zip(twice.values(), fused(functions, x, x).items()):
        assert_matches(function.__name__, got, want, [x])


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "uint64"])
def test_an_integer_that_the_compiler_knows_to_be_zero_gives_nan_with_infinity(dtype):
    whole, x = gt.asarray([1, 0, 1, 0], dtype), gt.asarray([inf, nan, 0, 2])
    assert np.isnan(((whole ^ whole) * x).numpy()).tolist() == [True, True, False, False]
    assert np.isnan(((whole ^ whole) / x).numpy()).tolist() == [False, True, True, False]


@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_a_copied_sign_survives_a_choice_fused_after_it(dtype):
    """Each needs a kernel of its own for LLVM 15 to miscompile it."""
    x = gt.asarray([0.5, 0.1, -0.3, 2.5, -4, 0, gt.nan], dtype)
    stored = gt.expm1(x)
    gt.evaluate(stored)
    for outer in gt.expm1, lambda y: gt.where(gt.isnan(y), y, gt.copysign(x, y)):
        assert_equal(outer(gt.expm1(x)), outer(stored).numpy())


def complex_grid(dtype):
    magnitudes = np.array([0, 0.5, 1, 2, inf], np.finfo(dtype).dtype)
    return complex_from(*all_pairs(np.concatenate([magnitudes, -magnitudes, magnitudes[:1] * nan])))


def expected_complex(name, z):
    if name == "log1p":
        return rounded_from_wider("log", complex_from(1 + z.real, z.imag))
    if name == "expm1":
        return (np.exp(z.astype(np.clongdouble)) - 1).astype(z.dtype)
    want = rounded_from_wider(name, z)
    # At infinity the standard gives these zeros the sign of the other part, and C that of a sine.
    if name == "tanh":
        want.imag = np.where(np.isinf(z.real), np.copysign(0, z.imag), want.imag)
    if name == "tan":
        want.real = np.where(np.isinf(z.imag), np.copysign(0, z.real), want.real)
    return want


@pytest.mark.parametrize("dtype", device_dtypes("c"))
def test_complex_functions_of_special_values_and_on_branch_cuts(dtype):
    z = complex_grid(dtype)
    for name in UNARY:
        want = expected_complex(name, z)
        # The standard leaves signs open beside a NaN, and where both parts are infinite.
        is_open = (
            np.isnan(z) | np.isnan(want) | (np.isinf(z.real) & np.isinf(z.imag) & (name in ("exp", "expm1")))
        )
        assert_matches(name, getattr(gt, name)(z).numpy(), want, [z], ulps=16, any_sign=is_open)


@pytest.mark.parametrize("dtype", device_dtypes("c"))
def test_parts_and_classes_of_complex_numbers(dtype):
    z = complex_grid(dtype)
    names = ["real", "imag", "conj", "negative", "round", "abs", "isnan", "isinf", "isfinite", "logical_not"]
    for name, got in fused(names, z).items():
        assert_matches(name, got, getattr(np, name)(z), [z], ulps=2 * (name == "abs"))
    a, b = all_pairs(z)
    for name, got in fused(["add", "subtract", "multiply", "equal", "not_equal"], a, b).items():
        assert_matches(name, got, getattr(np, name)(a, b), [a, b])


def test_complex_signs_quotients_and_powers_at_their_edges():
    z = gt.asarray([0j, -2j, complex(inf, 1), complex(nan, inf)])
    assert_equal(gt.sign(z).numpy().view("float32"), np.float32([0, 0, 0, -1, 1, 0, nan, nan]))
    quotient = gt.asarray([1 - 1j, 0j, 1 + 1j]) / gt.asarray([0j, 0j, complex(inf, 0)])
    assert_equal(quotient.numpy().view("float32"), np.float32([inf, -inf, nan, nan, 0, 0]))
    power = gt.pow(gt.asarray([1j, 0j, 0j, 1 + 1j, 2j]), gt.asarray([2, 0, 1.5, 8, -3 + 0j]))
    assert_equal(power, np.complex64([-1, 1, 0, 16, 0.125j]))
