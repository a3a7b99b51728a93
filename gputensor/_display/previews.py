"""Reducing an array, on its device, to the few numbers that a picture of it needs.

No large intermediate is kept in a variable or used twice, so each fuses into its reduction and takes no
memory.
"""

from __future__ import annotations

from math import inf, prod
from typing import NamedTuple

import gputensor as gt

from .._array import Array
from .._core import dtypes
from .._core.view import Shape, View, ceil_div

#: The most points of a line, and the most cells along each side of a picture.
POINTS = 512
CELLS = 256


class Extremes(NamedTuple):
    """0-d arrays. NaN takes no part in the first two, and complex numbers count by their magnitude."""

    least: Array
    greatest: Array
    nans: Array | None


class Blocks(NamedTuple):
    """An axis as `number` blocks, `step` apart. They overlap a little unless the step divides it."""

    number: int
    step: int
    length: int


def blocks_of(n: int, most: int) -> Blocks:
    shortest = ceil_div(n, most)
    steps = range(shortest, shortest + min(shortest // 2, 4096) + 1)
    step = min(steps, key=lambda step: n % step / step)
    return Blocks(n // step, step, step + n % step)


def extremes(x: Array) -> Extremes:
    if x.dtype.kind not in "fc":
        return Extremes(gt.min(x), gt.max(x), None)
    least = gt.min(gt.where(gt.isnan(x), inf, _real(x)))
    greatest = gt.max(gt.where(gt.isnan(x), -inf, _real(x)))
    return Extremes(least, greatest, gt.count_nonzero(gt.isnan(x)))


def envelope(x: Array) -> tuple[Array, Array]:
    """The least and greatest finite value of each block of a vector, so that no spike is lost."""
    windows = _windows(x, [blocks_of(x.size, POINTS)])
    return gt.min(_finite_or(windows, inf), axis=1), gt.max(_finite_or(windows, -inf), axis=1)


def block_means(x: Array) -> Array:
    """The mean of the finite values in each block of the first two axes, or NaN where there is none."""
    windows = _windows(x, [blocks_of(n, CELLS) for n in x.shape[:2]])
    terms = prod(windows.shape[-2:])
    # Dividing first keeps a sum of large values finite.
    means = gt.sum(_finite_or(windows, 0.0) * (1 / terms), axis=(-2, -1))
    if x.dtype.kind not in "fc":
        return means
    finite = gt.sum(gt.isfinite(windows), axis=(-2, -1), dtype=means.dtype)
    return gt.where(finite > 0, means * (terms / finite), gt.nan)


def _windows(x: Array, blocks: list[Blocks]) -> Array:
    """A view in which the leading axes count blocks, and new last axes run through a block."""
    view, rest = x._view, slice(len(blocks), None)
    shape: Shape = (*(axis.number for axis in blocks), *view.shape[rest], *(axis.length for axis in blocks))
    steps = (axis.step * stride for axis, stride in zip(blocks, view.strides))
    return x._with_view(View(shape, (*steps, *view.strides[rest], *view.strides[: len(blocks)]), view.offset))


def _real(x: Array) -> Array:
    return gt.abs(x) if x.dtype.kind == "c" else x


def _finite_or(x: Array, otherwise: float) -> Array:
    is_wide = x.dtype.itemsize >= 8 and x.dtype != dtypes.complex64 and x.device.has_float64
    values = gt.astype(_real(x), dtypes.float64 if is_wide else dtypes.float32)
    return gt.where(gt.isfinite(x), values, otherwise) if x.dtype.kind in "fc" else values
