"""Working in parts, where a temporary would outgrow one buffer although the operands and results do not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from math import prod

from .._array import Array
from .._core.view import Shape
from . import joining
from .recording import copy_of


def boxes(shape: Shape, most: int) -> list[tuple[slice, ...]]:
    """Keys that cut `shape` into runs of at most `most` elements, in row-major order."""
    axis = next(axis for axis in range(len(shape)) if prod(shape[axis + 1 :]) <= most)
    steps = (*[1] * axis, most // prod(shape[axis + 1 :]), *shape[axis + 1 :])
    cuts = ([slice(first, first + step) for first in range(0, n, step)] for n, step in zip(shape, steps))
    return list(product(*cuts))


def in_parts(
    function: Callable[..., Sequence[Array]], arrays: Sequence[Array], rank: int, most: int
) -> Sequence[Array]:
    """`function(*arrays)`, which maps over `rank` leading axes, on `most` of their places at a time."""
    stack = arrays[0].shape[:rank]
    if prod(stack) <= most:
        return function(*arrays)
    # A part is copied, because a kernel that read it in place would need all of a lazy array stored.
    results = [function(*(copy_of(array[key]) for array in arrays)) for key in boxes(stack, most)]
    return [
        joining.concat(parts, axis=None).reshape(stack + parts[0].shape[rank:]) for parts in zip(*results)
    ]
