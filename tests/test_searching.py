"""`nonzero`, `searchsorted`, `isin` and the `unique_*` family."""

import numpy as np
import pytest
from helpers import assert_equal, counting, device_dtypes, forced, random_bits, whole_numbers

import gputensor as gt
from gputensor._kernels import kernel
from gputensor._kernels.ordering import search, tally


def assert_all_equal(got, want):
    for one, other in zip(got, want, strict=True):
        assert_equal(one, other)


@pytest.mark.parametrize("shape", [(1,), (2048,), (2049,), (300_007,), (5, 6, 7), (0,), (3, 0, 2)], ids=str)
@pytest.mark.parametrize("density", [0, 0.3, 1])
def test_nonzero_lists_coordinates_in_row_major_order(rng, shape, density):
    mask = rng.random(shape) < density
    assert_all_equal(gt.nonzero(gt.asarray(mask)), mask.nonzero())


@pytest.mark.parametrize(
    "values",
    [
        np.float32([0, -0.0, np.nan, 1]),
        np.complex64([0, 1j, 1]),
        np.int64([0, 2**32, -1]),
        np.int8([0, -128]),
    ],
    ids=lambda values: values.dtype.name,
)
def test_nonzero_looks_at_the_whole_value(values):
    assert_all_equal(gt.nonzero(gt.asarray(values)), values.nonzero())


def test_nonzero_takes_more_axes_than_a_kernel_has_bindings_and_skips_unused_ones(webgpu, rng):
    mask = rng.random((2, 3, 1, 2, 5, 2, 3, 7)) < 0.3
    with webgpu.overriding(storage_bindings=8):
        assert_all_equal(gt.nonzero(gt.asarray(mask)), mask.nonzero())
    assert_equal(gt.nonzero(gt.asarray(mask[0, 0, 0, 0, 0]))[1] + 0, mask[0, 0, 0, 0, 0].nonzero()[1])


def test_nonzero_follows_a_view(rng):
    mask = rng.random((150, 301)) < 0.5
    assert_all_equal(gt.nonzero(gt.asarray(mask).T[::-2]), mask.T[::-2].nonzero())


def test_nonzero_refuses_a_0d_array():
    with pytest.raises(ValueError, match="nonzero"):
        gt.nonzero(gt.asarray(1))


@pytest.mark.parametrize("dtype", device_dtypes("biuf"))
def test_searchsorted_agrees_with_numpy_on_any_bits(rng, dtype):
    pool = random_bits(rng, 60, dtype)
    if pool.dtype.kind == "f":
        pool[:4] = [0.0, -0.0, np.nan, -np.inf]
    table = np.sort(rng.choice(pool, 100))
    for side in ("left", "right"):
        assert_equal(
            gt.searchsorted(gt.asarray(table), gt.asarray(pool), side), table.searchsorted(pool, side)
        )


@pytest.mark.parametrize("length", [0, 1, 2, 7, 8, 255, 256, 100_001])
@pytest.mark.parametrize("variant", ["binary", "tree"])
def test_searchsorted_takes_tables_of_any_length(rng, length, variant):
    table, values = np.sort(rng.normal(size=length).astype("f4")), rng.normal(size=(151, 133)).astype("f4")
    with forced(variant):
        assert_equal(gt.searchsorted(gt.asarray(table), gt.asarray(values).T), table.searchsorted(values.T))


def test_a_workgroup_searches_its_whole_tree_in_several_rounds(webgpu, rng, monkeypatch):
    monkeypatch.setattr(search, "_GROUPS", 2)
    table, values = np.sort(rng.integers(-5000, 5000, 9001)), rng.integers(-6000, 6000, 40_001)
    with webgpu.overriding():
        assert_equal(gt.searchsorted(gt.asarray(table), values, "right"), table.searchsorted(values, "right"))


def test_searchsorted_follows_a_sorter_and_checks_it(rng):
    table, values = whole_numbers(rng, 50), whole_numbers(rng, 9)
    x, order = gt.asarray(table), table.argsort()
    assert_equal(
        gt.searchsorted(x, values, sorter=gt.asarray(order)), table.searchsorted(values, sorter=order)
    )
    with pytest.raises(IndexError):
        gt.searchsorted(x, values, sorter=gt.asarray(order + 1)).numpy()


@pytest.mark.parametrize("value", [3, 2.5, -1, 300, [-1, 300], True, np.int16(256)], ids=repr)
def test_python_numbers_are_sought_by_their_value(value):
    table = np.uint8([0, 1, 3, 44, 255])
    assert_equal(gt.searchsorted(gt.asarray(table), value), np.asarray(table.searchsorted(value)))
    assert_equal(gt.isin(value, gt.asarray(table)), np.isin(value, table))


@pytest.mark.parametrize("dtype", device_dtypes("f"))
def test_python_floats_take_the_precision_of_the_array(dtype):
    x = gt.asarray(np.array([0.1, 0.2, 0.3], dtype))
    assert gt.isin(x, [0.3, 0.1]).tolist() == [True, False, True]
    assert [gt.searchsorted(x, 0.2, side).item() for side in ("left", "right")] == [1, 2]


