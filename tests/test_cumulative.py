"""Cumulative sums and products, and differences."""

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, random_bits, whole_numbers

import gputensor as gt

#: For each way to lay threads out, a shape and an axis that lead to it.
LAYOUTS = {
    "one row, a workgroup": ((5001,), 0),
    "one row in parts": ((300_007,), 0),
    "aligned rows": ((70, 500), 1),
    "odd rows in parts": ((3, 20_001), 1),
    "many short rows": ((9001, 3), 1),
    "three long columns": ((70_001, 3), 0),
    "columns in parts of parts": ((9000, 8), 0),
    "odd columns of a batch": ((6, 300, 13), 1),
    "many short columns": ((3, 20_000), 0),
}


@pytest.mark.parametrize("dtype", device_dtypes())
@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
def test_a_scan_has_numpys_dtype_and_values(rng, name, dtype):
    values = whole_numbers(rng, (30, 5), dtype)
    assert_equal(getattr(gt, name)(gt.asarray(values), axis=1), getattr(np, name)(values, axis=1))


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_every_prefix(rng, shape, axis):
    values = random_bits(rng, shape, "int32")
    assert_equal(gt.cumulative_sum(gt.asarray(values), axis, "int32"), values.cumsum(axis, np.int32))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(("dtype", "result"), [("bool", None), ("int8", "int8"), ("int64", None)])
def test_packed_and_wide_dtypes_scan_in_vectors(rng, dtype, result, axis):
    values = random_bits(rng, (100, 208), dtype)
    assert_equal(gt.cumulative_sum(gt.asarray(values), axis, result), values.cumsum(axis, result))


def test_a_long_product_wraps_as_numpys_does(rng):
    values = random_bits(rng, 40_000, "int64") | 1
    assert_equal(gt.cumulative_prod(gt.asarray(values)), values.cumprod())


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("include_initial", [False, True])
def test_a_strided_view_scans_along_any_axis(rng, axis, include_initial):
    values = whole_numbers(rng, (4, 9, 6))
    x, view = (array.transpose(2, 0, 1)[::-1, :, 1::2] for array in (gt.asarray(values), values))
    options = {"axis": axis, "include_initial": include_initial}
    assert_equal(gt.cumulative_sum(x, **options), np.cumulative_sum(view, **options))


def test_empty_and_0d_arrays_scan():
    assert gt.cumulative_sum(gt.zeros((0, 3)), 1).shape == (0, 3)
    assert gt.cumulative_prod(gt.zeros((2, 0)), 1, include_initial=True).tolist() == [[1], [1]]
    assert gt.cumulative_sum(gt.asarray(4)).tolist() == [4]


def test_a_sum_starts_with_the_sign_of_its_first_zero():
    assert np.signbit(gt.cumulative_sum(gt.asarray([-0.0, -0.0, 0.0])).numpy()).tolist() == [
        True,
        True,
        False,
    ]


def test_only_a_1d_array_may_omit_the_axis():
    with pytest.raises(ValueError, match=r"cumulative_sum.*needs an axis"):
        gt.cumulative_sum(gt.zeros((2, 2)))


@pytest.mark.parametrize("shape", [(2_500_003,), (200_000, 8)], ids=str)
def test_a_long_float_scan_does_not_drift(shape):
    values = np.full(shape, 0.3, np.float32)
    np.testing.assert_allclose(gt.cumulative_sum(gt.asarray(values), 0), values.cumsum(0, np.float64), 2e-6)


def test_float16_is_scanned_in_float32():
    assert_equal(gt.cumulative_sum(gt.ones(5000, "float16")), np.arange(1, 5001).astype(np.float16))


def test_ops_before_and_after_a_scan_fuse_into_it(webgpu, rng):
    values = whole_numbers(rng, 1000)
    x = gt.asarray(values)
    with counting() as counts:
        assert_equal(gt.cumulative_sum(x * x) - x, (values * values).cumsum() - values)
    assert (counts.dispatches, counts.readbacks) == (1, 1)


@pytest.mark.parametrize("before", [1, 7])
def test_a_scan_in_parts_works_when_fusion_takes_every_binding(webgpu, rng, before):
    def program(xp, arrays):
        return sum(arrays[before:], xp.cumulative_sum(sum(arrays[:before])))

    values = [whole_numbers(rng, 40_000) for _ in range(7)]
    with webgpu.overriding(storage_bindings=8):
        assert_equal(program(gt, [gt.asarray(one) for one in values]), program(np, values))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "complex64"])
def test_differences_match_numpy(rng, dtype):
    values = whole_numbers(rng, (5, 7), dtype)
    assert_equal(gt.diff(gt.asarray(values)), np.diff(values))


@pytest.mark.parametrize("n", [0, 1, 3, 5, 9])
def test_differences_repeat_until_nothing_is_left(rng, n):
    values = whole_numbers(rng, (5, 7))
    assert_equal(gt.diff(gt.asarray(values), n, 0), np.diff(values, n, 0))


def test_differences_take_arrays_and_scalars_at_their_ends(rng):
    values, end = whole_numbers(rng, (5, 7)), whole_numbers(rng, (5, 2))
    got = gt.diff(gt.asarray(values), n=2, prepend=0.5, append=gt.asarray(end))
    assert_equal(got, np.diff(values, 2, prepend=np.float32(0.5), append=end))


@pytest.mark.parametrize("options", [{"n": -1}, {"axis": 2}, {"prepend": np.zeros((3, 1), "f4")}], ids=str)
def test_bad_arguments_of_diff_raise_at_the_call(options):
    with pytest.raises(ValueError, match="diff"):
        gt.diff(gt.zeros((2, 3)), **options)
