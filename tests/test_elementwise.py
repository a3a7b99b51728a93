"""Elementwise functions whose results are exact, against NumPy bit for bit."""

import numpy as np
import pytest
from elementwise_cases import (
    accuracy,
    all_pairs,
    assert_matches,
    fused,
    integer_pairs,
    special_floats,
)
from fuzzing.rules import is_subnormal
from helpers import assert_equal, assert_same_bits, device_dtypes, random_bits

import gputensor as gt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
ANY_UNARY = [
    "abs",
    "floor",
    "ceil",
    "trunc",
    "real",
    "imag",
    "signbit",
    "isnan",
    "isinf",
    "isfinite",
    "logical_not",
]
NUMERIC_UNARY = ["negative", "positive", "sign", "round", "conj", "square"]
ANY_BINARY = ["add", "multiply", "logical_and", "logical_or", "logical_xor", *COMPARISONS]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"]


def check_against_numpy(names, *operands):
    for name, got in fused(names, *operands).items():
        assert_matches(name, got, getattr(np, name)(*operands), operands)


def float_pairs(dtype, count=20000):
    """Special values, any bits, everyday sizes, and numbers beside a tie."""
    rng = np.random.default_rng(0)
    halves = rng.integers(-(2**30), 2**30, (2, count)) * np.exp2(rng.integers(-30, 26, (2, count))) // 1 + 0.5
    parts = [
        all_pairs(special_floats(dtype)),
        random_bits(rng, (2, count), dtype),
        rng.normal(0, 30, (2, count)),
        halves,
    ]
    pairs = np.concatenate([np.asarray(part, dtype) for part in parts], 1)
    if dtype == "float16":
        pairs[np.isnan(pairs)] = np.nan  # Hardware may drop the sign of a NaN as it widens.
    return pairs[:, ~is_subnormal(pairs).any(0)]


@pytest.mark.parametrize("dtype", device_dtypes("biu"))
def test_integers_wrap_floor_and_shift_as_in_numpy(dtype):
    a, b = integer_pairs(np.random.default_rng(0), dtype)
    is_number = dtype != "bool"
    check_against_numpy([*ANY_UNARY, "bitwise_invert", *NUMERIC_UNARY * is_number], a)
    binary = [*ANY_BINARY, *BITWISE, "maximum", "minimum", "floor_divide", "remainder"]
    check_against_numpy(binary + ["subtract"] * is_number, a, b)
    check_against_numpy(["pow"], a[b >= 0], b[b >= 0])


@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_float_arithmetic_is_correctly_rounded(dtype):
    a, b = float_pairs(dtype)
    check_against_numpy([*ANY_UNARY, *NUMERIC_UNARY, "sqrt", "reciprocal"], a)
    check_against_numpy([*ANY_BINARY, "subtract", "divide", "remainder", "copysign"], a, b)
    differ, are_finite = a != b, np.isfinite(a) & np.isfinite(b)  # The rest are among the special cases.
    check_against_numpy(["maximum", "minimum", "nextafter"], a[differ], b[differ])
    check_against_numpy(["floor_divide"], a[are_finite], b[are_finite])


def test_float32_quotients_and_roots_are_right_for_every_mantissa():
    x = (np.arange(2**24, dtype="uint32") + 0x3F800000).view("float32")
    on_device = gt.asarray(x)
    assert_same_bits(gt.sqrt(on_device), np.sqrt(x))
    assert_same_bits(on_device / on_device[::-1], x / x[::-1])


def test_pixels_over_255_have_the_bits_that_numpy_gives():
    pixels = np.arange(256, dtype="uint8")
    assert_same_bits(gt.asarray(pixels) / 255, pixels.astype("float32") / 255)


def test_division_takes_the_largest_and_smallest_normal_numbers():
    info = np.finfo("float32")
    values = np.float32(
        [info.max, 2.0**127, 1.1 * 2.0**126, info.smallest_normal, 1.5 * info.smallest_normal]
    )
    check_against_numpy(
        ["divide"], *all_pairs(np.concatenate([values, -values, np.float32([0, 0.5, 1, 8, np.inf])]))
    )


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64"])
def test_a_negative_exponent_in_an_array_gives_the_whole_part_of_the_power(dtype):
    base, exponent = np.array([[2, 1, -1, -1, 0, -5, -128], [-1, -3, -3, -4, -1, -2, -1]], dtype)
    assert_equal(gt.pow(gt.asarray(base), gt.asarray(exponent)), np.array([0, 1, -1, 1, 0, 0, 0], dtype))


def test_a_negative_python_exponent_of_integers_is_refused():
    with pytest.raises(ValueError, match=r"^pow: .*got -2; use the exponent -2.0"):
        gt.asarray([1, 2]) ** -2


@pytest.mark.parametrize("signed", ["int64", "int8"])
def test_signed_integers_compare_exactly_with_uint64(signed):
    a = np.array([-1, 0, 5, 2**53 + 1, 2**53, 2**63 - 1, -(2**63)]).astype(signed)
    b = np.array([2**64 - 1, 0, 5, 2**53, 2**53 + 1, 2**63, 2**63], "uint64")
    check_against_numpy(COMPARISONS, a, b)
    check_against_numpy(COMPARISONS, b, a)
    for on_host in (b, b[3]):
        assert_equal(gt.asarray(a) < on_host, a < on_host)
        assert_equal(gt.equal(on_host, gt.asarray(a)), on_host == a)


