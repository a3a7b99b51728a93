"""Matrices for the tests of `linalg`, and measures of error that do not depend on their condition."""

import numpy as np
from helpers import device_dtypes

FLOATS = [dtype for dtype in device_dtypes("fc") if dtype != "float16"]


def in_float32_and_once_in_others(cases, in_others):
    """Pairs of a dtype and a case. A kernel is the same for all dtypes, and each is compiled anew."""
    others = [(dtype, case) for dtype in FLOATS[1:] for case in in_others]
    return [("float32", case) for case in cases] + others


def normal(shape, dtype="float32", seed=0):
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def adjoint(x):
    return np.conj(x).mT


def with_singular_values(values, rows, columns, dtype="float32", hermitian=False):
    """If `hermitian`, they are its eigenvalues."""
    u, v = (
        np.linalg.qr(wide(normal((n, len(values)), dtype, seed))).Q for seed, n in enumerate((rows, columns))
    )
    return (u * values @ adjoint(u if hermitian else v)).astype(dtype)


def positive_definite(shape, dtype="float32"):
    x = wide(normal(shape, dtype))
    return (x @ adjoint(x) + np.eye(shape[-1])).astype(dtype)


def norms(x):
    return np.linalg.matrix_norm(wide(x))


def assert_small(error, scale, dtype, roundings):
    """Each matrix of `error` is within so many roundings of its `scale`."""
    np.testing.assert_array_less(norms(error), roundings * float(np.finfo(dtype).eps) * scale + 1e-300)


def assert_orthonormal(q, roundings):
    q = np.asarray(q)
    columns = q.shape[-1]
    assert_small(adjoint(wide(q)) @ wide(q) - np.eye(columns), columns**0.5, q.dtype, roundings)
