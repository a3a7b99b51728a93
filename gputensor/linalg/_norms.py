"""Norms and condition numbers."""

from __future__ import annotations

from math import inf
from numbers import Real
from typing import Any

import gputensor as gt

from .._api.arguments import as_axes
from .._api.reductions import Axes, fold
from .._array import Array
from .._core.view import Shape
from ._matrices import as_real, floats, identities, matrices
from ._solving import inverse, slogdet
from ._spectra import singular

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, inf, -inf)


def squared_lengths(x: Array) -> Array:
    return gt.square(gt.real(x)) + gt.square(gt.imag(x)) if x.dtype.kind == "c" else x * x


def _extreme(sizes: Array, order: float, axes: Shape, keepdims: bool, op: str) -> Array:
    """The largest if `order` is positive, which is 0 if there are none. Else the smallest."""
    if order > 0:
        return fold(sizes, "maximum", 0, axes, sizes.dtype, keepdims)
    if not all(sizes.shape[axis] for axis in axes):
        raise ValueError(f"{op}: ord={order} takes the smallest of no elements; only a positive ord can")
    return gt.min(sizes, axes, keepdims=keepdims)


def _vector_norm(x: Array, order: Any, axes: Shape, keepdims: bool, op: str) -> Array:
    if not isinstance(order, Real):
        raise ValueError(f"{op}: the ord of a vector norm is a number, got {order!r}")
    power = float(order)
    if power == 2:
        return gt.sqrt(gt.sum(squared_lengths(x), axes, keepdims=keepdims))
    if power == 0:
        return gt.count_nonzero(x, axes, keepdims=keepdims)
    if power == 1:
        return gt.sum(gt.abs(x), axes, keepdims=keepdims)
    if abs(power) == inf:
        return _extreme(gt.abs(x), power, axes, keepdims, op)
    return gt.sum(gt.abs(x) ** power, axes, keepdims=keepdims) ** (1 / power)


def _matrix_norm(x: Array, order: Any, op: str) -> Array:
    if order not in _MATRIX_ORDERS:
        raise ValueError(f"{op}: the ord of a matrix norm is one of {_MATRIX_ORDERS}, got {order!r}")
    if order == "fro":
        return _vector_norm(x, 2, (x.ndim - 2, x.ndim - 1), False, op)
    if order == "nuc":
        return gt.sum(singular(x, op)[0], -1)
    sizes = singular(x, op)[0] if abs(order) == 2 else gt.sum(gt.abs(x), -2 if abs(order) == 1 else -1)
    return _extreme(sizes, order, (x.ndim - 2,), False, op)


def vector_norm(x: Any, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """`sum(abs(x) ** ord) ** (1 / ord)` over `axis`. 0 counts what is not zero, and inf takes the largest.

    >>> gt.linalg.vector_norm([3.0, 4.0]).item()
    5.0
    """
    x, dtype = floats(x, "vector_norm")
    return as_real(_vector_norm(x, ord, as_axes(axis, x.ndim, "vector_norm"), keepdims, "vector_norm"), dtype)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """The norm of each matrix: "fro", "nuc", or a number.

    1, 2 and inf take the largest column sum, singular value and row sum, and their negatives the smallest.
    """
    x, dtype = matrices(x, "matrix_norm")
    result = as_real(_matrix_norm(x, "fro" if ord is None else ord, "matrix_norm"), dtype)
    return result[..., None, None] if keepdims else result


def norm(x: Any, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` over one axis and `matrix_norm` over two. By default, the 2-norm of all elements."""
    x, dtype = floats(x, "norm")
    axes = as_axes(axis, x.ndim, "norm")
    if len(axes) not in (1, 2) and (ord is not None or axis is not None):
        raise ValueError(f"norm: takes one axis or two, got axes {axes}; vector_norm takes any number")
    if ord is None or len(axes) == 1:
        return as_real(_vector_norm(x, 2 if ord is None else ord, axes, keepdims, "norm"), dtype)
    result = as_real(
        _matrix_norm(gt.moveaxis(x, axes, (-2, -1)), "fro" if ord == "f" else ord, "norm"), dtype
    )
    return gt.expand_dims(result, axes) if keepdims else result


def cond(x: Any, p: float | str | None = None) -> Array:
    """The norm `p` of each matrix times that of its inverse, or inf if it has none. By default `p` is 2."""
    is_spectral = p in (None, 2, -2)
    a, dtype = matrices(x, "cond", square=not is_spectral)
    if not all(a.shape[-2:]):
        raise gt.linalg.LinAlgError(f"cond: takes matrices that are not empty, got shape {a.shape}")
    if is_spectral:
        (values,) = singular(a, "cond")
        largest, smallest = values[..., 0], values[..., -1]
        is_singular, ratio = largest == 0, smallest / largest if p == -2 else largest / smallest
    else:
        is_singular = slogdet(a).sign == 0
        regular = gt.where(is_singular[..., None, None], identities(a, *a.shape[-2:]), a)
        ratio = _matrix_norm(a, p, "cond") * _matrix_norm(inverse(regular, "cond"), p, "cond")
    return as_real(gt.where(is_singular, inf, ratio), dtype)
