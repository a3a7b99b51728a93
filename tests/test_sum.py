"""`sum` over every set of axes, and past the loop trips of a thread and the workgroups of a grid's axis."""

import itertools

import numpy as np
import pytest
from helpers import assert_equal, device_dtypes, whole_numbers

import gputensor as gt

ALL_AXES = [axes for count in range(4) for axes in itertools.combinations(range(3), count)]


@pytest.mark.parametrize("axis", [*ALL_AXES, None, -1, (2, -3)], ids=str)
@pytest.mark.parametrize("shape", [(3, 5, 7), (37, 67, 131), (2, 0, 3)], ids=str)
def test_a_sum_over_any_axes_matches_numpy(rng, shape, axis):
    values = whole_numbers(rng, shape)
    x = gt.asarray(values)
    assert_equal(x.sum(axis), values.sum(axis))
    assert_equal(x.sum(axis, keepdims=True), values.sum(axis, keepdims=True))


@pytest.mark.parametrize("dtype", device_dtypes())
def test_a_sum_of_a_view_has_numpys_dtype_and_value(rng, dtype):
    values = whole_numbers(rng, (7, 301), dtype)
    assert_equal(gt.asarray(values).T[::-2].sum(0), values.T[::-2].sum(0))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((3_000_001,), 0), ((3, 70_001), 1), ((70_001, 3), 0), ((70_001, 9), 0), ((70_001, 9), 1)],
)
def test_a_sum_loses_no_term_of_a_long_axis(rng, shape, axis):
    values = rng.integers(2**30, 2**31, shape, np.int32)
    assert_equal(gt.asarray(values).sum(axis), values.sum(axis, np.int64))


def test_a_sum_may_need_more_workgroups_than_one_axis_of_the_grid_has():
    rows = 65535 * 256 + 77  # A thread each.
    x = gt.broadcast_to(gt.arange(rows, dtype="int32")[:, None], (rows, 2))
    assert np.array_equal(x.sum(1, dtype="int32"), np.arange(0, 2 * rows, 2, np.int32))


def test_float16_is_summed_in_float32():
    assert_equal(gt.asarray(np.ones((5000, 2), np.float16)).sum(0), np.float16([5000, 5000]))


@pytest.mark.parametrize("axis", [2, -3, (0, 0), (1, -1)], ids=str)
def test_a_bad_axis_raises_at_the_call(axis):
    with pytest.raises(ValueError, match="sum"):
        gt.zeros((2, 3)).sum(axis)
