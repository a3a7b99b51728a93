"""On NumPy, the primitives that scan, search and sort."""

from typing import Any

import numpy as np

from .._core.dtypes import HostArray, accumulator
from .._graph.ordering import Compact, CountByTiles, CountKeys, Scan, Search, Sort
from .reductions import in_double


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
        # For float16 it can misorder rows with many repeats, on a CPU with AVX-512.
        wide = keys.astype(accumulator(x.dtype), copy=False)
        return reversed_if_descending(np.sort(wide).astype(x.dtype, copy=False))
    order = np.argsort(keys, kind="stable").astype(np.int64, copy=False)
    if op.gives == "positions":
        return order
    values = np.take_along_axis(x, order, -1)
    return values if op.gives == "values" else (values, order)


def run_count_keys(op: CountKeys, keys: HostArray) -> HostArray:
    (length,) = op.shape
    return np.bincount(keys.astype(np.intp, copy=False), minlength=length)[:length].astype(op.storage.dtype)


def run_search(op: Search, table: HostArray, values: HostArray) -> HostArray:
    if op.finds != "match":
        return np.asarray(np.searchsorted(table, values, op.finds), op.storage.dtype)
    return np.asarray(table.take(np.searchsorted(table, values), mode="clip") == values)


RUNNERS: dict[type, Any] = {
    Compact: run_compact,
    CountByTiles: run_count_by_tiles,
    CountKeys: run_count_keys,
    Scan: run_scan,
    Search: run_search,
    Sort: run_sort,
}
