"""The Cholesky and QR factorisations."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import gputensor as gt

from .._api.arguments import as_choice
from .._api.recording import as_dense, record, record_with_siblings, storage_of_array
from .._api.reductions import in_dtype
from .._api.writing import to_be_filled_from
from .._array import Array
from .._graph.linalg import SMALL, Cholesky, Qr, Reflect
from ._matrices import adjoint, identities, in_workspace, matrices, power_of_two_near
from ._solving import inv


class QRResult(NamedTuple):
    Q: Array
    R: Array


def cholesky(x: Any, /, *, upper: bool = False) -> Array:
    """The lower triangle L with `L @ L^H == x`, or with `upper` the U with `U^H @ U == x`.

    Only that triangle of `x` is read. If a matrix is not positive definite, reading the result raises
    `LinAlgError`.

    >>> gt.linalg.cholesky([[4.0, 2.0], [2.0, 10.0]]).tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    a, dtype = matrices(x, "cholesky", square=True)
    (factor,) = in_workspace(_lower_factor, a.mT if upper else a)
    return in_dtype(factor.mT if upper else factor, dtype)


def _lower_factor(a: Array) -> list[Array]:
    return [record(Cholesky(a.shape, storage_of_array(a), "cholesky"), as_dense(a))]


@overload
def qr(x: Any, /, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(x: Any, /, mode: Literal["r"]) -> Array: ...
def qr(x: Any, /, mode: str = "reduced") -> QRResult | Array:
    """Q with orthonormal columns and an upper triangle R, with `Q @ R == x`. The signs are LAPACK's.

    Q is square in `mode` "complete", and has no more columns than `x` in "reduced". "r" gives R alone.

    >>> gt.linalg.qr([[3.0], [4.0]], "r").tolist()
    [[-5.0]]
    """
    if mode == "raw":
        raise NotImplementedError('qr: mode must be "reduced", "complete" or "r"; only NumPy has "raw"')
    as_choice(mode, ("reduced", "complete", "r"), "mode", "qr")
    a, dtype = matrices(x, "qr")
    *batch, rows, columns = a.shape
    inner = rows if mode == "complete" else min(rows, columns)
    has_q = mode != "r"
    if not a.size:
        r, q = gt.zeros((*batch, inner, columns), a.dtype, device=a.device), [identities(a, rows, inner)]
    elif a.device.fuses and max(rows, columns) > SMALL:
        r, *q = _in_panels(a, inner, has_q)
    else:
        op = Qr((*batch, inner, columns), storage_of_array(a), (*batch, rows, inner) if has_q else None)
        r, *q = record_with_siblings(op, as_dense(a))
    return QRResult(in_dtype(q[0], dtype), in_dtype(r, dtype)) if has_q else in_dtype(r, dtype)


def _in_panels(a: Array, inner: int, has_q: bool) -> list[Array]:
    """R, and Q if it is wanted. A panel's reflections act on the rest as one, `I - V @ T @ V^H`."""
    *batch, rows, columns = a.shape
    scale = power_of_two_near(a, (-2,))
    rest = a * (1 / scale)
    r = to_be_filled_from(gt.zeros((*batch, inner, columns), a.dtype, device=a.device), a)
    panels = []
    for first in range(0, min(rows, columns), SMALL):
        width = min(SMALL, *rest.shape[-2:])
        panel, rest, last = as_dense(rest[..., :width]), rest[..., width:], first + width
        packed, overlaps, taus = record_with_siblings(Reflect(panel.shape, storage_of_array(panel)), panel)
        r[..., first:last, first:last] = packed[..., :width, :]
        if not has_q and not rest.size:
            break
        v = gt.tril(packed, -1) + gt.eye(rows - first, width, dtype=a.dtype, device=a.device)
        t = taus[..., None] * inv(overlaps)
        panels.append((first, v, t))
        rest = rest - v @ (adjoint(t) @ (adjoint(v) @ rest))
        r[..., first:last, last:] = rest[..., :width, :]
        rest = rest[..., width:, :]
    r = gt.triu(r * scale)
    if not has_q:
        return [r]
    q = to_be_filled_from(identities(a, rows, inner), a)
    for first, v, t in reversed(panels):
        corner = q[..., first:, first:]
        corner -= v @ (t @ (adjoint(v) @ corner))
    return [r, q]
