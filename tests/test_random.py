"""Random numbers: the bits against Philox's published vectors, and the distributions against SciPy's."""

import copy
import itertools
import pickle
from collections import Counter

import mpmath
import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting, device_dtypes
from scipy import stats

import gputensor as gt
from gputensor.random import default_rng

PRECISIONS = [name for name in device_dtypes("f") if name != "float16"]
#: Every test is seeded, so it passes or fails for good. A right generator fails one with this chance.
UNLIKELY = 1e-4
#: One size at which kernels share a block among elements, and one at which they cannot.
SHARED, ODD = 2**16, 2**16 + 3


def philox(counter, key):
    """Philox4x32-10 in Python's integers."""
    (a, b, c, d), (k0, k1) = counter, key
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(0xD2511F53 * a, 2**32), divmod(0xCD9E8D57 * c, 2**32)
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def bits_at(position, width, seed, draw=0, attempt=0):
    """The 32 or 64 bits of one element, as the docs lay them out."""
    block, place = divmod(position, 128 // width)
    words = philox((block, attempt, draw % 2**32, draw >> 32), (seed % 2**32, seed >> 32))
    return sum(word << 32 * number for number, word in enumerate(words)) >> width * place & 2**width - 1


def raw_bits(rng, size):
    return rng.integers(2**64, size=size, dtype="uint64")


def assert_fits(counts, chances=None):
    counts = np.asarray(counts)
    assert (
        stats.chisquare(counts, None if chances is None else counts.sum() * np.array(chances)).pvalue
        > UNLIKELY
    )


@pytest.mark.parametrize(
    ("counter", "key", "words"),
    [
        ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (
            [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
            [0xA4093822, 0x299F31D0],
            [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
        ),
    ],
)
def test_the_reference_gives_the_known_answers_of_random123(counter, key, words):
    assert philox(counter, key) == words


def test_seed_zero_starts_with_the_first_known_answer():
    assert raw_bits(default_rng(0), 2).numpy().view("u4").tolist() == philox([0] * 4, [0] * 2)


@pytest.mark.parametrize("size", [5, SHARED, ODD])
def test_the_raw_bits_are_philox_of_position_and_draw(size):
    seed, places = 0x299F31D0_A4093822, [0, 1, 2, 3, size // 2, size - 2, size - 1]
    rng = default_rng(seed)
    assert raw_bits(rng, size).numpy()[places].tolist() == [bits_at(i, 64, seed) for i in places]
    assert rng.random(size).numpy()[places].tolist() == [
        (bits_at(i, 32, seed, 1) >> 8) / 2**24 for i in places
    ]
    if "float64" in PRECISIONS:
        want = [(bits_at(i, 64, seed, 2) >> 11) / 2**53 for i in places]
        assert rng.random(size, "float64").numpy()[places].tolist() == want


def test_the_number_of_a_draw_has_64_bits():
    rng = default_rng(5)
    rng._stream._draws = draw = 0x03707344_13198A2E
    assert raw_bits(rng, 3).tolist() == [bits_at(i, 64, 5, draw) for i in range(3)]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_normal_and_exponential_floats_are_accurate_functions_of_their_bits(precision):
    width, eps = np.finfo(precision).bits, np.finfo(precision).eps
    exponential = default_rng(3).standard_exponential(SHARED, precision).numpy()
    normal = default_rng(3).standard_normal(SHARED, precision).numpy()
    extremes = [exponential.argmin(), exponential.argmax(), normal.argmin(), normal.argmax()]
    with mpmath.workprec(128):
        for i in [*range(40), *map(int, extremes)]:
            own, first, second = (mpmath.mpf(bits_at(at, width, 3)) for at in (i, i & ~1, i | 1))
            assert abs(float(exponential[i]) / -mpmath.log((own + 0.5) / 2**width) - 1) < 2 * eps
            radius = mpmath.sqrt(-2 * mpmath.log((first + 0.5) / 2**width))
            want = radius * (mpmath.sinpi if i % 2 else mpmath.cospi)(2 * second / 2**width)
            assert abs(float(normal[i]) - want) < 3 * eps * radius


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("method", "arguments", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-3, 5), stats.uniform(-3, 8)),
        ("standard_normal", (), stats.norm()),
        ("normal", (2, 0.5), stats.norm(2, 0.5)),
        ("standard_exponential", (), stats.expon()),
        ("exponential", (3,), stats.expon(0, 3)),
    ],
)
def test_floats_follow_their_distribution_and_are_independent(method, arguments, law, precision):
    rng = default_rng(11)
    x, y = (getattr(rng, method)(*arguments, size=4 * SHARED, dtype=precision).numpy() for _ in "xy")
    assert x.dtype == precision
    assert stats.kstest(x, law.cdf).pvalue > UNLIKELY
    ranks = law.cdf(x)
    assert_fits(
        np.histogram(ranks, [0, 1e-4, 1e-3, 1 - 1e-3, 1 - 1e-4, 1])[0], [1e-4, 9e-4, 0.998, 9e-4, 1e-4]
    )
    for a, b in [(ranks[::2], ranks[1::2]), (ranks[::4], ranks[2::4]), (ranks, law.cdf(y))]:
        assert_fits(np.histogram2d(a, b, 16, [(0, 1)] * 2)[0].ravel())


@pytest.mark.parametrize(("low", "high"), [(0, 7), (-5, 2**32), (-(2**63), 2**62), (0, 2**63 + 1)])
def test_integers_reject_exactly_the_bits_that_would_bias_them(low, high):
    def reference(position):
        products = (bits_at(position, 64, 9, 0, attempt) * (high - low) for attempt in itertools.count())
        return low + next(product >> 64 for product in products if product % 2**64 >= 2**64 % (high - low))

    got = default_rng(9).integers(low, high, 101, "int64" if high < 2**63 else "uint64")
    assert got.tolist() == [reference(position) for position in range(101)]


def test_integers_are_even_where_scaling_alone_would_favour_a_third():
    values = default_rng(1).integers(0, 3 * 2**62, SHARED, "uint64").numpy()
    assert_fits(np.bincount((values % 3).astype(int)))
    assert_fits(np.bincount((values >> 62).astype(int)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "int64", "uint64"])
def test_integers_reach_both_ends_of_their_dtype(dtype):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    rng = default_rng(2)
    top, bottom = rng.integers(most - 1, most, 99, dtype, True), rng.integers(least, least + 2, 99, dtype)
    assert top.dtype == bottom.dtype == dtype
    assert (set(top.tolist()), set(bottom.tolist())) == ({most - 1, most}, {least, least + 1})


def test_small_integers_take_one_word(webgpu):
    assert default_rng(0).integers(10, size=4).storage == "uint32"


@pytest.mark.parametrize("convert", [list, np.array, lambda x: np.array(x, ">i2"), gt.asarray])
def test_parameters_broadcast_wherever_they_are(convert):
    low, high = convert([[-10], [0]]), convert([1, 5, 20])
    rng, shape = default_rng(4), (500, 2, 3)
    assert (
        rng.normal(low, high).shape == rng.uniform(low, high).shape == rng.integers(low, high).shape == (2, 3)
    )
    whole = rng.integers(low, high, shape).numpy()
    assert (whole.min(0).tolist(), whole.max(0).tolist()) == ([[-10] * 3, [0] * 3], [[0, 4, 19]] * 2)
    unit = default_rng(4).standard_normal(shape).numpy()
    want = unit * np.array([1, 5, 20], "f4") + np.array([[-10], [0]], "f4")
    assert_equal(default_rng(4).normal(low, high, shape), want)


def test_an_array_of_doubles_asks_for_doubles(device):
    assert default_rng(0).normal(np.zeros(2)).dtype == ("float64" if device.has_float64 else "float32")
    assert default_rng(0).normal(np.float64(0), [1.0, 2.0]).dtype == "float32"


def test_uniform_never_rounds_up_to_its_upper_bound():
    values = default_rng(0).uniform(2**22, 2**22 + 2, 4000).numpy()
    found, counts = np.unique(values - 2**22, return_counts=True)
    assert found.tolist() == [0, 0.5, 1, 1.5]
    assert_fits(counts)


def test_a_value_depends_on_its_position_and_not_on_the_shape_or_the_reader():
    whole = default_rng(6).standard_normal(ODD).numpy()
    for shape in [(), (3, 5), (SHARED,), (2**13, 3), (2**14, 2)]:
        want = whole[: int(np.prod(shape))].reshape(shape)
        assert_same_bits(default_rng(6).standard_normal(shape), want)
    square = whole[:SHARED].reshape(256, 256)
    assert_same_bits(default_rng(6).standard_normal((256, 256)).T[1::3] * 2, square.T[1::3] * 2)


def test_a_draw_keeps_its_values_and_can_be_written():
    rng = default_rng(0)
    x, later = rng.random(SHARED), rng.random(SHARED)
    x[1] = 7
    want = default_rng(0).random(SHARED).numpy()
    want[1] = 7
    assert_equal(x, want)
    assert later[0] != want[0]


def test_draws_fuse_into_a_reduction_and_take_no_memory(webgpu):
    rng, n = default_rng(0), 2**20
    gt.synchronize()
    with counting() as added:
        x, y = rng.random(n), rng.random(n)
        inside = int(gt.sum(x * x + y * y < 1))
    assert added.dispatches <= 2 and not added.uploads and added.live_bytes < n
    assert stats.binomtest(inside, n, np.pi / 4).pvalue > UNLIKELY


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.uniform(-1, 3, 999),
        lambda rng: rng.integers(-5, 2**62, SHARED),
        lambda rng: rng.permutation(999),
        lambda rng: rng.choice(3, 99, p=[0.2, 0.3, 0.5]),
        lambda rng: rng.choice(10**12, 9, replace=False),
    ],
)
def test_a_seed_gives_the_same_on_every_device(webgpu, draw):
    on_host = draw(default_rng(8, device="cpu"))
    assert on_host.device.name == "cpu"
    assert_same_bits(draw(default_rng(8)), on_host)


