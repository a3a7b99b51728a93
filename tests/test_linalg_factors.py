"""qr, eigh, eig and svd: residuals and orthogonality in double precision, and values against NumPy."""

import numpy as np
import pytest
from helpers import assert_equal, assert_same_bits, counting
from linalg_cases import (
    adjoint,
    assert_orthonormal,
    assert_small,
    in_float32_and_once_in_others,
    normal,
    norms,
    wide,
    with_singular_values,
)

import gputensor as gt
from gputensor.linalg import LinAlgError, eig, eigh, eigvals, eigvalsh, qr, svd, svdvals

#: In a Jacobi iteration of 32 columns, each takes some 250 rotations.
ROTATED = 32
REFLECTED = 8


def assert_qr(a, mode="reduced"):
    q, r = map(np.asarray, qr(a, mode))
    want = np.linalg.qr(a, mode)
    assert (q.shape, q.dtype, r.shape) == (want.Q.shape, a.dtype, want.R.shape)
    assert_equal(r, np.triu(r).astype(a.dtype))
    assert_orthonormal(q, REFLECTED)
    # Column by column, so that a small one is held to its own size.
    assert_small((wide(q) @ wide(r) - a).mT[..., None], norms(a.mT[..., None]), a.dtype, 2 * REFLECTED)
    return r, want.R


def assert_eigh(a):
    values, vectors = map(np.asarray, eigh(a))
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert (np.diff(values) >= 0).all()
    assert_orthonormal(vectors, ROTATED)
    assert_small(wide(a) @ vectors - wide(vectors) * values[..., None, :], norms(a), a.dtype, ROTATED)
    assert_small((values - np.linalg.eigvalsh(wide(a)))[..., None], norms(a), a.dtype, ROTATED)


def assert_svd(a, full_matrices=False):
    u, values, vh = got = list(map(np.asarray, svd(a, full_matrices)))
    want = np.linalg.svd(wide(a), full_matrices)
    assert [x.shape for x in got] == [x.shape for x in want]
    assert (u.dtype, values.dtype, vh.dtype) == (a.dtype, a.real.dtype, a.dtype)
    assert (np.diff(values) <= 0).all() and not np.signbit(values).any()
    assert_orthonormal(u, ROTATED)
    assert_orthonormal(vh.mT, ROTATED)
    inner = values.shape[-1]
    product = wide(u[..., :inner]) * values[..., None, :] @ vh[..., :inner, :]
    assert_small(product - a, norms(a), a.dtype, ROTATED)
    assert_small((values - want.S)[..., None], norms(a), a.dtype, ROTATED)


def hard_matrices(n, hermitian, dtype="float32"):
    """Ill-conditioned, rank-deficient and clustered spectra, and scales whose squares are out of range."""
    ones = np.ones(n)
    spectra = [
        np.geomspace(1, 1e-12, n),
        np.arange(n) < n // 2,
        np.arange(n) < 1,
        ones,
        1 + 1e-5 * np.arange(n),
        np.arange(n) % 3 - 1.0,
        1e30 * np.arange(n),
        1e-25 * np.arange(n),
    ]
    spread = [with_singular_values(values, n, n, dtype, hermitian) for values in spectra]
    plain = [0 * np.eye(n), np.ones((n, n)), np.diag(np.arange(n) % 4 - 2), np.eye(n)[::-1]]
    return np.stack(spread + plain + [np.eye(n, k=1), np.tri(n)] * (not hermitian)).astype(dtype)


@pytest.mark.parametrize(
    ("dtype", "shape"),
    in_float32_and_once_in_others(
        [(37, 3, 2), (5, 1, 1), (3, 4, 7), (3, 32, 32), (2, 29, 5), (67, 35)], [(3, 4, 3)]
    ),
)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_has_numpys_signs_and_an_orthonormal_q(dtype, shape, mode):
    a = normal(shape, dtype)
    got, want = assert_qr(a, mode)
    assert_small(got - want, norms(a), dtype, 4 * REFLECTED)


@pytest.mark.parametrize(("dtype", "shape"), [("float32", (2, 3, 40)), ("complex64", (2, 1031, 3))])
def test_qr_of_a_stack_that_is_long_on_one_side(dtype, shape):
    a = normal(shape, dtype)
    got, want = assert_qr(a)
    assert_small(got - want, norms(a), dtype, 4 * REFLECTED)


@pytest.mark.parametrize("shape", [(7, 5), (67, 35)])
def test_qr_takes_dependent_zero_huge_and_tiny_columns(shape):
    a = normal(shape) * np.resize(np.float32([1, 1e30, 0, 1e-25, 1]), shape[1])
    a[:, 4] = a[:, 0]
    r, _ = assert_qr(a)
    assert_same_bits(qr(a, "r"), r)
    assert_qr(np.ones(shape, "float32"))
    assert_qr(with_singular_values(np.geomspace(1, 1e-12, shape[1]), *shape))


@pytest.mark.parametrize("shape", [(7, 5), (67, 35)])
def test_qr_passes_nan_on(shape):
    a = normal(shape)
    a[4, 2] = np.nan
    r = np.asarray(qr(a, "r"))
    assert np.isfinite(r[:, :2]).all() and np.isnan(r[2, 2])


