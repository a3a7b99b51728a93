"""On NumPy, the primitives that scan, search and sort."""

from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.ordering import ArgReduce, Average, Compact, CountByTiles, Scan, Search, Sort, Variance
from .general import in_double


def run_average(op: Average, x: HostArray) -> HostArray:
    total = np.asarray(np.add.reduce(x, tuple(range(len(op.shape), x.ndim)), in_double(op.accumulator)))
    total.real /= op.divisor
    if total.dtype.kind == "c":
        total.imag /= op.divisor
    return total.astype(op.storage.dtype)


def run_variance(op: Variance, x: HostArray) -> HostArray:
    spread = np.var(x, tuple(range(len(op.shape), x.ndim)), np.float64)
    return np.asarray(spread * (op.terms / op.divisor), op.storage.dtype)


def run_arg_reduce(op: ArgReduce, x: HostArray) -> HostArray:
    find = np.argmax if op.function == "maximum" else np.argmin
    return np.asarray(find(x.reshape(*op.shape, -1), axis=-1), op.storage.dtype)


def run_scan(op: Scan, x: HostArray) -> HostArray:
    prefixes = getattr(np, op.function).accumulate(
        np.moveaxis(x, -1, op.axis), op.axis, in_double(op.accumulator)
    )
    return np.asarray(prefixes, op.storage.dtype)


def run_count_by_tiles(op: CountByTiles, mask: HostArray) -> HostArray:
    counts = [np.count_nonzero(mask[start : start + op.tile]) for start in range(0, mask.size, op.tile)]
    return np.cumsum(counts, dtype=op.storage.dtype)


def run_compact(op: Compact, mask: HostArray, ends: HostArray) -> HostArray | tuple[HostArray, ...]:
    coordinates = tuple(np.ascontiguousarray(axis, op.storage.dtype) for axis in mask.nonzero())
    return coordinates if op.siblings else coordinates[0]


def run_sort(op: Sort, x: HostArray) -> HostArray | tuple[HostArray, ...]:
    def reversed_if_descending(values: HostArray) -> HostArray:
        return values if not op.descending else -values if values.dtype.kind == "f" else ~values

    keys = reversed_if_descending(x)
    # NumPy's unstable sort is many times faster, and differs only in its zeros and NaNs.
    if op.gives == "values" and (x.dtype.kind != "f" or (np.abs(x) > 0).all()):
        return reversed_if_descending(np.sort(keys))
    order = np.argsort(keys, kind="stable").astype(np.int64, copy=False)
    if op.gives == "positions":
        return order
    values = np.take_along_axis(x, order, -1)
    return values if op.gives == "values" else (values, order)


def run_search(op: Search, table: HostArray, values: HostArray) -> HostArray:
    if op.finds != "match":
        return np.asarray(np.searchsorted(table, values, op.finds), op.storage.dtype)
    return np.asarray(table.take(np.searchsorted(table, values), mode="clip") == values)


RUNNERS: dict[type, Any] = {
    ArgReduce: run_arg_reduce,
    Average: run_average,
    Compact: run_compact,
    CountByTiles: run_count_by_tiles,
    Scan: run_scan,
    Search: run_search,
    Sort: run_sort,
    Variance: run_variance,
}
