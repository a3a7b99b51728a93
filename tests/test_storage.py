"""Every dtype in and out of its storage form, 64-bit integers in 32-bit words, and casts."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, device_dtypes, random_bits

import gputensor as gt

WIDE_INTEGERS = ["int64", "uint64"]


@pytest.mark.parametrize("dtype", device_dtypes())
@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (7, 143)], ids=str)
def test_any_bits_survive_a_round_trip(rng, dtype, shape):
    values = random_bits(rng, shape, dtype)
    assert_same_bits(gt.asarray(values), values)


@pytest.mark.parametrize("dtype", device_dtypes())
def test_any_bits_survive_strided_reads_and_writes(rng, dtype):
    want, other = random_bits(rng, (2, 2003), dtype)
    x = gt.asarray(want)
    assert_same_bits(x[3:-2], want[3:-2])
    assert_same_bits(x[::-3], want[::-3])
    x[1::3], want[1::3] = gt.asarray(other)[::3], other[::3]
    assert_same_bits(x, want)


def test_an_array_larger_than_one_transfer_survives_a_round_trip(rng):
    values = random_bits(rng, 17 * 2**20 + 3, "uint8")
    assert_same_bits(gt.asarray(values)[1:], values[1:])


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32"])
def test_the_layout_of_host_data_does_not_matter(rng, dtype):
    values = rng.integers(0, 1000, (6, 5)).astype(dtype)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), dtype, offset=1).reshape(6, 5)
    swapped = values.astype(values.dtype.newbyteorder())
    for data in (values.T, values[::-2, 1::2], np.broadcast_to(values[0], (3, 5)), unaligned, swapped):
        assert_equal(gt.asarray(data), np.array(data, dtype))


def test_an_array_shares_no_memory_with_numpy():
    values = np.int32([1, 2])
    x = gt.asarray(values)
    values[0] = 9
    np.asarray(x)[1] = 9
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize("dtype", device_dtypes())
def test_an_element_takes_its_itemsize_and_no_more(rng, dtype):
    values = random_bits(rng, 4096, dtype)
    gt.synchronize()
    x = gt.asarray(values)
    with_x = gt.stats().live_bytes
    assert x.storage == ("uint32x2" if dtype in WIDE_INTEGERS else dtype)
    del x
    assert with_x - gt.stats().live_bytes == values.nbytes


@pytest.mark.parametrize(
    ("values", "storage"),
    [([0, 2**31, 2**32 - 1], "uint32"), ([0, 2**32], "uint32x2"), ([5, -1], "uint32x2")],
    ids=str,
)
def test_int64_takes_one_word_where_its_values_fit(webgpu, values, storage):
    x = gt.asarray(np.int64(values))
    for moved in (x, x[::-1].copy()[::-1], x.reshape(1, -1, copy=True)[0]):
        assert moved.storage == storage
        assert_equal(moved, np.int64(values))


@pytest.mark.parametrize("dtype", WIDE_INTEGERS)
def test_arithmetic_on_one_word_integers_has_all_64_bits(dtype):
    values = np.array([0, 2**31, 2**32 - 1], dtype)
    x = gt.asarray(values)
    assert_equal(x * x + x - 1, values * values + values - 1)
    assert_equal(x.sum(), values.sum())


@pytest.mark.parametrize("value", [-1, 2**32, np.int64([2**40]), np.int8([-3])], ids=repr)
def test_a_wide_write_widens_the_array_and_its_views(webgpu, value):
    want = np.arange(7, dtype=np.int64)
    x = gt.asarray(want)
    view, earlier = x[1::2], x.copy()
    x[0] = want[0] = 2**32 - 1
    assert x.storage == "uint32"
    view[1:2] = want[3:4] = value
    assert (x.storage, view.storage, earlier.storage) == ("uint32x2", "uint32x2", "uint32")
    assert_equal(x, want)
    assert_equal(view, want[1::2])
    assert_equal(earlier, np.arange(7, dtype=np.int64))


@pytest.mark.parametrize("dtype", WIDE_INTEGERS)
@pytest.mark.parametrize("function", ["add", "subtract", "multiply", "less", "maximum"])
def test_64_bit_arithmetic_is_exact(rng, dtype, function):
    halves = [0, 1, 0xFFFF, 2**31, 2**32 - 1]
    carries = np.uint64([high << 32 | low for high, low in itertools.product(halves, halves)])
    values = np.concatenate([carries.view(dtype), random_bits(rng, 30, dtype)])
    x = gt.asarray(values)
    assert_equal(getattr(gt, function)(x[:, None], x), getattr(np, function)(values[:, None], values))


def values_to_cast(rng, source):
    """Extremes, ties, and values just past a tie, which rounding twice gets wrong."""
    if source.kind == "b":
        return np.array([True, False, True])
    if source.kind in "iu":
        ties = [
            (2**bits + odd << shift) + past
            for bits, odd, past in itertools.product((11, 24, 53), (1, 3), (0, 1))
            for shift in (0, 7, 62 - bits)
        ]
        limits = np.iinfo(source)
        whole = [
            n for tie in (0, 1, 65519, 65520, *ties) for n in (tie, -tie) if limits.min <= n <= limits.max
        ]
        return np.concatenate(
            [np.array([*whole, limits.min, limits.max], source), random_bits(rng, 99, source)]
        )
    ties = [1 + odd * 2.0**-bits + past for bits in (11, 24) for odd in (1, 3) for past in (0, 2.0**-40)]
    edges = [0, 0.5, 0.99, 1.5, 2.5, 127.9, 255.9, 65519, 65520, 2**31, 2**32, 2**63, 1e-6, np.inf, np.nan]
    values = np.concatenate([ties, edges, 2 ** rng.uniform(-8, 64, 99)])
    values = np.concatenate([values, -values]).astype(source)
    if source.kind == "c":
        values.imag[::2] = 0.1
    return values


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("source", device_dtypes())
def test_every_cast_matches_numpy(rng, source):
    values = values_to_cast(rng, np.dtype(source))
    x = gt.asarray(values)
    targets = device_dtypes("bc" if values.dtype.kind == "c" else "biufc")
    for target in targets:
        got, want = x.astype(target).numpy(), values.astype(target)
        is_defined = np.ones(len(values), bool)
        if values.dtype.kind == "f" and want.dtype.kind in "iu":
            # NumPy leaves a float outside the integer's range to the processor.
            limits = np.iinfo(target)
            is_defined = [limits.min - 1 < value < limits.max + 1 for value in values.tolist()]
        np.testing.assert_array_equal(got[is_defined], want[is_defined], f"to {target}", strict=True)


def test_a_cast_never_drops_an_imaginary_part():
    with pytest.raises(TypeError, match="imaginary"):
        gt.asarray([1j]).astype("float32")


def test_float64_is_never_narrowed_silently(device):
    values = np.float64([0.1])
    if device.has_float64:
        assert_equal(gt.asarray(values), values)
    else:
        with pytest.raises(TypeError, match="float32"):
            gt.asarray(values)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("dtype", ["float16", "int64"])
def test_a_copy_or_pickle_of_a_pending_view_is_an_array_of_its_own(duplicate, dtype):
    values = np.arange(12, dtype=dtype).reshape(3, 4)
    x = (gt.asarray(values) + 1).T[::2]
    other = duplicate(x)
    x[0] = 0
    assert isinstance(other, gt.Array)
    assert other.device is x.device
    assert_equal(other, (values + 1).T[::2])
