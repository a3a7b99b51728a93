"""NumPy's indexing for reading and writing, and `take` and its kin."""

import numpy as np
import pytest
from helpers import (
    assert_equal,
    assert_same_as_numpy,
    assert_same_bits,
    counting,
    device_dtypes,
    forced,
    random_bits,
)

import gputensor as gt

#: One dtype for each size of element.
WIDTHS = [
    dtype for dtype in ("uint8", "float16", "float32", "int64", "complex128") if dtype in device_dtypes()
]


def on_device(key):
    key = key if isinstance(key, tuple) else (key,)
    return tuple(gt.asarray(item) if isinstance(item, np.ndarray) else item for item in key)


def write_in_order(x, key, value):
    """`x[key] = value` one element at a time, because NumPy does not promise which duplicate wins."""
    places = np.arange(x.size).reshape(x.shape)[key]
    for place, element in zip(np.ravel(places), np.broadcast_to(value, np.shape(places)).ravel()):
        x.flat[place] = element


def random_key(rng, shape):
    """A valid key. Its arrays broadcast, since any mask has as many true elements as they have columns."""
    key, axis, columns = [], 0, int(rng.integers(1, 4))
    while axis < len(shape) and rng.random() < 0.9:
        n, kind = (
            shape[axis],
            rng.choice(["int", "slice", "new", "array", "array", "mask", "true", "ellipsis"]),
        )
        if kind == "int":
            key.append(int(rng.integers(-n, n)))
        elif kind == "slice":
            start, stop = (None if rng.random() < 0.7 else int(rng.integers(-n - 1, n + 2)) for _ in "ab")
            key.append(slice(start, stop, int(rng.choice([1, 1, 2, -1, -3]))))
        elif kind == "array":
            key.append(rng.integers(-n, n, [(), (columns,), (2, 1), (2, columns)][rng.integers(4)]))
        elif kind == "mask":
            sizes = shape[axis : axis + int(rng.integers(1, 3))]
            key.append(rng.permutation(np.prod(sizes)).reshape(sizes) < columns)
            axis += len(sizes) - 1
        elif kind == "ellipsis" and not any(item is ... for item in key):
            rest = [
                int(rng.integers(n)) if rng.random() < 0.5 else rng.integers(n, size=columns) for n in shape
            ]
            return (*key, ..., *rest[rng.integers(axis, len(shape) + 1) :])
        else:
            key.append(True if kind == "true" else None)
            continue
        axis += 1
    return tuple(key)


def check_random_keys(seed, count, device):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        base = rng.integers(1000, size=rng.integers(3, 6, rng.integers(1, 6)), dtype="int32")
        x = whole = gt.asarray(base, device=device)
        want = base
        if rng.random() < 0.5:
            x, want = x[::-1].T, want[::-1].T
        key = random_key(rng, want.shape)
        given = tuple(
            [item, item.tolist(), gt.asarray(item, device=device)][rng.integers(3)]
            if isinstance(item, np.ndarray)
            else item
            for item in key
        )
        selected = np.asarray(want[key])
        np.testing.assert_array_equal(x[given].numpy(), selected, strict=True, err_msg=f"{want.shape} {key}")
        shape = [n if rng.random() < 0.7 else 1 for n in selected.shape][rng.integers(2) :]
        value = -rng.integers(1000, size=shape, dtype="int32")
        x[given] = value
        write_in_order(want, key, value)
        np.testing.assert_array_equal(whole.numpy(), base, err_msg=f"{want.shape} {key} {shape}")


def test_random_keys_read_and_write_as_in_numpy(device):
    check_random_keys(1, 50, device)


def test_many_more_random_keys_follow_numpy_where_nothing_compiles():
    check_random_keys(2, 1000, "cpu")


ROWS = np.array([2, 0, 2])
MASK = np.array([[True, False, True, False], [False] * 4, [True] * 4])


@pytest.mark.parametrize(
    "key",
    [
        True, False, (0, np.True_), (..., False), [], (slice(None), []), np.zeros((2, 0), int),
        (ROWS, slice(0)), np.array(True), np.array(False), np.array(1), (0, slice(None), ROWS), MASK,
        (slice(None), ROWS, ..., ROWS), np.zeros((3, 4), bool), (slice(None), MASK[0], 1), range(2),
        ((0, 1), (1, 2)), np.int8(-1),
    ],
    ids=lambda key: " ".join(repr(key).split()),
)  # fmt: skip
def test_corner_cases_of_keys(key):
    for given in (key, on_device(key)):
        want = np.arange(60, dtype="int32").reshape(3, 4, 5)
        x = gt.asarray(want)
        assert_equal(x[given], want[key])
        x[given], want[key] = -1, -1
        assert_equal(x, want)


@pytest.mark.parametrize("flag", [True, False])
def test_a_0d_array_takes_a_0d_mask(flag):
    def program(xp):
        x, mask = xp.asarray(np.int32(5)), xp.asarray(flag)
        before = x[mask]
        x[mask] = 7
        return before, x

    assert_same_as_numpy(program)