def test_seeds_of_every_form_repeat_and_differ():
    seeds = [1, 2, 2**64, [1, 2], np.random.SeedSequence(3)]
    firsts = [raw_bits(default_rng(seed), 1).item() for seed in [*seeds, None, None]]
    assert len(set(firsts)) == len(firsts)
    same = [np.int8(1), gt.asarray(2), 2**64, np.array([1, 2]), np.random.SeedSequence(3)]
    assert [raw_bits(default_rng(seed), 1).item() for seed in same] == firsts[:5]


def test_a_copy_of_a_generator_goes_on_from_the_same_place():
    rng = default_rng(0, device="cpu")
    rng.random(3)
    assert default_rng(rng) is rng
    others = [copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))]
    assert [other.random(3).tolist() for other in others] == [rng.random(3).tolist()] * 2


def test_the_older_names_share_a_generator_that_seed_restarts():
    gt.random.seed(5)
    got = [gt.random.rand(2, 3), gt.random.randn(4), gt.random.randint(9, size=5), gt.random.normal(1, 2, 3)]
    rng = default_rng(5)
    want = [rng.random((2, 3)), rng.standard_normal(4), rng.integers(9, size=5), rng.normal(1, 2, 3)]
    assert [x.tolist() for x in got] == [x.tolist() for x in want]
    assert gt.random.rand().shape == ()


