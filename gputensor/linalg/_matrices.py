"""Checking and converting the operands of `linalg`, and small steps that several functions take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from numpy.linalg import LinAlgError

import gputensor as gt

from .._api import mapping
from .._api.functions import Function
from .._api.parts import in_parts
from .._api.promotion import promoted, widened
from .._api.recording import storage_of_array
from .._api.reductions import in_dtype
from .._array import Array
from .._core.dtypes import DType
from .._core.view import Shape, round_up
from .._graph.linalg import ALIGNMENT, SMALL

_BINADE = Function("binade", "fc", result=mapping.to_real)


def floats(x: Any, op: str) -> tuple[Array, DType]:
    """`x` in the dtype to compute in, and the dtype of the results. Only float16 makes them differ."""
    if not isinstance(x, Array) or x.dtype.kind not in "fc":
        x = promoted(op, x, at_least=float)[0]
    return widened(x), x.dtype


def matrices(x: Any, op: str, *, square: bool = False) -> tuple[Array, DType]:
    array, dtype = floats(x, op)
    return require_matrices(array, op, square=square), dtype


def require_matrices(x: Array, op: str, *, square: bool = False) -> Array:
    if x.ndim < 2 or (square and x.shape[-1] != x.shape[-2]):
        kind = "a square matrix" if square else "a matrix"
        raise LinAlgError(f"{op}: takes {kind} or a stack of them, got shape {x.shape}")
    return x


def in_workspace(function: Callable[..., Sequence[Array]], *arrays: Array, sides: int = 0) -> Sequence[Array]:
    """`function(*arrays)` of a stack of square matrices, in as many parts as a kernel's padded copy needs."""
    a, n = arrays[0], arrays[0].shape[-1]
    if n <= SMALL:
        return function(*arrays)
    padded = n * (round_up(n, ALIGNMENT) + round_up(sides, ALIGNMENT))
    return in_parts(
        function, arrays, a.ndim - 2, max(1, a.device.most_elements(storage_of_array(a)) // padded)
    )


def as_real(x: Array, dtype: DType) -> Array:
    """A real result for operands of `dtype`."""
    return in_dtype(x, mapping.to_real(dtype))


def adjoint(x: Array) -> Array:
    return gt.conj(x).mT if x.dtype.kind == "c" else x.mT


def identities(like: Array, rows: int, columns: int) -> Array:
    """For each matrix of `like`, one with ones on its diagonal."""
    eye = gt.eye(rows, columns, dtype=like.dtype, device=like.device)
    return gt.broadcast_to(eye, (*like.shape[:-2], rows, columns)).copy()


def power_of_two_near(x: Array, axes: Shape) -> Array:
    """The scale that brings the largest element along `axes` near 1, and rounds nothing. Only for kernels."""
    return gt.max(mapping.apply(_BINADE, x), axes, keepdims=True)