SQUARES = in_float32_and_once_in_others([1, 2, 3, 6, 17, 31, 32, 33], [1, 5, 32])


@pytest.mark.parametrize(("dtype", "n"), SQUARES)
def test_eigh_diagonalises(dtype, n):
    a = normal((3 if n > 6 else 71, n, n), dtype)
    assert_eigh(a + adjoint(a))


@pytest.mark.parametrize(("dtype", "n"), SQUARES)
def test_svd_diagonalises(dtype, n):
    assert_svd(normal((3 if n > 6 else 71, n, n), dtype))


@pytest.mark.parametrize("shape", [(3, 7, 5), (3, 5, 7), (67, 35)])
@pytest.mark.parametrize("full_matrices", [False, True])
def test_svd_of_an_oblong_matrix(shape, full_matrices):
    a = normal(shape)
    assert_svd(a, full_matrices)
    np.testing.assert_allclose(svdvals(a), np.linalg.svdvals(a), rtol=1e-5, strict=True)


def test_svd_of_a_wide_complex_matrix():
    assert_svd(normal((3, 3, 4), "complex64"), True)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("n", [3, 32])
def test_hard_spectra_lose_no_accuracy(dtype, n):
    assert_eigh(hard_matrices(n, True, dtype))
    assert_svd(hard_matrices(n, False, dtype))


def test_a_covariance_of_very_different_scales_keeps_its_small_eigenvalues(webgpu):
    data = normal((50, 6), "float64") * np.geomspace(1e-4, 1e4, 6)
    a = (data.T @ data).astype("float32")
    want = np.linalg.svdvals(np.linalg.cholesky(wide(a)))[::-1] ** 2
    np.testing.assert_allclose(eigvalsh(a), want, rtol=1e-5)


def test_a_result_does_not_depend_on_the_rest_of_the_stack():
    a = hard_matrices(3, False)
    for whole, alone in zip(svd(a), svd(a[0])):
        assert_same_bits(whole[0], alone)


@pytest.mark.parametrize("n", [5, 33])
def test_eigh_reads_one_triangle(n):
    a = normal((n, n), "complex64")
    for name, triangle in (("L", np.tri(n)), ("U", np.tri(n).T)):
        values, vectors = eigh(np.where(triangle, a, np.nan), name)
        want = np.linalg.eigh(a, name)
        np.testing.assert_allclose(values, want.eigenvalues, atol=1e-4)
        np.testing.assert_allclose(
            abs(np.vecdot(np.asarray(vectors), want.eigenvectors, axis=0)), 1, rtol=1e-4
        )


def test_eig_is_complex_even_if_the_eigenvalues_are_real():
    a = np.float32([[[0, -2], [2, 0]], [[1, 5], [0, 3]]])
    values, vectors = map(np.asarray, eig(a))
    np.testing.assert_allclose(a @ vectors, vectors * values[:, None], atol=1e-6, strict=True)
    assert_equal(eigvals(a[1]), np.complex64([1, 3]))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (eigvalsh, (2, 5, 5)),
        (eigvalsh, (33, 33)),
        (svdvals, (2, 5, 5)),
        (svdvals, (3, 7, 5)),
        (eigvals, (5, 5)),
    ],
)
def test_values_of_a_matrix_that_is_not_finite_raise(function, shape, bad):
    a = normal(shape)
    a[..., -1, -2] = bad
    with pytest.raises(LinAlgError, match=f"{function.__name__}: .* NaN or infinity"):
        np.asarray(function(a))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 3, 0), (2, 0, 3)])
def test_empty_input_gives_what_numpy_gives(shape):
    a = np.zeros(shape, "float32")
    calls = [("qr", "reduced"), ("qr", "complete"), ("svd", True), ("svd", False)]
    for name, option in calls + [("eigh", "L")] * (shape[-1] == shape[-2]):
        for got, want in zip(
            getattr(gt.linalg, name)(a, option), getattr(np.linalg, name)(a, option), strict=True
        ):
            assert_equal(got, want)


@pytest.mark.parametrize(
    ("function", "shape", "readbacks"),
    [
        (qr, (67, 35), 0),
        (eigh, (3, 32, 32), 0),
        (eigh, (33, 33), 1),
        (svd, (3, 32, 32), 0),
        (svdvals, (2, 3, 40), 0),
        (svd, (67, 35), 1),
        (eig, (2, 2), 1),
    ],
)
def test_only_the_documented_cases_go_to_the_host(webgpu, function, shape, readbacks):
    a = gt.asarray(normal(shape))
    with counting() as added:
        function(a)
    assert added.readbacks == readbacks


def test_bad_options_are_refused_at_the_call():
    with pytest.raises(ValueError, match="qr: mode"):
        qr(gt.eye(2), "economic")
    with pytest.raises(ValueError, match="eigh: UPLO"):
        eigh(gt.eye(2), "lower")
    with pytest.raises(LinAlgError, match=r"svd: takes a matrix .* \(3,\)"):
        svd(gt.ones(3))
