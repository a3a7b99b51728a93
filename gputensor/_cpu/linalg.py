"""The NumPy functions for matrix factorisations and solves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.linalg import Cholesky, Determinant, Eig, Eigh, Fallible, Qr, Solve, Spectrum, Svd


def _lapack(op: Fallible, function: Callable[..., Any], *operands: Any) -> Any:
    try:
        return function(*operands)
    except np.linalg.LinAlgError:
        raise op.fault(()) from None


def _iterated(op: Spectrum, function: Callable[..., Any], x: HostArray, *options: Any) -> Any:
    # On such input LAPACK may fail, return NaN, return numbers or never end.
    if not np.isfinite(x).all():
        raise op.fault(())
    return _lapack(op, function, x, *options)


def run_cholesky(op: Cholesky, x: HostArray) -> Any:
    return _lapack(op, np.linalg.cholesky, x)


def run_solve(op: Solve, *operands: HostArray) -> Any:
    return _lapack(op, np.linalg.solve if len(operands) == 2 else np.linalg.inv, *operands)


def run_determinant(op: Determinant, x: HostArray) -> Any:
    return tuple(map(np.asarray, np.linalg.slogdet(x))) if op.is_logarithmic else np.asarray(np.linalg.det(x))


def run_qr(op: Qr, x: HostArray) -> Any:
    if op.q_shape is None:
        return np.linalg.qr(x, "r")
    return np.linalg.qr(x, "complete" if op.shape == x.shape else "reduced")[::-1]


def run_eigh(op: Eigh, x: HostArray) -> Any:
    return _iterated(op, np.linalg.eigh if op.vectors else np.linalg.eigvalsh, np.tril(x))


def run_svd(op: Svd, x: HostArray) -> Any:
    if not op.vectors:
        return _iterated(op, np.linalg.svdvals, x)
    is_full = all(shape[-1] == shape[-2] for shape, _ in op.vectors)
    u, values, vh = _iterated(op, np.linalg.svd, x, is_full)
    return values, u, vh


def run_eig(op: Eig, x: HostArray) -> Any:
    results = _iterated(op, np.linalg.eig, x) if op.vectors else [_iterated(op, np.linalg.eigvals, x)]
    return tuple(result.astype(op.storage.dtype, copy=False) for result in results)


RUNNERS: dict[type, Any] = {
    Cholesky: run_cholesky,
    Determinant: run_determinant,
    Eig: run_eig,
    Eigh: run_eigh,
    Qr: run_qr,
    Solve: run_solve,
    Svd: run_svd,
}
