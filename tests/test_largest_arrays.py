"""Every family of ops, on arrays that fill a buffer.

On a GPU that is the device's true limit, and results are sampled. On a software adapter the limit is
made small, so that temporaries are sliced all the same.

Operands repeat with a prime period, which an index that wrapped at a power of two would miss. So the
host knows any element, sum or rank without holding the array.
"""

from itertools import product
from math import isqrt, prod

import numpy as np
import pytest
from helpers import assert_equal, forced

import gputensor as gt

pytestmark = pytest.mark.once

#: Just short of a power of two, as the limit of NVIDIA's driver is.
SMALL_LIMIT = 2**20 - 256
PERIOD = 1021


@pytest.fixture
def limit(webgpu):
    """The bytes of the largest array."""
    lesser = {"binding_bytes": SMALL_LIMIT} if webgpu.name == "software" else {}
    with webgpu.overriding(**lesser):
        yield webgpu.caps.binding_bytes
    gt.free_memory()


class Periodic:
    """A stored array `x` of whole numbers below `bound`. Calling it gives its elements on the host."""

    def __init__(self, shape, dtype, bound=251):
        self.shape = shape if isinstance(shape, tuple) else (shape,)
        self.size = prod(self.shape)
        self.period = (np.arange(PERIOD) ** 2 % PERIOD % bound).astype(dtype)
        self.counts = self.size // PERIOD + (np.arange(PERIOD) < self.size % PERIOD)
        phases = gt.arange(self.size, dtype="uint32") % PERIOD
        self.x = (phases * phases % PERIOD % bound).astype(dtype).reshape(self.shape)
        gt.evaluate(self.x)

    def __call__(self, *at):
        """Zero outside the array."""
        at = np.broadcast_arrays(*at)
        is_inside = np.all([(i >= 0) & (i < n) for i, n in zip(at, self.shape)], axis=0)
        return self.period[np.ravel_multi_index(at, self.shape, "clip") % PERIOD] * is_inside

    def total_before(self, end, terms):
        """The sum of `terms`, which has one for each element of the period, over the first `end` elements."""
        sums = np.cumulative_sum(terms, dtype=np.int64, include_initial=True)
        return end // PERIOD * sums[-1] + sums[end % PERIOD]

    def place_of(self, number, is_chosen):
        """Where the chosen element with this number is."""
        places = np.flatnonzero(is_chosen)
        return number // len(places) * PERIOD + places[number % len(places)]


def sampled(y):
    """The coordinates and values of runs of `y`, evenly spread from its very start to its very end."""
    flat = y.reshape(-1)
    gt.evaluate(flat)
    length = min(y.size, 257)
    starts = np.linspace(0, y.size - length, 33).astype(np.int64)
    values = np.concatenate([flat[start : start + length].numpy() for start in starts.tolist()])
    return np.unravel_index((starts[:, None] + np.arange(length)).ravel(), y.shape), values


def check(y, shape, expected):
    assert y.shape == shape
    at, values = sampled(y)
    np.testing.assert_array_equal(values, expected(*at))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "complex64"])
