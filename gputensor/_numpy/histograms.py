"""Counting elements into bins."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_int
from .._api.parts import boxes
from .._api.recording import as_dense, copy_of, filled, record
from .._api.reductions import as_real_array
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType, HostArray
from .._core.storage import storage_of
from .._graph.ordering import INDEX_STORAGE, CountKeys
from . import operands
from .grouping import tally

__all__ = ["bincount", "digitize", "histogram", "histogram2d"]


def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs, or the sum of its weights. It waits for the greatest.

    >>> gt.bincount(gt.asarray([3, 1, 3])).tolist()
    [0, 1, 0, 2]
    """
    keys, *given = operands.several("bincount", x, *[weights] * (weights is not None))
    if keys.dtype.kind not in "biu" and keys.size:
        raise TypeError(f"bincount: takes integers, got {keys.dtype}")
    keys = operands.vector(keys, "x", "bincount")
    # Read as unsigned, a negative key is huge, so one pass finds both faults.
    highest = (
        int(gt.max(copy_of(keys, dtypes.uint64) if keys.dtype.kind == "i" else keys)) if keys.size else -1
    )
    if highest >= 2**31 or as_int(minlength, "minlength", "bincount") < 0:
        lowest, highest = _extremes(keys).tolist() or (0, -1)
        raise ValueError(
            f"bincount: x and minlength must be from 0 to 2**31, got {lowest} to {highest}, and {minlength}"
        )
    floats = operands.floating(_weights(given[0], keys, "bincount"), "bincount") if given else None
    return _tally_in_parts(lambda part: keys[part], keys, max(highest + 1, int(minlength)), floats)


def _tally_in_parts(keys_of: Callable[[slice], Array], x: Array, length: int, weights: Array | None) -> Array:
    """Keys and sums may be wider than the data `x`, so a large one is counted a part at a time."""
    most = x.device.most_elements(storage_of(dtypes.uint64))
    if x.size <= most:
        return _tally(keys_of(slice(None)), length, weights)
    return reduce(
        gt.add,
        (
            _tally(keys_of(part), length, weights if weights is None else weights[part].copy())
            for (part,) in boxes((x.size,), most)
        ),
    )


def _tally(keys: Array, length: int, weights: Array | None) -> Array:
    """Keys run from 0 to `length`, and `length` itself is not counted."""
    if weights is not None:
        return tally(keys, length, weights)  # Atomics would add floats in another order on each run.
    if not keys.size or not length:
        return filled(keys.device, (length,), 0, dtypes.int64)
    return record(CountKeys((length,), INDEX_STORAGE), as_dense(keys))


def _extremes(x: Array) -> HostArray:
    return gt.stack([gt.min(x), gt.max(x)]).numpy() if x.size else np.zeros(0, x.dtype)


def _weights(weights: Array, x: Array, op: str) -> Array:
    if weights.shape != x.shape:
        raise ValueError(f"{op}: weights must have the data's shape {x.shape}, got {weights.shape}")
    return operands.promoted(op, weights.ravel(), at_least=int)[0]


def digitize(x: Any, bins: Any, right: bool = False) -> Array:
    """The number of the bin that holds each element, for edges that rise or fall. It waits to check them."""
    values, edges = operands.several("digitize", x, bins)
    edges = operands.vector(edges, "bins", "digitize")
    if gt.all(edges[1:] >= edges[:-1]):
        return gt.searchsorted(edges, values, "left" if right else "right")
    if not gt.all(edges[1:] <= edges[:-1]):
        raise ValueError("digitize: bins must be in rising or in falling order")
    return len(edges) - gt.searchsorted(edges[::-1], values, "left" if right else "right")


def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, Array]:
    """The count in each bin, and the edges. `bins` is their number, their edges, or a rule such as "auto".

    With no `range` it waits for the least and greatest element. A rule reads all of them back.

    >>> [part.tolist() for part in gt.histogram(gt.asarray([0.0, 1.0, 1.5, 4.0]), 2)]
    [[3, 1], [0.0, 2.0, 4.0]]
    """
    counts, edges = _histogram("histogram", [a], [bins], [range], density, weights)
    return counts, edges


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, Array, Array]:
    """The count in each cell of a grid, as floats, and the edges along `x` and along `y`."""
    is_pair = not np.isscalar(bins) and len(bins) == 2
    ranges = (None, None) if range is None else range
    counts, down, across = _histogram(
        "histogram2d", [x, y], bins if is_pair else [bins] * 2, ranges, density, weights
    )
    return operands.floating(counts, "histogram2d"), down, across


