"""Diagonals, and the products that are not in the main namespace."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import gputensor as gt

from .._api.arguments import as_axis, as_int
from .._api.promotion import several
from .._array import Array
from ._matrices import identities, require_matrices
from ._solving import inverse


def diagonal(x: Any, /, *, offset: int = 0) -> Array:
    """A read-only view of the diagonal of each matrix that is `offset` places above the main one."""
    return gt.diagonal(x, offset, -2, -1)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Array:
    """The sum of that `diagonal` of each matrix."""
    return gt.trace(x, offset, -2, -1, dtype)


def outer(x1: Any, x2: Any, /) -> Array:
    """The matrix of all products of an element of the vector `x1` and one of the vector `x2`."""
    a, b = several("outer", x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: takes two vectors, got shapes {a.shape} and {b.shape}")
    return a[:, None] * b


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Array:
    """The cross product of the vectors of 3 elements along `axis`. The other axes broadcast."""
    a, b = several("cross", x1, x2)
    if any(x.shape[as_axis(axis, x.ndim, "cross")] != 3 for x in (a, b)):
        raise ValueError(f"cross: axis {axis} must have 3 elements, got shapes {a.shape} and {b.shape}")
    return gt.cross(a, b, axis=axis)


def matrix_power(x: Any, n: int, /) -> Array:
    """Each square matrix multiplied by itself `n` times, by squaring. A negative `n` takes the inverse first.

    >>> gt.linalg.matrix_power([[1, 1], [1, 0]], 10).tolist()
    [[89, 55], [55, 34]]
    """
    op = "matrix_power"
    a, n = require_matrices(several(op, x)[0], op, square=True), as_int(n, "n", op)
    if n == 0:
        return identities(a, *a.shape[-2:])
    power = base = inverse(a, op) if n < 0 else a
    for digit in f"{abs(n):b}"[1:]:
        power = power @ power
        if digit == "1":
            power = power @ base
    return a.copy() if n == 1 else power


def multi_dot(arrays: Iterable[Any]) -> Array:
    """The product of two or more matrices, in the cheapest order. The first and last may be vectors."""
    chain = several("multi_dot", *arrays)
    if len(chain) == 2:
        return gt.dot(*chain)
    if (
        len(chain) < 2
        or any(x.ndim != 2 for x in chain[1:-1])
        or not {chain[0].ndim, chain[-1].ndim} <= {1, 2}
    ):
        raise ValueError(
            "multi_dot: takes two or more matrices, of which the first and last may be vectors, "
            f"got shapes {[x.shape for x in chain]}"
        )
    first, last = chain[0], chain[-1]
    sizes = [
        len(first) if first.ndim == 2 else 1,
        *map(len, chain[1:]),
        last.shape[1] if last.ndim == 2 else 1,
    ]
    # For each stretch of the chain, its fewest multiplications and where it is cut for those.
    best = {(start, start + 1): (0, start) for start in range(len(chain))}
    for length in range(2, len(chain) + 1):
        for start, end in enumerate(range(length, len(chain) + 1)):
            best[start, end] = min(
                (best[start, cut][0] + best[cut, end][0] + sizes[start] * sizes[cut] * sizes[end], cut)
                for cut in range(start + 1, end)
            )

    def product(start: int, end: int) -> Array:
        cut = best[start, end][1]
        return chain[start] if cut == start else product(start, cut) @ product(cut, end)

    return product(0, len(chain))
