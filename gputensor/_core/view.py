"""Strided views of a flat run of elements, and their algebra."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import TypeAlias
from weakref import WeakValueDictionary

Shape: TypeAlias = tuple[int, ...]

MAX_DIMENSIONS = 32
#: Entries in each memo of pure shape arithmetic.
MEMO_SIZE = 4096


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def round_up(a: int, multiple: int) -> int:
    return ceil_div(a, multiple) * multiple


def power_of_two_above(n: int) -> int:
    """The least that is at least `n`."""
    return 1 << (n - 1).bit_length()


def power_of_two_below(n: int) -> int:
    """The greatest that is at most `n`."""
    return 1 << n.bit_length() - 1


def row_major_strides(shape: Sequence[int]) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class View:
    """Element `index` of a view is element `offset + sum(index * strides)` of its base.

    Equal views are one object, so every cache hashes and compares them by identity.
    """

    __slots__ = ("__weakref__", "is_contiguous", "offset", "repeats_elements", "shape", "size", "strides")
    shape: Shape
    strides: Shape
    offset: int
    size: int
    is_contiguous: bool
    #: Whether two indices may name one element, as in a broadcast.
    repeats_elements: bool

    def __new__(cls, shape: Shape, strides: Shape, offset: int = 0) -> View:
        size = prod(shape)
        if size == 0:
            offset = 0
        # A stride that is never taken is 0, so that equal views have equal fields.
        strides = tuple(stride if n > 1 and size else 0 for n, stride in zip(shape, strides))
        with _interning:
            view = _interned.get((shape, strides, offset))
            if view is None:
                if len(shape) > MAX_DIMENSIONS:
                    raise ValueError(f"an array has at most {MAX_DIMENSIONS} dimensions, got {len(shape)}")
                view = object.__new__(cls)
                view.shape, view.strides, view.offset, view.size = shape, strides, offset, size
                steps = zip(shape, strides, row_major_strides(shape))
                view.is_contiguous = size == 0 or all(n == 1 or got == want for n, got, want in steps)
                view.repeats_elements = not view.is_contiguous and _overlaps(shape, strides)
                _interned[shape, strides, offset] = view
        return view

    def __repr__(self) -> str:
        return f"View({self.shape}, {self.strides}, {self.offset})"

    @property
    def unrepeated_size(self) -> int:
        """The size without the axes that are broadcast."""
        return prod(n for n, stride in zip(self.shape, self.strides) if stride)

    def covers(self, size: int) -> bool:
        """Whether this is all of a base of `size` elements, in order."""
        return self.is_contiguous and self.offset == 0 and self.size == size

    def permute(self, axes: Sequence[int]) -> View:
        return _permuted(self, tuple(axes))

    def narrow(self, axis: int, start: int, length: int, step: int = 1) -> View:
        return _narrowed(self, axis, start, length, step)

    def broadcast_to(self, shape: Shape) -> View:
        """The caller has checked that the shapes broadcast."""
        return self if shape == self.shape else _stretched(self, shape)

    def split(self, shape: Shape) -> View:
        """Reshape in a way that needs no copy, such as splitting axes or adding ones."""
        view = reshaped(self, shape)
        assert view is not None, (self, shape)
        return view


_interned: WeakValueDictionary[tuple[Shape, Shape, int], View] = WeakValueDictionary()
_interning = threading.RLock()


def _overlaps(shape: Shape, strides: Shape) -> bool:
    reach = 0
    for stride, n in sorted((abs(stride), n) for stride, n in zip(strides, shape) if n > 1):
        if stride <= reach:
            return True
        reach += stride * (n - 1)
    return False


@lru_cache(MEMO_SIZE)
def _permuted(view: View, axes: Shape) -> View:
    return View(tuple(view.shape[a] for a in axes), tuple(view.strides[a] for a in axes), view.offset)


@lru_cache(MEMO_SIZE)
def _narrowed(view: View, axis: int, start: int, length: int, step: int) -> View:
    shape, strides = list(view.shape), list(view.strides)
    shape[axis], strides[axis] = length, strides[axis] * step
    return View(tuple(shape), tuple(strides), view.offset + start * view.strides[axis])


@lru_cache(MEMO_SIZE)
def _stretched(view: View, shape: Shape) -> View:
    return View(shape, (0,) * (len(shape) - len(view.shape)) + view.strides, view.offset)


@lru_cache(MEMO_SIZE)
def dense(shape: Shape) -> View:
    return View(shape, row_major_strides(shape))


def merge_axes(shape: Shape, strides: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """The fewest axes that walk the same elements in the same order, for several operands at once."""
    axes: list[tuple[int, Shape]] = []
    for axis, n in enumerate(shape):
        steps = tuple(operand[axis] for operand in strides)
        if n == 1:
            continue
        if axes and all(outer == inner * n for outer, inner in zip(axes[-1][1], steps)):
            axes[-1] = (axes[-1][0] * n, steps)
        else:
            axes.append((n, steps))
    return tuple(n for n, _ in axes), [tuple(steps[i] for _, steps in axes) for i in range(len(strides))]


@lru_cache(MEMO_SIZE)
def reshaped(view: View, shape: Shape) -> View | None:
    """`view` in another shape of the same size, or None if that takes a copy."""
    return compose(dense(shape), view)


@lru_cache(MEMO_SIZE)
def compose(outer: View, inner: View) -> View | None:
    """One view equal to `outer` applied to a dense copy of `inner`, or None if there is none."""
    if outer.size == 0:
        return dense(outer.shape)
    shape, (strides,) = merge_axes(inner.shape, [inner.strides])
    places = row_major_strides(shape)

    def coordinates(flat: int) -> list[int]:
        return [flat // place % n for place, n in zip(places, shape)]

    first = coordinates(outer.offset)
    lowest, highest = list(first), list(first)
    composed = []
    for n, stride in zip(outer.shape, outer.strides):
        step = [after - before for after, before in zip(coordinates(outer.offset + stride), first)]
        composed.append(sum(move * inner_stride for move, inner_stride in zip(step, strides)))
        for axis, move in enumerate(step):
            (highest if move > 0 else lowest)[axis] += move * (n - 1)
    # The map is linear only while no coordinate of `inner` carries into the next.
    if any(low < 0 or high >= n for low, high, n in zip(lowest, highest, shape)):
        return None
    offset = inner.offset + sum(at * stride for at, stride in zip(first, strides))
    return View(outer.shape, tuple(composed), offset)


def split_to_compose(outer: View, inner: View) -> Shape:
    """The shape of `outer` with its axes cut where they run across an axis of `inner`."""
    places = row_major_strides(merge_axes(inner.shape, [inner.strides])[0])
    shape = []
    for n, stride in zip(outer.shape, outer.strides):
        for place in places:
            part = place // stride if stride > 0 and place % stride == 0 else 1
            if 1 < part < n and n % part == 0:
                shape.append(n // part)
                n = part
        shape.append(n)
    return tuple(shape) if len(shape) <= MAX_DIMENSIONS else outer.shape


def box_in_base(view: View, size: int) -> list[tuple[int, int, int]] | None:
    """If the view is a box in a dense base of `size`: each axis that it steps along, its start and extent."""
    box = []
    for axis, (n, stride) in enumerate(zip(view.shape, view.strides)):
        if n > 1:
            if stride <= 0 or size % stride or view.offset % size // stride + n > size // stride:
                return None
            box.append((axis, view.offset % size // stride, size // stride))
            size = stride
    return box if size == 1 else None
