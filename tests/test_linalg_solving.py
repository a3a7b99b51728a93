"""solve, inv, det, slogdet and cholesky. Errors are measured in double precision, against the input."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting
from linalg_cases import (
    adjoint,
    assert_small,
    in_float32_and_once_in_others,
    normal,
    norms,
    positive_definite,
    wide,
    with_singular_values,
)

import gputensor as gt
from gputensor.linalg import LinAlgError, cholesky, det, inv, slogdet, solve

#: Each size of team, a last panel of one column, and panels that need two rounds to choose pivots.
SIZES = in_float32_and_once_in_others([1, 3, 7, 12, 32, 33, 70, 301], [3, 39])
#: One for each way to factorise.
SMALL_AND_BLOCKED = pytest.mark.parametrize("n", [7, 70])


def assert_solves(a, x, b):
    assert x.dtype == a.dtype
    assert_small(wide(a) @ wide(x) - b, norms(a) * norms(x), a.dtype, 3)


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_solve_leaves_a_residual_of_a_few_roundings(dtype, n):
    count = 2 if n > 32 else 37  # The last workgroup is part empty.
    a, b = normal((count, n, n), dtype), normal((count, n, 3), dtype, 1)
    assert_solves(a, solve(a, b), b)


@pytest.mark.parametrize(("dtype", "n"), in_float32_and_once_in_others([3, 7, 32, 70], [39]))
def test_inv_solves_for_the_identity(dtype, n):
    a = normal((5, n, n), dtype)
    assert_solves(a, inv(a), np.eye(n))


@pytest.mark.parametrize(("dtype", "n"), in_float32_and_once_in_others([3, 7, 32, 70, 301], [3]))
def test_slogdet_matches_numpy(dtype, n):
    # The rows of a matrix near the identity, in any order: both signs occur, and no digits cancel.
    near = np.eye(n) + normal((8, n, n), dtype) / (8 * n**0.5)
    a = np.stack([np.random.default_rng(i).permutation(3 * matrix) for i, matrix in enumerate(near)]).astype(
        dtype
    )
    got, want, eps = slogdet(a), np.linalg.slogdet(wide(a)), np.finfo(dtype).eps
    assert (got.sign.dtype, got.logabsdet.dtype) == (a.dtype, a.real.dtype)
    assert set(np.sign(want.sign.real)) == {-1, 1}
    np.testing.assert_allclose(got.sign, want.sign, rtol=4 * n * eps)
    np.testing.assert_allclose(got.logabsdet, want.logabsdet, rtol=4 * eps)


@SMALL_AND_BLOCKED
def test_det_overflows_only_if_the_result_does(n):
    diagonals = np.ones((4, n), "float32")
    diagonals[0, :7] = 2.0**100, 2.0**100, 2.0**100, -3, 2.0**-100, 2.0**-100, 2.0**-100
    diagonals[1, :2] = 2.0**100, -(2.0**100)
    diagonals[2, :2] = 2.0**-100
    diagonals[3, 3] = 0
    a = diagonals[..., None] * np.eye(n, dtype="float32")
    assert_same_bits(det(a), np.float32([-3, -np.inf, 0, 0]))
    sign, logarithm = slogdet(a)
    assert_equal(sign, np.float32([-1, -1, 1, 0]))
    np.testing.assert_allclose(logarithm, [np.log(3), 200 * np.log(2), -200 * np.log(2), -np.inf], rtol=1e-6)


@pytest.mark.parametrize(("dtype", "n"), SIZES)
def test_cholesky_gives_a_triangle_whose_square_is_the_matrix(dtype, n):
    a = positive_definite((2 if n > 32 else 37, n, n), dtype)
    factor = np.asarray(cholesky(np.where(np.tri(n), a, np.nan)))
    assert_equal(factor, np.tril(factor).astype(dtype))
    assert (np.linalg.diagonal(factor) == abs(np.linalg.diagonal(factor))).all()
    assert_small(wide(factor) @ adjoint(wide(factor)) - a, norms(a), dtype, 3)


def test_an_upper_cholesky_reads_only_the_upper_triangle():
    a = positive_definite((2, 3, 3), "complex64")
    np.testing.assert_allclose(cholesky(np.triu(a), upper=True), np.linalg.cholesky(a, upper=True), atol=1e-5)


@SMALL_AND_BLOCKED
def test_an_ill_conditioned_matrix_leaves_no_larger_a_residual(n):
    a = with_singular_values(np.geomspace(1, 1e-6, n), n, n)
    b = a @ normal((n, 3))
    assert_solves(a, solve(a, b), b)
    a = with_singular_values(np.geomspace(1, 1e-5, n), n, n, hermitian=True)
    factor = wide(cholesky(a))
    assert_small(factor @ factor.T - a, norms(a), "float32", 3)


def test_pivots_are_found_among_more_rows_than_two_rounds_can_take(webgpu):
    # The only usable pivots of the first panel are in the last rows.
    n = 2081
    a = np.eye(n, dtype="float32")[::-1] * np.arange(1, n + 1, dtype="float32")
    x = np.arange(n, dtype="float32") % 7
    assert_equal(solve(a, a @ x), x)


@SMALL_AND_BLOCKED
def test_rows_of_a_triangle_may_differ_in_scale_by_more_than_the_range(n):
    scales = np.resize(np.float32([2.0**-80, 2.0**80]), (n, 1))
    a = np.triu(np.ones((n, n), "float32")) * scales
    assert_equal(solve(a, a.sum(1)), np.ones(n, "float32"))


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((7, 7), (7,)),
        ((7, 7, 7), (7,)),
        ((7, 7), (2, 3, 7, 5)),
        ((2, 1, 7, 7), (3, 7, 19)),
        ((1, 7, 7), (7, 1)),
    ],
)
def test_solve_broadcasts_as_numpy_does(a_shape, b_shape):
    a, b = positive_definite(a_shape), normal(b_shape)
    np.testing.assert_allclose(solve(a, b), np.linalg.solve(a, b), atol=1e-5, strict=True)


@SMALL_AND_BLOCKED
def test_a_singular_matrix_raises_when_a_result_is_read_and_spoils_nothing_else(n):
    regular = normal((3, n, n))
    for spoil in (np.s_[1, :, n - 2], np.s_[1, 2], np.s_[2]):
        a = regular.copy()
        a[spoil] = 1 if spoil == 2 else 0
        other = inv(regular)
        with pytest.raises(LinAlgError, match="solve: Singular matrix"):
            np.asarray(solve(a, regular[0, 0]))
        with pytest.raises(LinAlgError, match="inv: Singular matrix"):
            np.asarray(inv(a)[0] + 1)
        assert_solves(regular, other, np.eye(n))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_equal_rows_of_a_small_matrix_cancel_exactly(webgpu, dtype):
    a = normal((50, 3, 3), dtype)
    a[:, 2] = a[:, 0]
    assert_equal(slogdet(a).sign, np.zeros(50, dtype))


@SMALL_AND_BLOCKED
@pytest.mark.parametrize("pivot", [0, -1])
@pytest.mark.parametrize("place", [0, 5, -1])
def test_cholesky_raises_unless_the_matrix_is_positive_definite(n, pivot, place):
    a = np.stack([np.eye(n, dtype="float32")] * 3)
    a[1, place, place] = pivot
    with pytest.raises(LinAlgError, match="cholesky: Matrix is not positive definite"):
        np.asarray(cholesky(a))


@SMALL_AND_BLOCKED
@pytest.mark.parametrize("function", [inv, cholesky, det, lambda a: slogdet(a).logabsdet])
def test_nan_reaches_its_own_result_and_no_other(n, function):
    a = positive_definite((3, n, n)) / np.float32(n)
    clean = np.asarray(function(a))
    a[1, 3, 2] = np.nan
    got = np.asarray(function(a))
    assert np.isnan(got[1]).any()
    assert_same_bits(got[::2], clean[::2])


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (0, 40, 40)])
def test_empty_input_gives_what_numpy_gives(shape):
    a = np.zeros(shape, "float32")
    for name in ("inv", "det", "slogdet", "cholesky"):
        assert_equal(getattr(gt.linalg, name)(a), np.asarray(getattr(np.linalg, name)(a)))
    assert_equal(solve(a, a[..., :2]), np.linalg.solve(a, a[..., :2]))


def test_any_view_gives_the_result_of_its_copy_and_is_left_as_it_was():
    base = positive_definite((4, 15, 15))
    x = gt.asarray(base)
    view = x[::-2, 1::2, 1::2].mT
    for function in (inv, cholesky, det):
        assert_same_bits(function(view), function(np.asarray(view)))
    assert_same_bits(x, base)


def test_integers_become_floats_and_float16_stays(device):
    a = np.array([[4, 2, 0], [2, 2, 0], [0, 0, 8]])
    want = np.linalg.inv(a)
    assert_equal(inv(a), want.astype("float64" if device.has_float64 else "float32"))
    assert_equal(inv(a.astype("int8")), want.astype("float32"))
    assert_equal(inv(a.astype("float16")), want.astype("float16"))
    assert_equal(solve(a.astype("int8"), np.float32([4, 2, 8])), np.float32([1, 0, 1]))


@SMALL_AND_BLOCKED
def test_nothing_is_read_back_before_the_result_is(webgpu, n):
    a = gt.asarray(positive_definite((n, n)))
    with counting() as added:
        gt.evaluate(inv(a), cholesky(a), det(a))
    assert (added.readbacks, added.uploads) == (0, 0)


def test_a_replay_checks_its_own_matrix():
    replayed = gt.jit(inv)
    for a in normal((2, 7, 7)):
        assert_solves(a, replayed(gt.asarray(a)), np.eye(7))
    with pytest.raises(LinAlgError, match="inv: Singular matrix"):
        np.asarray(replayed(gt.asarray(0 * a)))


@pytest.mark.parametrize("function", [inv, det, slogdet, cholesky, lambda a: solve(a, a)])
@pytest.mark.parametrize("shape", [(), (3,), (3, 2)])
def test_what_is_not_square_is_refused_at_the_call(function, shape):
    with pytest.raises(LinAlgError, match="takes a square matrix"):
        function(gt.ones(shape))


def test_solve_says_which_right_hand_sides_would_do():
    with pytest.raises(ValueError, match=r"x2 must have shape \(3,\) or \(..., 3, K\), got \(2, 3\)"):
        solve(gt.ones((2, 3, 3)), gt.ones((2, 3)))
