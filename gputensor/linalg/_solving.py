"""Linear systems, inverses and determinants."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import Any, NamedTuple

import gputensor as gt

from .._api.arguments import broadcast_shapes
from .._api.promotion import promoted, widened
from .._api.recording import as_dense, device_of, record, record_with_siblings, storage_of_array
from .._api.reductions import in_dtype
from .._array import Array
from .._core.view import round_up
from .._graph.linalg import ALIGNMENT, SMALL, Determinant, Solve
from ._matrices import as_real, in_workspace, matrices, require_matrices


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def solve(x1: Any, x2: Any, /) -> Array:
    """The `x` for which `x1 @ x == x2`. `x2` is a vector only if it has one axis. Stacks broadcast.

    If a matrix is singular, reading the result raises `LinAlgError`.

    >>> gt.linalg.solve([[2.0, 1.0], [0.0, 4.0]], [4.0, 8.0]).tolist()
    [1.0, 2.0]
    """
    a, b = x1, x2
    device_of("solve", a, b)
    if not (isinstance(a, Array) and isinstance(b, Array) and a.dtype == b.dtype and a.dtype.kind in "fc"):
        a, b = promoted("solve", a, b, at_least=float)
    n = require_matrices(a, "solve", square=True).shape[-1]
    if not b.ndim or b.shape[-min(b.ndim, 2)] != n:
        raise ValueError(
            f"solve: for x1 of shape {a.shape}, x2 must have shape ({n},) or (..., {n}, K), got {b.shape}"
        )
    solution = _solve(widened(a), widened(b[:, None] if b.ndim == 1 else b))
    return in_dtype(solution[..., 0] if b.ndim == 1 else solution, a.dtype)


def _solve(a: Array, b: Array) -> Array:
    if a.shape[:-2] != b.shape[:-2]:
        batch = broadcast_shapes("solve", a.shape[:-2], b.shape[:-2])
        n, sides = b.shape[-2:]
        b = gt.broadcast_to(b, (*batch, n, sides))
        if prod(a.shape[:-2]) == 1 < prod(batch):
            # Against a single matrix, a stack is just more right-hand sides.
            wide = _solve(gt.reshape(a, (n, n)), gt.reshape(gt.moveaxis(b, -2, 0), (n, prod(batch) * sides)))
            return gt.moveaxis(gt.reshape(wide, (n, *batch, sides)), 0, -2).copy()
        a = gt.broadcast_to(a, (*batch, n, n))
    n, sides = b.shape[-2:]
    if (
        n > SMALL
        and sides > 1
        and n * round_up(sides, ALIGNMENT) > a.device.most_elements(storage_of_array(a))
    ):
        return gt.concat([_solve(a, b[..., : sides // 2]), _solve(a, b[..., sides // 2 :])], axis=-1)
    return in_workspace(partial(_solution, "solve"), a, b, sides=sides)[0]


def _solution(op: str, *arrays: Array) -> list[Array]:
    return [record(Solve(arrays[-1].shape, storage_of_array(arrays[0]), op), *map(as_dense, arrays))]


def inv(x: Any, /) -> Array:
    """The inverse of each matrix. If one is singular, reading the result raises `LinAlgError`."""
    return inverse(x, "inv")


def inverse(x: Any, op: str) -> Array:
    a, dtype = matrices(x, op, square=True)
    return in_dtype(in_workspace(partial(_solution, op), a, sides=a.shape[-1])[0], dtype)


def det(x: Any, /) -> Array:
    """The determinant of each matrix.

    >>> round(gt.linalg.det([[1.0, 2.0], [3.0, 4.0]]).item(), 5)
    -2.0
    """
    a, dtype = matrices(x, "det", square=True)
    if not a.size:
        return gt.ones(a.shape[:-2], dtype, device=a.device)
    return in_dtype(in_workspace(partial(_determinant, is_logarithmic=False), a)[0], dtype)


def slogdet(x: Any, /) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its size: 0 and -inf for a singular matrix."""
    a, dtype = matrices(x, "slogdet", square=True)
    if a.size:
        sign, logarithm = in_workspace(partial(_determinant, is_logarithmic=True), a)
    else:
        sign, logarithm = det(a), gt.zeros(a.shape[:-2], device=a.device)
    return SlogdetResult(in_dtype(sign, dtype), as_real(logarithm, dtype))


def _determinant(a: Array, *, is_logarithmic: bool) -> list[Array]:
    op = Determinant(a.shape[:-2], storage_of_array(a), a.shape[-1], is_logarithmic)
    return record_with_siblings(op, as_dense(a))