def test_other_distributions_come_from_numpy_seeded_by_the_stream():
    rng = gt.random.RandomState(3)
    with counting() as added:
        first, second = rng.gamma(gt.asarray(2.0), size=2000), rng.gamma(2.0, size=2000)
    assert added.readbacks == 3 and isinstance(first, gt.Array) and first.dtype == "float32"
    assert stats.kstest(first.numpy(), stats.gamma(2).cdf).pvalue > UNLIKELY
    assert first.tolist() != second.tolist()
    gt.random.seed(3)
    assert gt.random.gamma(2, size=2000).tolist() == first.tolist()
    assert rng.poisson([1, 5]).dtype == "int64"
    assert not hasattr(rng, "bit_generator") and not hasattr(gt.random, "PCG64")


def test_every_permutation_is_as_likely():
    rng = default_rng(0)
    counts = Counter(tuple(rng.permutation(3).tolist()) for _ in range(300))
    assert set(counts) == set(itertools.permutations(range(3)))
    assert_fits(list(counts.values()))


def test_shuffling_moves_whole_slices_in_any_container():
    host = np.arange(24, dtype="f4").reshape(3, 8)
    order = default_rng(0).permutation(8).numpy()
    assert_equal(default_rng(0).permutation(gt.asarray(host), 1), host[:, order])
    ours, theirs, items = gt.asarray(host), host.copy(), list("abcdefgh")
    for target, axis in [(ours[1:], -1), (theirs[1:], 1), (items, 0)]:
        assert default_rng(0).shuffle(target, axis) is None
    assert_equal(ours, np.concatenate([host[:1], host[1:, order]]))
    assert_equal(ours, theirs)
    assert items == ["abcdefgh"[place] for place in order]


@pytest.mark.parametrize("convert", [list, gt.asarray])
def test_choice_follows_its_probabilities_and_never_takes_an_impossible_one(convert):
    p = [0, 0.1, 0, 0.6, 0.3, 0]
    counts = np.bincount(default_rng(0).choice(6, 10_000, p=convert(p)).numpy(), minlength=6)
    assert not counts[[0, 2, 5]].any()
    assert_fits(counts[[1, 3, 4]], [0.1, 0.6, 0.3])


