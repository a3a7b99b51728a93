"""What follows from dropping the small singular values: ranks, pseudo-inverses and least squares."""

from __future__ import annotations

from typing import Any

import numpy as np

import gputensor as gt

from .._api.promotion import promoted, widened
from .._api.recording import device_of
from .._api.reductions import in_dtype
from .._array import Array
from ._matrices import adjoint, as_real, floats, matrices
from ._norms import squared_lengths
from ._spectra import singular


def _for_each_matrix(tolerance: Any, values: Array, op: str) -> Any:
    """A number or an array of them, ready to broadcast against the singular values."""
    if isinstance(tolerance, int | float):
        return tolerance
    device_of(op, tolerance, values)
    return gt.asarray(tolerance, values.dtype, device=values.device)[..., None]


def _are_kept(a: Array, values: Array, rtol: Any, op: str) -> Array:
    if rtol is None:
        rtol = max(a.shape[-2:]) * float(np.finfo(a.dtype).eps)
    return gt.greater(values, _for_each_matrix(rtol, values, op) * values[..., :1])


def _require_one(op: str, **tolerances: Any) -> None:
    if all(tolerance is not None for tolerance in tolerances.values()):
        raise ValueError(f"{op}: takes {' or '.join(tolerances)}, got both")


def _divided_rows(x: Array, values: Array, are_kept: Array) -> Array:
    return gt.where(are_kept[..., None], x / values[..., None], 0)


def matrix_rank(x: Any, /, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """How many singular values exceed `tol`, or `rtol` times the largest: by default `max(M, N) * eps`.

    >>> gt.linalg.matrix_rank([[1.0, 2.0], [2.0, 4.0]]).item()
    1
    """
    op = "matrix_rank"
    _require_one(op, tol=tol, rtol=rtol)
    a, _ = floats(x, op)
    if a.ndim < 2:
        return gt.count_nonzero(gt.any(a))
    (values,) = singular(a, op)
    are_kept = _are_kept(a, values, rtol, op) if tol is None else values > _for_each_matrix(tol, values, op)
    return gt.count_nonzero(are_kept, -1)


def pinv(x: Any, /, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """The pseudo-inverse. Singular values up to `rtol` (or `rcond`) times the largest count as 0.

    The default is `max(M, N) * eps`.
    """
    _require_one("pinv", rcond=rcond, rtol=rtol)
    a, dtype = matrices(x, "pinv")
    values, u, vh = singular(a, "pinv", has_vectors=True)
    are_kept = _are_kept(a, values, rtol if rcond is None else rcond, "pinv")
    return in_dtype(adjoint(vh) @ _divided_rows(adjoint(u), values, are_kept), dtype)


def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """The shortest `x` that minimises `|a @ x - b|`, the squared residuals, the rank and the singular values.

    As in NumPy, there are residuals only if `a` is tall and of full rank, so for a tall one the rank is
    read back. `rcond` is `pinv`'s, and a negative one means `eps`.

    >>> gt.round(gt.linalg.lstsq([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [1.0, 3.0, 5.0])[0]).tolist()
    [1.0, 2.0]
    """
    a, b = promoted("lstsq", a, b, at_least=float)
    if a.ndim != 2 or b.ndim not in (1, 2) or b.shape[0] != a.shape[0]:
        raise np.linalg.LinAlgError(
            f"lstsq: takes a of shape (M, N) and b of shape (M,) or (M, K), got {a.shape} and {b.shape}"
        )
    dtype, (rows, columns) = a.dtype, a.shape
    a, sides = widened(a), widened(b[:, None] if b.ndim == 1 else b)
    if rcond is not None and rcond < 0:
        rcond = float(np.finfo(a.dtype).eps)
    values, u, vh = singular(a, "lstsq", has_vectors=True)
    are_kept = _are_kept(a, values, rcond, "lstsq")
    x = adjoint(vh) @ _divided_rows(adjoint(u) @ sides, values, are_kept)
    rank = gt.count_nonzero(are_kept)
    has_residuals = rows > columns and int(rank) == columns
    residuals = gt.sum(squared_lengths(sides - a @ x), 0) if has_residuals else values[:0].copy()
    x = in_dtype(x[:, 0] if b.ndim == 1 else x, dtype)
    return x, as_real(residuals, dtype), rank, as_real(values, dtype)
