"""Counting elements into bins."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

import gputensor as gt

from .._api.arguments import as_int
from .._api.creation import as_array
from .._api.parts import boxes
from .._api.recording import as_dense, copy_of, filled, record
from .._api.reductions import as_real_array
from .._api.searching import search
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
    order = "K" if len(given) == 1 and not samples[0]._view.is_contiguous else "C"
    columns = [(copy_of(x, dtypes.uint8) if x.dtype.kind == "b" else x).ravel(order) for x in samples]
    edges = [_edges(x, rule, span) for x, rule, span in zip(columns, bins, ranges)]
    # Along each axis, one more place at either end counts what is in no bin.
    shape = [len(along) + 1 for along in edges]
    tables = [as_array(_thresholds(along, x.dtype), device, op) for x, along in zip(columns, edges)]
    size = math.prod(shape)

    def keys_of(part: slice) -> Array:
        keys, *others = (search(table, x[part], "right") for table, x in zip(tables, columns))
        for places, n in zip(others, shape[1:]):
            keys = copy_of(keys, dtypes.uint32) * n + copy_of(places, dtypes.uint32)
        return copy_of(keys, np.min_scalar_type(size))

    amounts = None if weights is None else _weights(given[-1], samples[0], op)
    counts = _tally_in_parts(keys_of, columns[0], size, amounts)
    counts = counts[1:-1] if len(shape) == 1 else counts.reshape(shape)[1:-1, 1:-1].copy()
    held = [None if device.has_float64 else dtypes.SINGLE_OF_DOUBLE.get(along.dtype) for along in edges]
    if density:
        dtype = dtypes.promote(counts.dtype, float, has_float64=device.has_float64)
        areas = math.prod(np.ix_(*(np.diff(along).astype(float) for along in edges)))
        counts = (
            gt.asarray(counts, dtype)
            / gt.asarray(areas, dtype, device=device)
            / gt.asarray(gt.sum(counts), dtype)
        )
    return [counts, *(as_array(along, device, op, dtype) for along, dtype in zip(edges, held))]


def _edges(x: Array, bins: Any, span: Any) -> HostArray:
    """NumPy's own edges, from as little of the data as decides them."""
    bins = bins.numpy()[()] if isinstance(bins, Array) else bins
    span = None if span is None else [end.item() if isinstance(end, Array) else end for end in span]
    if isinstance(bins, str):
        return np.histogram_bin_edges(x.numpy(), bins, span)
    needs_data = span is None and not np.ndim(bins)
    edges = np.histogram_bin_edges(_extremes(x) if needs_data else np.zeros(0, x.dtype), bins, span)
    if not edges.size or np.any(edges != edges):
        raise ValueError(f"histogram: bins needs at least one edge, and none that is NaN, got {bins!r}")
    return edges


def _thresholds(edges: HostArray, dtype: DType) -> HostArray:
    """The least value of `dtype` in each bin, and past the last. So edges are compared exactly.

    A threshold that no value reaches is left out. NaN sorts last, so it passes them all.
    """
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            near = edges.astype(dtype)
            is_short = near < edges
            is_short[-1] = near[-1] <= edges[-1]  # The last bin includes its end.
            least = np.where(is_short, np.nextafter(near, dtype.type(math.inf)), near)
        if edges[-1] == math.inf:
            least[-1] = math.nan
        return least
    lowest, highest = dtypes.range_of(dtype)
    *starts, end = (min(max(edge, lowest - 1), highest + 1) for edge in edges.tolist())
    whole = [*map(math.ceil, starts), math.floor(end) + 1]
    return np.array([max(value, lowest) for value in whole if value <= highest], dtype)