def test_choice_without_replacement_draws_one_after_another():
    rng, p = default_rng(0), [0.2, 0, 0.5, 0.3]
    counts = Counter(tuple(rng.choice(4, 2, False, p).tolist()) for _ in range(300))
    pairs = list(itertools.permutations([0, 2, 3], 2))
    assert set(counts) == set(pairs)
    assert_fits([counts[pair] for pair in pairs], [p[a] * p[b] / (1 - p[a]) for a, b in pairs])


@pytest.mark.parametrize("population", [1000, 16_000])
def test_choice_without_replacement_repeats_nothing(population):
    sample = default_rng(0).choice(population, (10, 100), replace=False).numpy()
    assert sample.shape == (10, 100) and len(np.unique(sample)) == 1000
    assert_fits(np.bincount(sample.ravel() * 10 // population))
    assert stats.spearmanr(sample.ravel(), range(1000)).pvalue > UNLIKELY


def test_choice_takes_slices_along_an_axis():
    host = np.arange(24, dtype="f4").reshape(2, 4, 3)
    for size in (None, 5, (2, 2), 0):
        picks = default_rng(1).choice(4, size).numpy()
        assert_equal(default_rng(1).choice(gt.asarray(host), size, axis=1), host.take(picks, 1))


def test_empty_draws_are_empty_and_count_as_draws():
    rng = default_rng(0)
    draws = [
        rng.random(0),
        rng.normal(size=(0,)),
        rng.integers(0, size=0),
        rng.permutation(0),
        rng.choice([], 0),
    ]
    assert [x.tolist() for x in draws] == [[]] * 5
    assert raw_bits(rng, 1).item() == bits_at(0, 64, 0, len(draws))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda rng: default_rng(-1), ValueError, "default_rng: seed takes .* got -1"),
        (lambda rng: gt.random.seed(1.5), TypeError, "seed: seed takes .* got 1.5"),
        (lambda rng: rng.random(-1), ValueError, "random: size cannot be negative"),
        (lambda rng: rng.random(2.0), TypeError, "random: size takes integers"),
        (lambda rng: rng.random(2, "float16"), TypeError, "random: dtype must be float32 or float64"),
        (lambda rng: rng.random(2**31 + 1), MemoryError, "at most"),
        (lambda rng: rng.uniform(2, 1), ValueError, "uniform: needs low <= high.* got low=2 and high=1"),
        (lambda rng: rng.uniform(-3e38, 3e38), ValueError, "uniform: .* finite in float32"),
        (lambda rng: rng.uniform(0, np.array([np.inf], "f2")), ValueError, "uniform: .* finite"),
        (lambda rng: rng.normal(0, [1, -1]), ValueError, "normal: needs scale >= 0"),
        (lambda rng: rng.normal("0"), TypeError, "normal: loc takes real numbers"),
        (lambda rng: rng.normal([[0], [1]], 1, 3), ValueError, "normal: .* do not broadcast to size"),
        (lambda rng: rng.integers(3, 3), ValueError, "integers: needs .* low < high"),
        (
            lambda rng: rng.integers(257, dtype="uint8"),
            ValueError,
            "high <= 256 for uint8, got low=0 and high=257",
        ),
        (lambda rng: rng.integers(2.5), TypeError, "integers: high takes integers"),
        (lambda rng: rng.integers(2, dtype=float), TypeError, "integers: dtype must be an integer"),
        (lambda rng: rng.choice(3, 4, False), ValueError, "choice: cannot take 4 from a population of 3"),
        (lambda rng: rng.choice([]), ValueError, "choice: cannot take 1 from a population of 0"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), ValueError, "choice: .* sum to 1"),
        (lambda rng: rng.choice(2, p=[np.nan, 1]), ValueError, "choice: .* sum to 1"),
        (lambda rng: rng.choice(2, p=[1]), ValueError, "choice: p takes 2 probabilities"),
        (lambda rng: rng.choice(2, 2, False, [1, 0]), ValueError, "at least 2 above 0"),
        (lambda rng: rng.permutation(2.5), TypeError, "permutation: takes an integer or an array"),
        (lambda rng: rng.shuffle((1, 2)), TypeError, "shuffle: changes an array or a list in place"),
    ],
)
def test_bad_arguments_raise_at_the_call(call, error, message):
    with pytest.raises(error, match=message):
        call(default_rng(0))


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.exponential(gt.asarray([1.0, -1.0])),
        lambda rng: rng.integers(gt.asarray([1, 4]), 4),
        lambda rng: rng.choice([5, 6], 3, p=gt.asarray([2.0, -1.0])),
    ],
)
def test_bad_parameters_on_the_device_raise_by_the_read(draw):
    with pytest.raises(ValueError, match="needs"):
        draw(default_rng(0)).numpy()
