"""`sort` and `argsort`."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, device_dtypes, forced, random_bits

import gputensor as gt


def with_ties(rng, shape, dtype):
    """Any bits, but many of them equal, and for floats both zeros, infinities and NaNs."""
    pool = random_bits(rng, max(8, shape[-1] // 3), dtype)
    if pool.dtype.kind == "f":
        pool[:6] = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan]
    return rng.choice(pool, shape)


def stable_order(values, axis=-1, descending=False):
    """By the rank of each value, so that it shares no trick with the kernels or the cpu device."""
    with np.errstate(invalid="ignore"):
        ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape)
        is_nan = values != values
    return np.lexsort((-ranks if descending else ranks, is_nan), axis)


def assert_sorted(values, axis=-1, descending=False):
    got = gt.sort(gt.asarray(values), axis, descending=descending)
    assert_same_bits(got, np.take_along_axis(values, stable_order(values, axis, descending), axis))


def assert_argsorted(values, axis=-1, descending=False):
    got = gt.argsort(gt.asarray(values), axis, descending=descending)
    assert_equal(got, stable_order(values, axis, descending))


@pytest.mark.parametrize("dtype", device_dtypes("biuf"))
def test_a_sort_is_stable_and_keeps_every_bit(rng, dtype):
    assert_sorted(with_ties(rng, (7, 100), dtype), descending=np.dtype(dtype).itemsize != 4)


@pytest.mark.parametrize("descending", [False, True])
def test_nan_is_last_and_ties_keep_their_order_in_either_direction(rng, descending):
    assert_argsorted(with_ties(rng, (7, 100), "float32"), descending=descending)


@pytest.mark.parametrize(
    "shape",
    [(1,), (900, 2), (300, 9), (5, 256), (3, 1025), (2048,), (2, 4096), (2, 4097), (200_001,)],
    ids=str,
)
def test_rows_of_any_length_sort(rng, shape):
    assert_argsorted(with_ties(rng, shape, "float32"))


def test_short_keys_sort_stably_in_the_longest_rows_that_a_workgroup_takes(rng):
    assert_argsorted(with_ties(rng, (3, 4090), "float16"))


@pytest.mark.parametrize("shape", [(3, 5), (2, 3840), (3841,)], ids=str)
def test_the_radix_sort_takes_short_rows_and_whole_tiles(rng, shape):
    with forced("radix"):
        assert_argsorted(with_ties(rng, shape, "float32"))


@pytest.mark.parametrize(("dtype", "descending"), [("int8", False), ("float16", True), ("int64", True)])
def test_the_radix_sort_moves_packed_and_wide_elements(rng, dtype, descending):
    assert_sorted(with_ties(rng, (2, 9001), dtype), descending=descending)


@pytest.mark.parametrize(("dtype", "descending"), [("int64", False), ("int32", True)])
def test_the_radix_sort_takes_as_many_passes_as_the_range_of_integers_needs(
    webgpu, rng, monkeypatch, dtype, descending
):
    monkeypatch.setattr("gputensor._kernels.ordering.sort._FEWEST_FOR_RANGE", 0)
    limits = np.iinfo(dtype)
    with forced("radix"):
        for bits in range(16, limits.bits + 1, 16):
            for span in (2**bits - 1, 2 ** (bits - 16)):
                low = max(limits.min, -span // 2 - 5)
                values = rng.integers(low, low + span, 500, dtype, endpoint=True)
                values[7], values[9] = low + span, low
                (assert_argsorted if descending else assert_sorted)(values, descending=descending)


def test_a_long_run_of_one_value_stays_in_order():
    assert_equal(gt.argsort(gt.ones(20_000)), np.arange(20_000))


@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_a_strided_view_sorts_along_any_axis(rng, axis):
    values = with_ties(rng, (4, 9, 60), "float32")
    x, view = (array.transpose(2, 0, 1)[::-1, :, 1::2] for array in (gt.asarray(values), values))
    assert_equal(gt.argsort(x, axis), np.argsort(view, axis, kind="stable"))
    assert_equal(gt.reshape(gt.sort(x, axis), -1, copy=False), np.sort(view, axis).ravel())


def test_one_word_integers_stay_so_and_nothing_is_read_back(webgpu, rng):
    values = rng.integers(0, 2**32, 100)
    x = gt.asarray(values)
    with counting() as counts:
        result, order = gt.sort(x), gt.argsort(x)
        gt.evaluate(result, order)
    assert (result.storage, order.storage, counts.readbacks) == ("uint32", "uint32", 0)
    assert_equal(result, np.sort(values))


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3)], ids=str)
def test_an_empty_array_sorts(shape):
    assert_equal(gt.sort(gt.zeros(shape)), np.zeros(shape, np.float32))
    assert_equal(gt.argsort(gt.zeros(shape)), np.zeros(shape, np.int64))


def test_sorting_needs_an_axis_and_real_numbers():
    with pytest.raises(ValueError, match="sort"):
        gt.sort(gt.asarray(1.0))
    with pytest.raises(TypeError, match="argsort: takes real arrays"):
        gt.argsort(gt.zeros(2, "complex64"))


def test_float16_with_many_repeats_is_sorted():
    """NumPy's quickest sort misorders some of these rows on a CPU with AVX-512."""
    x = (np.random.default_rng(0).integers(-8, 9, (30, 7800)) / 2 + 0.25).astype("float16")
    assert_equal(gt.sort(gt.asarray(x)), np.sort(x, stable=True))