def test_there_may_be_more_index_arrays_than_a_kernel_has_bindings(rng):
    want = rng.integers(1000, size=(2,) * 9, dtype="int32")
    x, key = gt.asarray(want), tuple(rng.integers(-2, 2, (9, 300)))
    assert_equal(x[:, ::-1][on_device(key)], want[:, ::-1][key])
    x[:, ::-1][on_device(key)] = gt.arange(300, dtype="int32")
    write_in_order(want[:, ::-1], key, np.arange(300))
    assert_equal(x, want)
    with pytest.raises(IndexError, match="index 2 is out of bounds for axis 8"):
        x[on_device((*key[:-1], key[-1] + 1))] = 0
        x.numpy()
    assert_equal(x, want)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("variant", ["wide", "narrow"])
def test_any_bits_survive_gathers_and_scatters(rng, dtype, variant):
    with forced(variant):
        for columns in (slice(None), slice(1, 8)):  # Whole vectors, and rows that start in mid-word.
            want, rows = random_bits(rng, (41, 32), dtype), rng.integers(-41, 41, 301)
            x, value = gt.asarray(want), random_bits(rng, want[rows, columns].shape, dtype)
            assert_same_bits(x[gt.asarray(rows), columns], want[rows, columns])
            x[gt.asarray(rows), columns] = value
            for row, elements in zip(rows, value):
                want[row, columns] = elements
            assert_same_bits(x, want)


@pytest.mark.parametrize("dtype", ["uint8", "int32"])
def test_ops_of_another_width_run_inside_a_wide_gather(rng, dtype):
    values, rows = rng.integers(200, size=(9, 48), dtype=dtype), rng.integers(9, size=401)
    x = gt.asarray(values)
    assert_equal(x[rows] > 99, values[rows] > 99)
    assert_equal(x[rows].astype("int64") - rows[:, None], values[rows] - rows[:, None])


def test_a_gather_sees_neither_later_writes_nor_later_indices():
    def program(xp):
        host = np.float32([4, 5, 6, 7])
        x, indices = xp.asarray(host, copy=True), xp.asarray([3, 0])
        checked, trusted = x[indices] + 0.5, x[[3, 0]] + 0.5
        host[0] = 99
        x[indices] = -1
        indices[0] = 1
        x[indices] *= 2
        return checked * 2, trusted * 2, x

    assert_same_as_numpy(program)


def test_a_loop_of_scatters_and_reads_keeps_memory_flat():
    x, indices, held = gt.zeros(2**16), gt.asarray([0, 2**16 - 1]), []
    for step in range(1, 61):
        x = x + 1
        x[indices] = x[indices] + 1
        assert float(x[-1]) == 2 * step
        stats = gt.stats()
        held.append(stats.live_bytes + stats.pooled_bytes)
    assert held[-1] <= held[9]


def test_whole_rows_take_a_scalar_a_column_or_a_strided_value(rng):
    want = np.zeros((9, 8), "float32")
    x, rows, values = gt.asarray(want), np.array([7, 2, 4]), rng.random((8, 3), "float32")
    with forced("wide"):
        for pick in (lambda v: v[0, 0], lambda v: v[0][:, None], lambda v: v.T):
            x[rows], want[rows] = pick(gt.asarray(values)), pick(values)
            assert_equal(x, want)


@pytest.mark.parametrize("dtype", device_dtypes("iu"))
def test_indices_may_have_any_integer_dtype(dtype):
    indices = np.array([3, 0, 100] if dtype.startswith("u") else [-1, 0, -128], dtype)
    assert_equal(gt.asarray(np.arange(300))[gt.asarray(indices)], np.arange(300)[indices])


