"""Combining the values that share a key: they are sorted together, and each run is folded as a tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gputensor as gt

from .._api import indexed, writing
from .._api.generated import counter
from .._api.recording import copy_of, positions
from .._api.sorting import sorted_along
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.view import dense
from . import operands

Combine = Callable[[Any, Any], Array]

#: With no more bins than this, comparing every key with each is quicker than sorting the keys.
_MAX_COMPARED_BINS = 32
#: The functions that pick one of two values, and whether that is the greater.
_RISES = {"maximum": True, "fmax": True, "minimum": False, "fmin": False}


def tally(keys: Array, length: int, weights: Array) -> Array:
    """For each number below `length`, the sum of its weights among the 1-D `keys`.

    Keys run from 0 to `length`, and `length` itself is not counted.
    """
    narrowest = next(
        dtype for dtype in (dtypes.uint8, dtypes.uint16, dtypes.uint32) if length <= dtypes.range_of(dtype)[1]
    )
    keys = copy_of(keys, narrowest)
    if keys.device.fuses and length <= _MAX_COMPARED_BINS:
        hits = positions(keys.device, (length, 1), narrowest) == keys
        return gt.sum(gt.where(hits, weights, 0), 1, weights.dtype)
    totals = writing.to_be_filled_from(gt.zeros(length + 1, weights.dtype, device=keys.device), keys, weights)
    indexed.scatter(totals, *_running(keys, operands.widened(weights), gt.add))
    return totals[:-1]


def update_at(x: Array, key: Any, value: Any, function: Combine, combine: Combine) -> None:
    """Apply `function` to each element of `x[key]` and what `combine` makes of all the values for it."""
    op = f"{function.__name__}.at"
    places = copy_of(counter(x.device, x.size, dense(x.shape))[key])
    _, value = operands.promoted(op, x[(slice(0),) * x.ndim], value)
    values = gt.reshape(writing.fitted(operands.widened(value), places.shape, op), -1)
    if x.dtype.kind in "iu" and values.dtype.kind in "iu" and function.__name__ in _RISES:
        combine = _wrapping(function, x.dtype, values.dtype)
    places, totals = _running(gt.reshape(places, -1), values, combine)
    with writing.flattened(x, op) as flat:
        indexed.scatter(flat, places, function(indexed.gather(flat, places), totals))


def _wrapping(extreme: Combine, narrow: DType, wide: DType) -> Combine:
    """How to combine integers for a target that wraps each winner before it meets the next value.

    A value beyond the target's range wins against all before it. What it leads to is kept beyond that range,
    where it also wins against the target's own element.
    """
    rises = _RISES[extreme.__name__]
    bound, span = dtypes.range_of(narrow)[rises], 2 ** (8 * narrow.itemsize) * (1 if rises else -1)
    if bound == dtypes.range_of(wide)[rises]:
        return extreme
    is_beyond = gt.greater if rises else gt.less

    def combine(earlier: Array, later: Array) -> Array:
        restarted = extreme(copy_of(earlier, narrow), later) + span
        joint = gt.where(is_beyond(earlier, bound), restarted, extreme(earlier, later))
        return gt.where(is_beyond(later, bound), later, joint)

    return combine


def _running(keys: Array, values: Array, combine: Combine) -> tuple[Array, Array]:
    """The keys in order, and for each the fold of its run so far. A scatter keeps the last of each run."""
    keys, order = sorted_along(keys, 0, False, "both", "sort")
    values = indexed.gather(values, order)
    reach = 1
    while reach < keys.size:
        later = values[reach:]
        later[...] = gt.where(keys[reach:] == keys[:-reach], combine(values[:-reach], later), later)
        reach *= 2
    return keys, values
