"""Reductions and statistics, beside NumPy. `test_sum.py` has `sum` over every set of axes."""

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, random_bits, whole_numbers

import gputensor as gt

#: For each way to lay threads out, a shape and axes that lead to it.
LAYOUTS = {
    "one long row": ((300_007,), 0),
    "few long rows": ((3, 70_004), 1),
    "many short rows": ((9001, 5), 1),
    "three long columns": ((70_001, 3), 0),
    "wide columns in parts": ((301, 256), 0),
    "many short columns": ((3, 20_000), 0),
    "columns of a batch": ((6, 500, 12), 1),
    "outer and inner axes": ((40, 9, 60), (0, 2)),
}
layouts = pytest.mark.parametrize(("shape", "axis"), LAYOUTS.values(), ids=LAYOUTS)


def averaged_dtype(dtype, device):
    dtype = np.dtype(dtype)
    if dtype.kind in "fc":
        return dtype
    return np.dtype("float64" if dtype.itemsize > 2 and device.has_float64 else "float32")


def assert_close(got, want, dtype, ulps=4):
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (np.shape(want), dtype)
    np.testing.assert_allclose(got, want, rtol=ulps * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", device_dtypes("biuf"))
def test_extremes_and_their_positions_are_right_for_any_bits(rng, dtype):
    values = random_bits(rng, (40, 9), dtype)
    if values.dtype.kind == "f":  # A device may flush subnormals.
        values[np.abs(values) < np.finfo(dtype).tiny] = 0
    x = gt.asarray(values)
    for name in ("max", "min", "argmax", "argmin"):
        assert_equal(getattr(gt, name)(x, 1), getattr(np, name)(values, 1))


@pytest.mark.parametrize("dtype", device_dtypes())
def test_products_truth_and_counts_have_numpys_dtype_and_value(rng, dtype):
    values = whole_numbers(rng, (40, 3), dtype)
    if values.dtype.kind == "c":
        values.imag = whole_numbers(rng, values.shape)
    x = gt.asarray(values)
    for name in ("prod", "any", "all", "count_nonzero"):
        assert_equal(getattr(gt, name)(x, 1), getattr(np, name)(values, 1))


@pytest.mark.parametrize("dtype", device_dtypes())
def test_a_mean_is_floating_and_correctly_rounded(rng, device, dtype):
    values = whole_numbers(rng, (40, 7), dtype)
    if values.dtype.kind == "c":
        values.imag = whole_numbers(rng, values.shape)
    want = values.astype(np.result_type(values, np.float64)).mean(1)
    assert_close(gt.mean(gt.asarray(values), 1), want, averaged_dtype(dtype, device), ulps=1)


@pytest.mark.parametrize("dtype", ["uint8", "int64", *device_dtypes("f")])
def test_spreads_match_numpy(rng, device, dtype):
    values = whole_numbers(rng, (40, 7), dtype)
    x, exact, result = gt.asarray(values), values.astype(np.float64), averaged_dtype(dtype, device)
    assert_close(gt.var(x, 1, correction=1.5), exact.var(1, ddof=1.5), result)
    assert_close(gt.std(x, 1, keepdims=True), exact.std(1, keepdims=True), result)


@layouts
def test_every_layout_takes_each_term_once(rng, shape, axis):
    values = rng.integers(-(2**31), 2**31, shape, np.int32)
    assert_equal(gt.sum(gt.asarray(values), axis), values.sum(axis, np.int64))


@layouts
def test_every_layout_finds_the_first_of_equal_maxima(rng, shape, axis):
    values = np.minimum(rng.exponential(1, shape), 7).round().astype(np.float32)
    axis = axis if isinstance(axis, int) else None
    assert_equal(gt.argmax(gt.asarray(values), axis), np.asarray(values.argmax(axis)))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("any", "bool"), ("min", "int8"), ("sum", "int16"), ("mean", "float16"), ("argmin", "int64")],
)
def test_packed_and_wide_dtypes_reduce_in_vectors(rng, name, dtype, axis):
    values = rng.integers(-(2**40), 2**40, (400, 208)) >> rng.integers(0, 40, (400, 208))
    values = {"bool": values % 400 == 0, "float16": values % 2}.get(dtype, values).astype(dtype)
    assert_equal(getattr(gt, name)(gt.asarray(values), axis), getattr(np, name)(values, axis))


@pytest.mark.parametrize("name", ["max", "mean", "var", "count_nonzero", "argmin"])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_strided_view_reduces_over_any_axis(rng, name, keepdims):
    values = whole_numbers(rng, (4, 9, 6))
    x, view = (array.transpose(2, 0, 1)[::-1, :, 1::2] for array in (gt.asarray(values), values))
    for axis in (None, 0, -1):
        want = np.asarray(getattr(np, name)(view, axis, keepdims=keepdims))
        got = np.asarray(getattr(gt, name)(x, axis, keepdims=keepdims))
        np.testing.assert_allclose(got, want, rtol=1e-6, strict=True)


def test_a_position_in_a_large_transposed_array_is_row_major(rng):
    values = (rng.random((300, 200)) < 0.001).astype(np.float32)
    assert gt.argmax(gt.asarray(values).T).item() == values.T.argmax() != values.argmax()


def test_the_first_nan_wins_and_both_zeros_tie():
    values = np.float32([[1, np.nan, np.inf, -np.nan], [-0.0, 0, -0.0, 0], [-np.inf] * 4, [np.inf] * 4])
    x = gt.asarray(values)
    for name in ("argmax", "argmin", "max", "min"):
        assert_equal(getattr(gt, name)(x, 1), getattr(np, name)(values, 1))