@pytest.mark.parametrize("size", [7, 2**20], ids=["few places", "many places"])
def test_the_last_of_duplicate_writes_wins(rng, size):
    places = rng.choice(rng.integers(size, size=2000) // 3 * 3, 70_000)
    x, want = gt.zeros(size, "int32"), np.zeros(size, "int32")
    x[gt.asarray(places)] = gt.arange(len(places), dtype="int32")
    np.maximum.at(want, places, np.arange(len(places), dtype="int32"))
    assert_equal(x, want)


def test_the_last_write_wins_when_the_election_takes_several_rounds(webgpu, rng):
    places, want = rng.integers(0, 40, 1000) * 100, np.zeros(4000, "uint8")
    values = rng.integers(256, size=1000, dtype="uint8")
    with webgpu.overriding(binding_bytes=4096):
        x = gt.asarray(want)
        x[gt.asarray(places)] = values
        write_in_order(want, places, values)
        assert_equal(x, want)


def test_a_large_scatter_holds_an_election_only_if_it_has_rivals(webgpu, rng, monkeypatch):
    monkeypatch.setattr("gputensor._kernels.indexed.scatter._CACHED_WORDS", 0)
    distinct, values = rng.permutation(3001)[:2000], np.arange(2000, dtype="float32")
    with webgpu.overriding():
        for places in (distinct, np.append(distinct[:-1], distinct[0]), distinct % 7):
            x, want = gt.zeros(3001), np.zeros(3001, "float32")
            x[gt.asarray(places)] = values
            want[places] = values
            assert_equal(x, want)
        x[gt.asarray(np.append(distinct[:-1] % 7, 3001))] = -values
        with pytest.raises(IndexError, match="3001"):
            x.numpy()
        assert_equal(x, want)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_many_scattered_bytes_are_merged_in_one_pass_unless_they_have_rivals(webgpu, rng, monkeypatch, dtype):
    monkeypatch.setattr("gputensor._kernels.indexed.scatter._CACHED_WORDS", 0)
    want, distinct = random_bits(rng, 10007, dtype), rng.permutation(5003)[:5000]
    x = gt.asarray(want)
    with webgpu.overriding():
        for places in (distinct, np.append(distinct[:-1], distinct[0]), distinct % 7):
            values = random_bits(rng, 5000, dtype)
            with counting() as counts:
                x[-2::-2][gt.asarray(places)] = values
                gt.evaluate(x)
            write_in_order(want[-2::-2], places, values)
            assert_equal(x, want)
            assert counts.dispatches == 6
        bad, other = gt.asarray(np.append(distinct[:-1], 10007)), gt.asarray(~want)
        for key, source in ((bad, other[:5000]), (gt.asarray(distinct), other[bad])):
            x[key] = source
            with pytest.raises(IndexError, match="10007"):
                x.numpy()
            assert_equal(x, want)


def test_the_last_write_wins_whatever_the_strides_of_the_indices():
    x, values = gt.zeros(4, "int32"), gt.asarray(np.int32([[1, 2], [3, 4]]))
    x[gt.asarray([[0, 1], [1, 2]]).T] = values.T
    x[gt.broadcast_to(gt.asarray(3), (2, 2))] = values[::-1]
    assert x.tolist() == [1, 2, 4, 2]


def test_gather_and_scatter_reach_past_65535_workgroups(webgpu):
    size = 65535 * 256 + 777
    values = np.resize(np.arange(251, dtype="int32"), size)
    x, backwards = gt.asarray(values), gt.arange(size - 1, -1, -1, dtype="int32")
    with forced("narrow"):
        assert np.array_equal((x[backwards] + 5).numpy(), values[::-1] + 5)
        x[backwards[:-1]] = -1
        assert x[:2].tolist() == [0, -1]
        assert x.sum().item() == 1 - size


def test_a_write_may_need_more_workgroups_than_one_axis_of_the_grid_has():
    want = np.zeros(2 * (65535 * 256 + 77), np.uint8)
    x = gt.asarray(want)
    x[::2] += 1
    want[::2] += 1
    assert np.array_equal(x, want)


def test_a_value_or_an_index_may_be_the_target_itself():
    def program(xp):
        x, y = xp.asarray(np.int32([2, 0, 3, 1])), xp.asarray(np.int32([5, 6, 7, 8]))
        earlier = y + 1
        y[x] = y[::-1].copy() if xp is np else y[::-1]
        x[x.copy() if xp is np else x] = y
        x[[0, 0, 1]] += 1
        return x, y, earlier

    assert_same_as_numpy(program)


def test_what_index_arrays_select_is_a_copy():
    x = gt.asarray([[1, 2], [3, 4]])
    parts = x[[0]], x[gt.asarray(0)], x.T[gt.asarray(0)], x[True], x[x > 0]
    for part in parts:
        part[...] = 0
    assert x.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_take_and_take_along_axis_match_numpy(rng, axis):
    values, indices = rng.random((4, 5, 6), "float32").T, rng.integers(-4, 4, (2, 3))
    x = gt.asarray(values.T).T
    for given in (indices, indices[0, 0], indices[:0]):
        assert_equal(gt.take(x, gt.asarray(given), axis), np.take(values, given, axis))
    lines = rng.integers(-4, 4, {None: (9,), 0: (9, 1, 4), -1: (6, 5, 2)}[axis])
    assert_equal(gt.take_along_axis(x, gt.asarray(lines), axis), np.take_along_axis(values, lines, axis))


@pytest.mark.parametrize("axis", [0, 2])
def test_a_large_gather_from_a_transposed_array_is_row_major(rng, axis):
    values = random_bits(rng, (300, 3, 301), "int32")
    indices = rng.integers(-300, 300, 310)
    got = gt.take(gt.asarray(values).T, gt.asarray(indices), axis)
    assert_equal(gt.reshape(got, -1, copy=False), values.T.take(indices, axis).ravel())


def test_take_along_axis_broadcasts_the_array_too():
    assert gt.take_along_axis(gt.asarray([[5, 6, 7]]), [[2], [0]]).tolist() == [[7], [5]]


def test_put_along_axis_keeps_equal_indices_of_different_lines_apart():
    x = gt.zeros((2, 3), "int32")
    gt.put_along_axis(x, gt.asarray([[1, 1], [1, 2]]), gt.asarray([[1, 2], [3, 4]]), 1)
    assert x.tolist() == [[0, 2, 0], [0, 3, 4]]
