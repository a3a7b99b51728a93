"""`bincount` and the histograms, without weights, and the distinct values of bytes."""

import numpy as np
import pytest
from helpers import assert_equal, counting, forced

import gputensor as gt
from gputensor._kernels.ordering import count_keys

VARIANTS = [variant.name for variant in count_keys.COUNT_KEYS_VARIANTS]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    ("dtype", "length"), [("bool", 2), ("int8", 1), ("uint8", 256), ("int16", 129), ("int64", 4096)]
)
def test_each_key_is_counted_once(rng, variant, dtype, length):
    keys = rng.integers(0, length, 20_011).astype(dtype)
    with forced(variant):
        assert_equal(gt.bincount(gt.asarray(keys)), np.bincount(keys))
        assert_equal(gt.bincount(gt.asarray(keys)[:3]), np.bincount(keys[:3]))


@pytest.mark.parametrize("length", [4097, 100_003])
def test_more_bins_than_a_workgroup_holds_count_frequent_and_rare_keys(rng, monkeypatch, length):
    monkeypatch.setattr(count_keys, "_GROUPS", 2)
    keys = rng.choice([0, length - 1, -1], 70_001)
    keys = np.where(keys < 0, rng.integers(0, length, keys.size), keys)
    with forced():
        # Arithmetic leaves the keys in two words each.
        assert_equal(gt.bincount(gt.asarray(keys - 5) + 5), np.bincount(keys))
        assert_equal(gt.bincount(gt.asarray(keys)[:1:-3]), np.bincount(keys[:1:-3]))


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("bins", [1, 255, 256, 65_536])
def test_a_histogram_leaves_out_what_is_in_no_bin(rng, variant, bins):
    values = rng.normal(0, 2, (101, 53)).astype("float32")
    values[0, :5] = np.nan, np.inf, -np.inf, -2, 2
    with forced(variant):
        assert_equal(
            gt.histogram(gt.asarray(values), bins, (-2, 2))[0], np.histogram(values, bins, (-2, 2))[0]
        )


def test_counting_nothing_gives_zeros():
    assert_equal(gt.bincount(gt.zeros(0, "int32"), minlength=3), np.zeros(3, "int64"))


def test_a_histogram_finds_the_bins_of_any_layout_and_counts_them_in_three_dispatches(webgpu, rng):
    values = rng.normal(size=(150, 201)).astype("float32")
    x = gt.asarray(values)
    with counting() as used:
        assert_equal(gt.histogram(x.T, 64, (-2, 2))[0], np.histogram(values, 64, (-2, 2))[0])
    assert used.dispatches == 3


def test_a_transposed_array_keeps_its_weights_and_its_partner(rng):
    values, others = rng.integers(0, 4, (5, 7)), rng.integers(0, 4, (7, 5))
    x, y, edges = gt.asarray(values).T, gt.asarray(others), range(5)
    assert_equal(gt.histogram(x, edges, weights=y)[0], np.histogram(values.T, edges, weights=others)[0])
    want = np.histogram2d(values.T.ravel(), others.ravel(), edges)[0]
    assert gt.histogram2d(x, y, edges)[0].tolist() == want.tolist()


@pytest.mark.parametrize(
    ("dtype", "edges"),
    [
        ("float32", [-np.inf, 0, np.inf]),
        ("float32", [-1.0, 0.0]),
        ("float16", [-1e9, 1, 1, 1e9]),
        ("uint8", [-9, -1]),
        ("uint8", [-np.inf, 0.5, 255]),
        ("uint8", [0, 254.5, 300, np.inf]),
    ],
    ids=str,
)
def test_the_last_bin_includes_its_end_at_the_limits_of_the_dtype(dtype, edges):
    extremes = [np.nan, np.inf, -np.inf, -0.0, -1] if "float" in dtype else []
    values = np.array([0, 1, 254, 255, *extremes], dtype)
    assert_equal(gt.histogram(gt.asarray(values), edges)[0], np.histogram(values.astype(float), edges)[0])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_the_distinct_values_among_many_bytes_are_counted(rng, dtype):
    values = rng.choice([0, 1, 127, 128, 200, 255], (71, 73)).astype(dtype)
    x, want = gt.asarray(values).T, np.unique(values, return_counts=True)
    for got, expected in zip((gt.unique(x), *gt.unique_counts(x)), (want[0], *want)):
        assert_equal(got, expected)


@pytest.mark.parametrize("bins", [[], [0, np.nan]])
def test_a_histogram_refuses_edges_that_bound_nothing(bins):
    with pytest.raises(ValueError, match="at least one edge"):
        gt.histogram(gt.asarray(np.uint8([1, 2])), bins)