def test_elementwise_ops_on_views(limit, dtype):
    n = limit // np.dtype(dtype).itemsize
    a = Periodic(n, dtype)
    check(a.x[::-1] + a.x, (n,), lambda i: a(n - 1 - i) + a(i))
    check(a.x[1:] == 4, (n - 1,), lambda i: a(i + 1) == 4)
    check(a.x.reshape(8, -1).T.copy(), (n // 8, 8), lambda i, j: a(j * (n // 8) + i))


def test_transfers(limit):
    values = np.zeros(limit, np.uint8)
    places = np.linspace(0, limit - 1, 99).astype(np.int64)
    values[places] = np.arange(1, 100)
    back = gt.asarray(values).numpy()
    assert_equal(back[places], values[places])
    assert np.count_nonzero(back) == len(places)


def test_writes(limit):
    a = Periodic(limit, "uint8")
    a.x[1::3] = 255
    a.x[1:] = a.x[:-1]
    check(a.x, (limit,), lambda i: np.where(i % 3 == 2, 255, a(np.maximum(i - 1, 0))))


def test_joins(limit):
    a = Periodic(limit, "uint8")
    check(gt.concat([a.x[3:], a.x[:3]]), (limit,), lambda i: a((i + 3) % limit))
    check(gt.roll(a.x, -3), (limit,), lambda i: a((i + 3) % limit))
    half = limit // 2
    check(gt.stack([a.x[:half], a.x[half:]], 1), (half, 2), lambda i, j: a(j * half + i))


def test_repeats(limit):
    a = Periodic(limit // 2, "uint8")
    counts = gt.tile(gt.asarray(np.uint8([3, 1])), limit // 4)
    check(gt.repeat(a.x, counts), (limit,), lambda i: a(i // 4 * 2 + (i % 4 == 3)))


def test_gathers(limit):
    a, n = Periodic(limit, "uint8"), limit // 4
    backwards = -1 - gt.arange(n, dtype="int32")
    check(a.x.reshape(n, 4)[backwards], (n, 4), lambda i, j: a(4 * (n - 1 - i) + j))
    check(gt.take(a.x, backwards, mode="wrap"), (n,), lambda i: a(limit - 1 - i))


@pytest.mark.parametrize("share", [4, 64], ids=["most", "few"])
def test_scatters_in_which_the_last_value_wins(limit, share):
    n = limit // share
    target, values = gt.full(limit, 255, "uint8"), Periodic(n, "uint8")
    target[-1 - gt.arange(n, dtype="int32") // 2 * 2 * share] = values.x
    step = 2 * share
    check(target, (limit,), lambda i: np.where((i + 1) % step, 255, values((limit - 1 - i) // share + 1)))


def test_masks_that_select_more_places_than_a_buffer_can_list(limit):
    a = Periodic((2, limit // 2), "uint8")
    is_chosen = a.period > 9
    count = int(a.counts[is_chosen].sum())
    mask = a.x > 9
    chosen = a.x[mask]
    check(chosen, (count,), lambda i: a.period[a.place_of(i, is_chosen) % PERIOD])
    a.x[mask] = chosen + 1
    check(a.x, a.shape, lambda i, j: a(i, j) + (a(i, j) > 9))


def test_nonzero(limit):
    a = Periodic(limit, "uint8")
    (places,) = gt.nonzero(a.x < 9)
    check(places, (a.counts[a.period < 9].sum(),), lambda i: a.place_of(i, a.period < 9))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_reductions(limit, dtype):
    n = limit // np.dtype(dtype).itemsize
    a = Periodic(n, dtype)
    mean = np.average(a.period.astype(float), weights=a.counts)
    assert a.x.sum(dtype="int64").item() == a.total_before(n, a.period)
    assert a.x.var().item() == pytest.approx(np.average((a.period - mean) ** 2, weights=a.counts), 1e-5)
    check(a.x.reshape(2, -1).max(0), (n // 2,), lambda i: np.maximum(a(i), a(i + n // 2)))
    check(a.x.reshape(-1, 1).max(1), (n,), a)
    a.x[-2] = 255
    assert a.x.argmax().item() == n - 2


def test_scans(limit):
    a = Periodic(limit, "uint8")
    check(a.x.cumsum(dtype="uint8"), (limit,), lambda i: a.total_before(i + 1, a.period) % 256)
    rows = a.x.reshape(-1, 8).cumsum(0, dtype="uint8")
    sums = np.cumulative_sum(a(np.arange(8 * PERIOD)).reshape(-1, 8), axis=0, dtype=np.int64)
    check(rows, (limit // 8, 8), lambda i, j: (i // PERIOD * sums[-1, j] + sums[i % PERIOD, j]) % 256)


@pytest.mark.parametrize("dtype", ["uint8", "float16"])
def test_sorts(limit, dtype):
    n = limit // np.dtype(dtype).itemsize
    a = Periodic(n, dtype)
    order = np.argsort(a.period)
    check(
        gt.sort(a.x), (n,), lambda i: a.period[order][np.searchsorted(a.counts[order].cumsum(), i, "right")]
    )
    pairs = gt.sort(a.x.reshape(-1, 2))
    check(pairs, (n // 2, 2), lambda i, j: np.sort([a(2 * i), a(2 * i + 1)], 0)[j, np.arange(len(j))])


def test_argsort_is_stable(limit):
    a = Periodic(limit // 4, "float32", bound=2)
    is_zero = a.period == 0
    zeros = a.counts[is_zero].sum()
    check(
        gt.argsort(a.x),
        a.shape,
        lambda i: np.where(i < zeros, a.place_of(i, is_zero), a.place_of(i - zeros, ~is_zero)),
    )


def test_sets_and_searches(limit):
    a = Periodic(limit, "uint8")
    values, counts = gt.unique_counts(a.x)
    assert_equal(values, np.unique(a.period))
    assert_equal(counts, np.bincount(a.period, a.counts).astype(np.int64)[np.unique(a.period)])
    members = np.int32([-5, 1, 9, 300])
    check(gt.isin(a.x, gt.asarray(members)), a.shape, lambda i: np.isin(a(i), members))


def test_histograms(limit):
    a = Periodic(limit, "uint8")
    counts = np.bincount(a.period, a.counts).astype(np.int64)
    assert_equal(gt.bincount(a.x), counts)
    assert_equal(gt.histogram(a.x, [0, 100, 255])[0], np.add.reduceat(counts, [0, 100]))


def test_matrix_products(limit):
    n = isqrt(limit // 4)
    a, b = Periodic((n, 16), "float32"), Periodic((16, n), "float32")
    check(a.x @ b.x, (n, n), lambda i, j: sum(a(i, k) * b(k, j) for k in range(16)))
    # Converted first, this one would be four times too large.
    a, b = Periodic((limit // 64, 64), "int8", 127), Periodic((64, 16), "float32")
    check(a.x @ b.x, (limit // 64, 16), lambda i, j: sum(a(i, k) * b(k, j) for k in range(64)))


def test_the_longest_sums_of_products(limit):
    a = Periodic((8, limit // 8), "uint8")
    rows = [a(row, np.arange(PERIOD)).astype(np.int64) for row in range(8)]
    want = [[a.total_before(limit // 8, left * right) % 256 for right in rows] for left in rows]
    assert_equal(a.x @ a.x.T, np.uint8(want))


@pytest.mark.parametrize(
    ("op", "variant", "share"),
    [
        (gt.conv, "patch", 1),
        (gt.conv, "gemm", 1),
        (gt.conv, "winograd", 1),  # Its temporaries fit only in bands.
        (gt.conv, "winograd", 16),
        (gt.conv_transpose, "direct", 1),
        (gt.conv_transpose, "gemm", 1),
        (gt.conv_transpose, "general", 1),
    ],
)
def test_convolutions(limit, op, variant, share):
    channels, stride = (8, 1) if op is gt.conv else (2, 2)
    side = isqrt(limit // share // 2 // (2 * channels)) // stride
    x, w = (
        Periodic((2, channels, side, side), "float16", 3),
        Periodic((channels, channels, 3, 3), "float16", 3),
    )

    def expected(n, f, row, column):
        taps = product(range(channels), range(3), range(3))
        if op is gt.conv:
            return sum(x(n, c, row + i - 1, column + j - 1) * w(f, c, i, j) for c, i, j in taps)
        return sum(
            x(n, c, (row + 1 - i) // 2, (column + 1 - j) // 2)
            * w(c, f, i, j)
            * ((row - i) & (column - j) & 1)
            for c, i, j in taps
        )

    options = {"strides": 2, "output_padding": 1} if op is gt.conv_transpose else {}
    with forced(variant):
        at, values = sampled(op(x.x, w.x, pads=1, **options))
    np.testing.assert_allclose(values, expected(*at), atol=1e-3 * (variant == "winograd"), rtol=0)


def test_shuffles_of_pixels(limit):
    side = isqrt(limit // 4)
    a = Periodic((1, 4, side, side), "uint8")
    wide = gt.depth_to_space(a.x, 2)
    check(wide, (1, 1, 2 * side, 2 * side), lambda n, c, i, j: a(n, i % 2 * 2 + j % 2, i // 2, j // 2))
    check(gt.space_to_depth(wide, 2), a.shape, a)


@pytest.mark.parametrize("variant", ["windows", "tiles", "general"])
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_pooling_and_unpooling(limit, dtype, variant):
    rows = limit // np.dtype(dtype).itemsize // 512 * 2
    a = Periodic((1, 1, rows, 256), dtype)

    def window(i, j):
        return np.array([a(0, 0, 2 * i + down, 2 * j + right) for down in (0, 1) for right in (0, 1)])

    def unpooled(n, c, i, j):
        return a(n, c, i, j) * (window(i // 2, j // 2).argmax(0) == i % 2 * 2 + j % 2)

    with forced(variant):
        peaks, indices = gt.max_pool(a.x, 2, strides=2, return_indices=True)
        check(peaks, (1, 1, rows // 2, 128), lambda n, c, i, j: window(i, j).max(0))
        # Indices of unknown origin are checked, which takes a word for each output.
        indices = indices if dtype == "uint8" else indices.astype("int32")
        check(gt.max_unpool(peaks, indices, 2, strides=2), a.shape, unpooled)


def check_spectrum(y, length, spikes):
    """Of a signal that is zero but for these places and heights."""
    (k,), values = sampled(y)
    want = sum(height * np.exp(-2j * np.pi * (k * place % length) / length) for place, height in spikes)
    np.testing.assert_allclose(values, want, atol=2e-5 * sum(height for _, height in spikes))


def length_below(most, kind):
    if kind == "odd":
        return max(n for a, b, c in product(range(20), repeat=3) if (n := 3**a * 5**b * 7**c) <= most)
    return next(n for n in range(most, 0, -1) if np.all(n % np.arange(2, isqrt(n) + 1)))


@pytest.mark.parametrize(("dtype", "kind"), [("complex64", "prime"), ("float32", "odd")])
def test_the_longest_transforms(limit, dtype, kind):
    length = length_below(limit // np.dtype(dtype).itemsize, kind)
    forward, inverse = (gt.fft.rfft, gt.fft.irfft) if dtype == "float32" else (gt.fft.fft, gt.fft.ifft)
    x, spikes = gt.zeros(length, dtype), [(1, 1), (length // 3, 2), (length - 1, 3)]
    for place, height in spikes:
        x[place] = height
    spectrum = forward(x)
    check_spectrum(spectrum, length, spikes)
    assert abs(inverse(spectrum, length) - x).max().item() < 2e-5


def test_transforms_of_many_lines(limit):
    a = Periodic((limit // 8 // 37, 37), "complex64")
    (i, k), values = sampled(gt.fft.fft(a.x))
    want = np.fft.fft(a(i[:, None], np.arange(37)).astype(complex))[np.arange(len(k)), k]
    np.testing.assert_allclose(values, want, atol=1e-6 * 37 * 251)


def definite(shape):
    """Symmetric, with eigenvalues around 1."""
    noise = Periodic(shape, "float32").x
    return (noise + noise.mT - 251) / (1000 * shape[-1]) + gt.eye(shape[-1])


def assert_near(got, want):
    assert abs(got - want).max().item() < 1e-4


def test_the_largest_matrix_to_factorise(limit):
    n = isqrt(limit // 4) // 4 * 4
    a, vector = definite((n, n)), gt.linspace(-1, 1, n)
    lower = gt.linalg.cholesky(a)
    assert_near(lower @ (vector @ lower), a @ vector)
    assert_near(gt.linalg.inv(a[::-1]) @ (a[::-1] @ vector), vector)


@pytest.mark.parametrize("n", [3, 33])
def test_the_largest_stacks_of_matrices(limit, n):
    a = definite((limit // 4 // n**2, n, n))
    assert_near(a @ gt.linalg.inv(a), gt.eye(n))
    (i,), values = sampled(gt.linalg.det(a))
    np.testing.assert_allclose(values[-3:], np.linalg.det(a[i[-3] :].numpy()), rtol=1e-5)


def test_random_numbers(limit):
    # A draw depends on its position alone, so the cpu device gives the same first ones.
    x, first = (
        gt.random.default_rng(3, device=device).random(size) < 0.25
        for device, size in ((None, limit), ("cpu", 999))
    )
    gt.evaluate(x)
    assert_equal(x[:999], first.numpy())
    assert x[-(2**16) :].numpy().mean() == pytest.approx(0.25, abs=0.01)
    assert (x[: limit // 2] == x[limit // 2 :]).mean().item() == pytest.approx(0.625, abs=0.01)


def test_permutations(limit):
    n = limit // 4
    order = gt.random.default_rng(3).permutation(n)
    is_present = gt.zeros(n, bool)
    is_present[order] = True
    assert is_present.all()
    assert (order[1:] > order[:-1]).mean().item() == pytest.approx(0.5, abs=0.01)


def test_display(limit):
    a = Periodic((2, limit // 2), "uint8")
    a.x[1, -2] = 255
    assert f"255 {a(1, limit // 2 - 1):3}]]" in str(a.x)
    assert ">255<" in a.x._repr_html_().partition("max")[2][:200]


@pytest.mark.parametrize("mode", ["wrap", "clip"])
@pytest.mark.parametrize("size", [100, 1000])
def test_narrow_indices_that_are_brought_into_bounds(limit, mode, size):
    a, table = Periodic(limit, "int8"), (np.arange(size) % 199).astype(np.uint8)
    check(gt.take(gt.asarray(table), a.x, mode=mode), a.shape, lambda i: table.take(a(i), mode=mode))
    target = gt.asarray(table)
    gt.put(target, a.x, 255, mode)
    np.put(table, a.period, 255, mode)
    assert_equal(target, table)


def test_a_few_updates_of_a_large_target(limit):
    a = Periodic(limit, "uint8")
    gt.add.at(a.x, [1, -2, 1], 2)
    gt.add.at(a.x.reshape(2, -1)[::-1], (0, gt.asarray([-3, -3])), 1)
    a.x.reshape(1, 1, 1, -1)[[0], [0], [0], gt.asarray([-4])] += 1
    check(a.x, a.shape, lambda i: a(i) + 4 * (i == 1) + 2 * np.isin(limit - i, (2, 3)) + (i == limit - 4))


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize("mode", ["edge", "wrap"])
def test_borders_of_long_rows(limit, mode, rows):
    n = limit // rows - 5
    a, bring_in = Periodic((rows, n), "uint8"), {"edge": lambda j: j.clip(0, n - 1), "wrap": lambda j: j % n}
    check(gt.pad(a.x, ((0, 0), (2, 3)), mode), (rows, n + 5), lambda i, j: a(i, bring_in[mode](j - 2)))


def test_values_that_repeat_to_fill_an_array(limit):
    a, values = Periodic(limit, "uint8"), np.uint8([7, 8, 9, 5, 3, 2, 4])
    check(gt.resize(gt.asarray(values), (2, limit // 2)).ravel(), a.shape, lambda i: values[i % 7])
    gt.putmask(a.x, a.x > 99, values)
    check(a.x, a.shape, lambda i: np.where(a(i) > 99, values[i % 7], a(i)))
    a.x.flat[:] = values
    check(a.x, a.shape, lambda i: values[i % 7])


def test_complex_members(limit):
    a, members = Periodic(limit // 8, "complex64"), np.complex64([1 + 1j, 4 + 9j, 9 + 4j, 16 + 16j, 25])
    z = a.x * (1 + 1j)
    check(gt.isin(z, members), a.shape, lambda i: np.isin(a(i), [1, 16]))
    assert_equal(gt.isin(members, z), np.array([True, False, False, True, False]))
    b = Periodic(limit, "uint8")
    check(gt.isin(b.x, members), b.shape, lambda i: b(i) == 25)


def test_the_corners_of_a_matrix_that_would_not_fit(limit):
    n = 2 * isqrt(limit)
    (rows, columns), (down, across) = np.triu_indices(10), np.tril_indices(10)
    assert_equal(gt.stack(gt.triu_indices(n, n - 10)), np.stack([rows, columns + n - 10]))
    assert_equal(gt.stack(gt.tril_indices(n, 10 - n)), np.stack([down + n - 10, across]))