def _histogram(
    op: str, data: list[Any], bins: Any, ranges: Any, density: bool | None, weights: Any
) -> list[Array]:
    given = operands.several(op, *data, *[weights] * (weights is not None))
    samples = [as_real_array(x, op) for x in given[: len(data)]]
    if samples[0].shape != samples[-1].shape:
        raise ValueError(f"{op}: x and y must have one shape, got {samples[0].shape} and {samples[-1].shape}")
    operands.device_within(op, samples[0], bins, ranges)
    device = samples[0].device
    # Elements that are paired with no others may be taken as they lie in memory.
    order = "K" if len(given) == 1 else "C"
    columns = [gt.asarray(x, gt.uint8 if x.dtype == gt.bool else None).ravel(order) for x in samples]
    edges = [_edges(x, rule, span) for x, rule, span in zip(columns, bins, ranges)]
    shape = [len(along) - 1 for along in edges]

    def keys_of(part: slice) -> Array:
        keys, is_inside = _bin_numbers(columns[0][part], edges[0])
        for x, along in zip(columns[1:], edges[1:]):
            numbers, is_binned = _bin_numbers(x[part], along)
            keys, is_inside = keys * (len(along) - 1) + numbers, is_inside & is_binned
        outside = math.prod(shape)
        return copy_of(gt.where(is_inside, keys, outside), np.min_scalar_type(outside))

    amounts = None if weights is None else _weights(given[-1], samples[0], op)
    counts = _tally_in_parts(keys_of, columns[0], math.prod(shape), amounts).reshape(shape)
    held = [None if device.has_float64 else dtypes.SINGLE_OF_DOUBLE.get(along.dtype) for along in edges]
    if density:
        dtype = dtypes.promote(counts.dtype, float, has_float64=device.has_float64)
        areas = math.prod(np.ix_(*(np.diff(along).astype(float) for along in edges)))
        counts = (
            gt.asarray(counts, dtype)
            / gt.asarray(areas, dtype, device=device)
            / gt.asarray(gt.sum(counts), dtype)
        )
    return [counts, *(gt.asarray(along, dtype, device=device) for along, dtype in zip(edges, held))]


def _edges(x: Array, bins: Any, span: Any) -> HostArray:
    """NumPy's own edges, from as little of the data as decides them."""
    bins = bins.numpy()[()] if isinstance(bins, Array) else bins
    span = None if span is None else [end.item() if isinstance(end, Array) else end for end in span]
    if isinstance(bins, str):
        return np.histogram_bin_edges(x.numpy(), bins, span)
    needs_data = span is None and not np.ndim(bins)
    return np.histogram_bin_edges(_extremes(x) if needs_data else np.zeros(0, x.dtype), bins, span)


def _bin_numbers(x: Array, edges: HostArray) -> tuple[Array, Array]:
    """The bin of each element, and whether it has one. Edges are compared exactly, in the dtype of `x`."""
    starts, end = _rounded(edges[:-1], x.dtype, 1), _rounded(edges[-1:], x.dtype, -1)
    passed = gt.astype(gt.searchsorted(gt.asarray(starts, device=x.device), x, "right"), gt.uint32)
    return passed - 1, (passed > 0) & (x <= end.item() if end.size else False)


def _rounded(edges: HostArray, dtype: DType, direction: int) -> HostArray:
    """Each edge as the nearest value of `dtype` in a direction. One that has none is left out."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            near = edges.astype(dtype)
            is_short = near < edges if direction > 0 else near > edges
            return np.where(is_short, np.nextafter(near, dtype.type(direction * math.inf)), near)
    limits, whole = np.iinfo(dtype), math.ceil if direction > 0 else math.floor
    reached = [
        edge for edge in edges.tolist() if (edge <= limits.max if direction > 0 else edge >= limits.min)
    ]
    return np.array([whole(min(max(edge, limits.min), limits.max)) for edge in reached], dtype)