@pytest.mark.parametrize(
    "dtype, beyond", [("uint8", 300), ("uint8", -1), ("int64", 2**63), ("uint64", -(10**30))]
)
def test_integers_compare_with_python_integers_beyond_their_range(dtype, beyond):
    x = np.array([[np.iinfo(dtype).min, 44, np.iinfo(dtype).max]], dtype)
    for name in COMPARISONS:
        assert_equal(getattr(gt, name)(gt.asarray(x), beyond), getattr(np, name)(x, beyond))
        assert_equal(getattr(gt, name)(beyond, gt.asarray(x)), getattr(np, name)(beyond, x))


def test_arithmetic_refuses_a_python_integer_beyond_the_range():
    with pytest.raises(OverflowError, match=r"^add: .*300.*uint8.*astype"):
        gt.zeros(2, "uint8") + 300


@pytest.mark.parametrize(
    "x, low, high",
    [
        (np.float32([-2, 0.5, 9, np.nan]), -1, 1.5),
        (np.float32([-2, 0.5, 9, np.nan]), None, np.float32([[0], [np.nan]])),
        (np.uint8([0, 100, 255]), -5, 300),
        (np.uint8([0, 100, 255]), 7, None),
        (np.int64([-(2**40), 3, 2**40]), np.int64([0, 4, 0]), 2**33),
    ],
)
def test_clip_keeps_the_dtype_and_nan(x, low, high):
    assert_equal(gt.clip(gt.asarray(x), min=low, max=high), np.clip(x, low, high))


@pytest.mark.parametrize("name", ["clip", "positive", "floor", "round", "abs", "conj"])
def test_a_function_that_changes_nothing_still_gives_a_new_array(name):
    x = gt.asarray(np.uint8([1, 2]))
    getattr(gt, name)(x)[0] = 9
    assert x.tolist() == [1, 2]


def test_a_product_is_rounded_before_it_is_subtracted():
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 1000)).astype("float32")
    x, y, product = map(gt.asarray, (a, b, a * b))
    for difference in (product - x * y, x * y - product, -(x * y) + product):
        assert not difference.numpy().any()


def test_false_times_infinity_is_nan():
    x = gt.asarray([np.inf, np.nan, -2.0, 2.0])
    got = (x * (x == 2)).numpy()
    assert_matches("multiply", got, np.float32([np.nan, np.nan, -0.0, 2]), [np.arange(4)])


def test_floats_beyond_int64_saturate(webgpu):
    x = gt.asarray([3e19, np.inf, -3e19, 2.0**62])
    assert x.astype("int64").tolist() == [2**63 - 1, 2**63 - 1, -(2**63), 2**62]


@pytest.mark.parametrize(
    "first, second, want",
    [("int8", "uint8", "int16"), ("bool", "float16", "float16"), ("int16", "float16", "float32"),
     ("uint32", "int32", "int64"), ("float32", "complex64", "complex64")],
)  # fmt: skip
def test_operands_are_promoted_before_the_function_runs(first, second, want):
    a, b = np.array([-100, 0, 127]).astype(first), np.array([200, 3, 255]).astype(second)
    got = gt.multiply(gt.asarray(a), gt.asarray(b))
    assert_equal(got, a.astype(want) * b.astype(want))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint64"])
def test_integers_become_the_narrowest_float_that_holds_them(dtype, device):
    x = np.array([0, 1, 100]).astype(dtype)
    want = "float64" if x.itemsize >= 4 and device.has_float64 else "float32"
    assert_equal(gt.sqrt(gt.asarray(x)), np.sqrt(x.astype(want)))


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: -gt.asarray([True]), "negative: takes integer or real floating or complex arrays, got bool"),
        (lambda: gt.ones(1) & 1, "bitwise_and: takes boolean or integer arrays, got float32 and int"),
        (lambda: gt.ones(1, "int64") << gt.ones(1, "uint64"), "bitwise_left_shift: .* int64 and uint64"),
        (lambda: gt.clip(gt.asarray([1j]), 0), "clip: .*got complex64"),
        (lambda: gt.atan2(gt.asarray([1j]), 1), "atan2: takes real floating"),
    ],
)
def test_a_wrong_dtype_is_named(call, message):
    with pytest.raises(TypeError, match=f"^{message}"):
        call()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda a, b: (a[:, :1], b[0]),
        lambda a, b: (a[::-2, 1::3].T, b[:4, 5:1:-1][1:3]),
        lambda a, b: (a[2, 3, ...], b[1, 1, ...]),
        lambda a, b: (a[:0], b[0]),
    ],
    ids=["broadcast", "strided", "0-d", "empty"],
)
def test_operands_may_be_any_view(arrange):
    def program(xp, a, b):
        a, b = arrange(a, b)
        return xp.where(
            xp.signbit(a) ^ (b > 2), xp.hypot(3 * a, 4 * a) // b, xp.exp(a - a) + xp.log2(2 ** abs(b))
        )

    a, b = np.random.default_rng(0).choice(np.float32([-7, -2, 1, 3, 5]), (2, 7, 6))
    assert_equal(program(gt, gt.asarray(a), gt.asarray(b)), program(np, a, b))


@pytest.mark.parametrize("shape", [(), (0, 3)], ids=["0-d", "empty"])
def test_every_float_function_takes_0d_and_empty_arrays(shape):
    exact = ("subtract", "floor_divide", "copysign", "nextafter", "maximum", "minimum")

    def total(xp, x):
        results = [
            getattr(xp, name)(x + (name == "acosh")) for name in (*accuracy.UNARY, *ANY_UNARY, *NUMERIC_UNARY)
        ]
        results += [getattr(xp, name)(x, x) for name in (*accuracy.BINARY, *ANY_BINARY, *exact)]
        assert {result.shape for result in results} == {shape}
        return sum(results, x)

    values = np.full(shape, 0.75, "float32")
    np.testing.assert_allclose(total(gt, gt.asarray(values)), total(np, values), 2e-6, strict=True)
