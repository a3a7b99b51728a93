"""Norms, products, ranks and least squares, against NumPy's functions of the same names."""

import numpy as np
import pytest
from helpers import assert_equal, whole_numbers
from linalg_cases import normal, with_singular_values

import gputensor as gt
from gputensor import linalg

inf = np.inf


def assert_like_numpy(name, *arguments, rtol=2e-5, **options):
    ours = [gt.asarray(x) if isinstance(x, np.ndarray) else x for x in arguments]
    got, want = getattr(linalg, name)(*ours, **options), getattr(np.linalg, name)(*arguments, **options)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    np.testing.assert_allclose(got, want, rtol=rtol, atol=rtol * scale, strict=True)


@pytest.mark.parametrize("order", [0, 1, 2, 3.5, -1, inf, -inf])
def test_vector_norms(order):
    x = normal((3, 5, 7))
    x[0, 0, 0] = 0
    with np.errstate(divide="ignore"):
        assert_like_numpy("vector_norm", x, ord=order, axis=(2, 1), keepdims=True)


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, inf, -inf])
def test_matrix_norms(order):
    assert_like_numpy("matrix_norm", normal((3, 7, 5)), ord=order, keepdims=True)


@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        ((), ()),
        ((3, 5, 7), ()),
        ((7,), (1,)),
        ((5, 7), (1,)),
        ((5, 7), (1, 0)),
        ((3, 5, 7), (inf, (2, 0), True)),
    ],
)
def test_norm_takes_numpys_positional_forms(shape, arguments):
    assert_like_numpy("norm", np.asarray(normal(shape)), *arguments)


def test_norms_of_complex_half_integer_empty_and_nan_input():
    assert_like_numpy("norm", normal((5, 7), "complex64"))
    assert_equal(linalg.norm(np.float16([300, 400])), np.float16(500))  # The squares overflow float16.
    assert_equal(linalg.norm(np.int8([30, 40])), np.float32(50))
    for order in (1, 2, inf):
        assert_equal(linalg.norm(gt.zeros(0), order), np.float32(0))
        assert_equal(linalg.matrix_norm(gt.zeros((0, 3)), ord=order), np.float32(0))
    assert np.isnan(linalg.norm([1, np.nan], inf).item())


@pytest.mark.parametrize("p", [None, -2, 1, "fro"])
def test_cond_is_infinite_for_a_singular_matrix(p):
    a = normal((3, 7, 7))
    a[1] = 0
    assert_like_numpy("cond", a, p, rtol=1e-4)


def test_ranks_and_pseudo_inverses_drop_the_small_singular_values():
    spectra = [1, 0.5, 0.01, 0, 0], [9, 8, 7, 6, 5], [0] * 5
    a = np.stack([with_singular_values(values, 7, 5) for values in spectra])
    assert_equal(linalg.matrix_rank(a), np.array([3, 5, 0]))
    assert_equal(linalg.matrix_rank(a, 0.1), np.array([2, 5, 0]))
    assert_equal(linalg.matrix_rank(a, rtol=gt.asarray([0.1, 0.7, 0])), np.array([2, 3, 0]))
    assert_equal(linalg.matrix_rank([0.0, 2.0]), np.array(1))
    assert_like_numpy("pinv", a, rtol=1e-4, rcond=1e-6)
    assert_like_numpy("pinv", a, 0.1)
    np.testing.assert_allclose(linalg.pinv(a), np.linalg.pinv(a, rtol=None), atol=1e-2)
    assert_like_numpy("pinv", normal((3, 3, 4), "complex64"))
    assert_like_numpy("pinv", np.zeros((2, 0, 3), "float32"))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (normal((7, 5)), normal((7,), seed=1)),
        (normal((5, 7)), normal((5, 2), seed=1)),
        (with_singular_values([3, 2, 1, 0, 0], 7, 5), normal((7,), seed=1)),
        (np.zeros((0, 2), "float32"), np.zeros(0, "float32")),
    ],
)
def test_lstsq_gives_numpys_four_results(a, b):
    for got, want in zip(linalg.lstsq(a, b), np.linalg.lstsq(a, b, rcond=1e-6), strict=True):
        assert got.shape == np.shape(want)
        np.testing.assert_allclose(got, want, atol=2e-5)


@pytest.mark.parametrize("n", [0, 1, 2, 5, -1, -3])
def test_matrix_power(n):
    assert_like_numpy("matrix_power", normal((3, 3, 3)) + 4 * np.eye(3, dtype="float32"), n)


def test_the_first_power_is_a_new_array():
    x = gt.eye(2)
    linalg.matrix_power(x, 1)[0, 0] = 5
    assert_equal(x, np.eye(2, dtype="float32"))


def test_products_and_diagonals_of_integers_are_exact():
    rng = np.random.default_rng(0)
    x, y = whole_numbers(rng, (2, 3, 5), "int32"), whole_numbers(rng, (3, 1), "int32")
    assert_like_numpy("cross", x, y, axis=-2, rtol=0)
    assert_like_numpy("outer", x[0, 0], y[:, 0], rtol=0)
    for offset in (1, -1, 9):
        assert_like_numpy("diagonal", x, offset=offset, rtol=0)
    assert_like_numpy("trace", x, offset=1, rtol=0)


def test_multi_dot_takes_the_cheap_order():
    # The outer product, which the other order would take first, overflows.
    huge, tiny = np.float32(1e25) * normal((7, 1)), np.float32(1e-25) * normal((7,), seed=1)
    for chain in ([huge, huge.T, tiny], [tiny, huge, huge.T]):
        np.testing.assert_allclose(
            linalg.multi_dot(chain), np.linalg.multi_dot(chain), rtol=1e-5, strict=True
        )


def test_a_name_that_is_missing_is_numpys():
    assert linalg.tensorinv is np.linalg.tensorinv
    assert not hasattr(linalg, "lu")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: linalg.vector_norm(x, ord="fro"), "vector_norm: the ord .* got 'fro'"),
        (lambda x: linalg.matrix_norm(x, ord=3), "matrix_norm: the ord .* got 3"),
        (lambda x: linalg.norm(x[None], 2), "norm: takes one axis or two"),
        (lambda x: linalg.norm(x[0, :0], -inf), "norm: ord=-inf takes the smallest of no elements"),
        (lambda x: linalg.cross(x, x), "cross: axis -1 must have 3 elements"),
        (lambda x: linalg.outer(x, x), "outer: takes two vectors"),
        (lambda x: linalg.pinv(x, 0.1, rtol=0.1), "pinv: takes rcond or rtol, got both"),
        (lambda x: linalg.lstsq(x, x[:1]), r"lstsq: takes a of shape \(M, N\)"),
        (lambda x: linalg.multi_dot([x]), "multi_dot: takes two or more"),
        (lambda x: linalg.cond(x[:0]), "cond: takes matrices that are not empty"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(gt.ones((2, 2)))