def test_positions_and_counts_take_one_word(webgpu):
    x = gt.asarray(np.arange(6))
    assert {y.storage for y in (gt.argmax(x), gt.count_nonzero(x), gt.max(x), gt.sum(x > 2))} == {"uint32"}


@pytest.mark.parametrize("value", [2**32 - 1, -(2**15)])
def test_a_sum_widens_as_soon_as_one_word_could_overflow(value):
    values = np.full(2**16 + 1, value, np.int64 if value > 0 else np.int16)
    assert gt.sum(gt.asarray(values)).item() == value * values.size


def test_reducing_nothing_gives_the_identity_or_nan():
    x = gt.zeros((2, 0))
    assert [f(x, 1).tolist() for f in (gt.prod, gt.all, gt.any, gt.count_nonzero)] == [
        [1, 1], [True, True], [False, False], [0, 0],
    ]  # fmt: skip
    for function in (gt.mean, gt.var, gt.std):
        assert_equal(function(x, 1), np.float32([np.nan, np.nan]))
    assert gt.max(x, 0).shape == gt.argmin(x, 0).shape == gt.var(x, 0).shape == (0,)


def test_a_0d_array_reduces_to_itself():
    x = gt.asarray(2.5)
    assert [f(x).item() for f in (gt.max, gt.prod, gt.mean, gt.var, gt.argmax)] == [2.5, 2.5, 2.5, 0, 0]


@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin"])
def test_an_extreme_of_nothing_or_of_complex_numbers_raises(name):
    with pytest.raises(ValueError, match=f"^{name}: needs at least one element"):
        getattr(gt, name)(gt.zeros((2, 0)), 1)
    with pytest.raises(TypeError, match=f"^{name}: takes real arrays"):
        getattr(gt, name)(gt.zeros(2, "complex64"))


def test_a_variance_without_degrees_of_freedom_is_nan():
    assert np.isnan(gt.var(gt.asarray([1.0, 2.0]), correction=2).item())


def test_a_complex_mean_keeps_a_nan_to_its_own_part():
    got = gt.mean(gt.asarray(np.complex64([complex(np.nan, 1), 3j]))).item()
    assert np.isnan(got.real) and got.imag == 2


def test_float16_statistics_survive_intermediates_past_its_range():
    x = gt.asarray(np.tile(np.float16([500, 1500]), 300))
    assert_equal(gt.mean(x), np.float16(1000))
    assert_equal(gt.std(x), np.float16(500))


@pytest.mark.parametrize("shape", [(2_500_003,), (600_001, 4)], ids=str)
def test_the_sum_of_millions_of_equal_floats_does_not_drift(shape):
    values = np.full(shape, 0.3, np.float32)
    assert_close(gt.sum(gt.asarray(values), 0), values.sum(0, np.float64), np.float32, ulps=16)


@layouts
def test_every_layout_keeps_the_digits_of_a_variance_far_from_zero(rng, shape, axis):
    values = (1e4 + rng.normal(size=shape) + np.linspace(0, 3, shape[-1])).astype(np.float32)
    assert_close(gt.var(gt.asarray(values), axis), values.var(axis, np.float64), np.float32, ulps=8)


@pytest.mark.parametrize("dtype", device_dtypes("f")[1:])
def test_a_variance_is_accurate_after_an_outlying_first_element(rng, dtype):
    values = (1000 + rng.normal(size=300_007)).astype(dtype)
    values[0] = 0
    assert_close(gt.var(gt.asarray(values)), values.var(dtype=np.longdouble), dtype, ulps=32)


def test_a_variance_is_zero_for_equal_values_and_nan_beside_an_infinity():
    x = gt.asarray(np.float32([[0.1, 0.1, 0.1], [0, 1, np.inf], [np.inf, 0, 1], [1, np.nan, 1]]))
    assert_equal(gt.var(x, 1), np.float32([0, np.nan, np.nan, np.nan]))


def test_without_float64_a_mean_refuses_to_round_integers(device):
    mean = gt.mean(gt.asarray(np.int32([2**24 + 1, 2**24 + 3])))
    if device.has_float64:
        assert mean.item() == 2**24 + 2
    else:
        with pytest.raises(ValueError, match="astype"):
            mean.item()


def test_an_expression_fuses_into_the_search_for_its_least_element(webgpu, rng):
    a, b = whole_numbers(rng, (500, 1)), whole_numbers(rng, 40)
    x, y = gt.asarray(a), gt.asarray(b)
    with counting() as counts:
        assert_equal(gt.argmin(abs(x - y), 1), abs(a - b).argmin(1))
    assert (counts.dispatches, counts.readbacks) == (1, 1)


def test_a_broadcast_larger_than_any_buffer_can_be_reduced(webgpu, rng):
    a, b = whole_numbers(rng, (1000, 1)), whole_numbers(rng, 1200)
    x, y = gt.asarray(a), gt.asarray(b)
    with webgpu.overriding(binding_bytes=2**20):
        products = x * y
        assert_equal(gt.sum(products), (a * b).sum())
        assert_equal(gt.argmax(products, 0), (a * b).argmax(0))
        assert_close(gt.var(products), (a * b).var(dtype=np.float64), np.float32)


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("name", ["nanmax", "nanmin"])
@pytest.mark.parametrize("where", [True, [False, True]])
def test_an_initial_nan_is_passed_over_like_any_other(name, where):
    values = np.float32([[1, 2], [3, np.nan], [np.nan, np.nan]])
    for initial in (np.nan, gt.asarray(np.nan), gt.asarray(2.5)):
        want = getattr(np, name)(values, 1, initial=float(initial), where=where)
        assert_equal(getattr(gt, name)(values, 1, initial=initial, where=where), want)