@pytest.mark.parametrize(
    "arguments", [([[1]], 1), ([1], 1, "middle"), ([1], 1, "left", [0, 0]), ([1], 1, "left", [0.0])], ids=str
)
def test_bad_arguments_of_searchsorted_raise_at_the_call(arguments):
    with pytest.raises(ValueError, match="searchsorted"):
        gt.searchsorted(gt.asarray(arguments[0]), *arguments[1:])


def with_repeats(rng, shape, dtype):
    values = whole_numbers(rng, shape, dtype)
    if values.dtype.kind == "c":
        values.imag = rng.integers(0, 3, shape)
    if values.dtype.kind in "fc":
        values.flat[:4] = [np.nan, 0.0, -0.0, np.nan]
    return values


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "complex64"])
def test_isin_uses_equality_so_nan_is_in_nothing(rng, dtype):
    values, members = with_repeats(rng, (9, 11), dtype), with_repeats(rng, (2, 4), dtype)
    want = (values[..., None] == members.ravel()).any(-1)
    assert_equal(gt.isin(gt.asarray(values), gt.asarray(members)), want)
    assert_equal(gt.isin(gt.asarray(values), gt.asarray(members), invert=True), ~want)


def test_isin_compares_signed_with_unsigned_exactly():
    signed, unsigned = gt.asarray(np.int64([-1, 2**62, 5])), gt.asarray(np.uint64([2**64 - 1, 2**62 + 1, 5]))
    assert gt.isin(signed, unsigned).tolist() == gt.isin(unsigned, signed).tolist() == [False, False, True]


def test_isin_takes_large_and_empty_sets_and_never_waits(rng):
    values, members = rng.integers(0, 10**6, (2, 200_000))
    x, y = gt.asarray(values), gt.asarray(members)
    with counting() as counts:
        found = gt.isin(x, y)
    assert counts.readbacks == 0
    assert_equal(found, np.isin(values, members))
    assert_equal(gt.isin(x[:3], y[:0]), np.zeros(3, bool))


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "complex64"])
def test_unique_all_is_sorted_with_every_nan_distinct(rng, dtype):
    values = with_repeats(rng, (9, 11), dtype)
    want = np.unique(values.T, return_index=True, return_inverse=True, return_counts=True, equal_nan=False)
    assert_all_equal(gt.unique_all(gt.asarray(values).T), want)


@pytest.mark.parametrize("shape", [(), (0, 2), (50,), (70_001,)], ids=str)
def test_each_unique_function_gives_its_fields_after_one_readback(rng, shape):
    values = np.asarray(rng.integers(0, 5000, shape))
    x = gt.asarray(values)
    want = np.unique_all(values)
    for function in (gt.unique_all, gt.unique_counts, gt.unique_inverse):
        with counting() as counts:
            got = function(x)
        assert counts.readbacks == (1 if values.size > 1 else 0)
        assert_all_equal(got, [np.asarray(getattr(want, field)) for field in got._fields])
    assert_equal(gt.unique_values(x), want.values)


@pytest.mark.parametrize(
    ("dtype", "distinct"), [("uint8", 3), ("int64", 2**14), ("int64", 2**14 + 1), ("float32", 9000)]
)
def test_unique_all_counts_few_values_and_sorts_many(rng, dtype, distinct):
    pool = (rng.permutation(distinct) << (30 if dtype == "int64" else 0)).astype(dtype)
    values = rng.permutation(np.concatenate([pool, rng.choice(pool, 50_001), -pool[pool == 0]]))
    assert_all_equal(gt.unique_all(gt.asarray(values)), np.unique_all(values))


def test_a_workgroup_counts_more_values_than_it_has_seats(webgpu, rng, monkeypatch):
    monkeypatch.setattr(tally, "_GROUPS", 1)
    values = np.concatenate([np.full(2**15, 7), rng.integers(0, 9000, 40_000)]).astype("float32")
    with webgpu.overriding():
        assert_all_equal(gt.unique_counts(gt.asarray(values)), np.unique_counts(values))


def test_every_nan_of_a_large_array_is_distinct(rng):
    values = with_repeats(rng, 3000, "float32")
    assert_equal(gt.unique_values(gt.asarray(values)), np.unique(values, equal_nan=False))


def test_nonzero_reads_back_only_once(rng):
    x = gt.asarray(whole_numbers(rng, (5, 6, 7)))
    with counting() as counts:
        gt.evaluate(*gt.nonzero(x))
    assert counts.readbacks == 1


def test_the_spare_workgroups_of_a_folded_grid_do_nothing(webgpu, rng, monkeypatch):
    """Past 65535 workgroups a grid takes a second axis. A low limit gets there with small arrays."""
    monkeypatch.setattr(kernel, "MAX_GROUPS_PER_AXIS", 3)
    values = whole_numbers(rng, (70, 380))
    x, flat = gt.asarray(values), values.ravel()
    with webgpu.overriding():
        for axis in (0, 1, None):
            assert_equal(gt.argmax(x, axis), np.asarray(values.argmax(axis)))
            assert_equal(gt.argsort(x, axis), values.argsort(axis, kind="stable"))
            assert_equal(x.cumsum(axis), values.cumsum(axis))
        assert_all_equal(gt.nonzero(x), values.nonzero())
        assert_equal(gt.searchsorted(np.sort(flat), x), np.sort(flat).searchsorted(values))
