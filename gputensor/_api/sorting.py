"""Sorting. Every sort is stable, both zeros are equal, and NaN comes last in either direction."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal

from .._array import Array
from .._core.storage import Storage
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._graph.ordering import INDEX_STORAGE, Sort
from .arguments import as_choice
from .manipulation import flat_or_along
from .recording import as_dense, record_with_siblings, storage_of_array, with_view
from .reductions import as_real_array, with_axes_last

__all__ = ["argsort", "sort"]

#: NumPy's names for its algorithms. A stable sort is a right answer for each.
_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def sort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A copy that is sorted along `axis`, or flattened and sorted if that is None.

    >>> gt.sort(gt.asarray([2.0, gt.nan, 7.0]), descending=True).tolist()
    [7.0, 2.0, nan]
    """
    as_choice(kind, _KINDS, "kind", "sort")
    return sorted_along(x, axis, descending, "values", "sort")[0]


def argsort(
    x: Array,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The positions along `axis` that would sort `x`. Equal elements keep their order.

    >>> gt.argsort(gt.asarray([5, 9, 5, 1]), descending=True).tolist()
    [1, 0, 2, 3]
    """
    as_choice(kind, _KINDS, "kind", "argsort")
    return sorted_along(x, axis, descending, "positions", "argsort")[0]


def sorted_along(
    x: Array, axis: int | None, descending: bool, gives: Literal["values", "positions", "both"], op: str
) -> list[Array]:
    x, axis = flat_or_along(as_real_array(x, op), axis, op)
    rows = as_dense(with_view(x, with_axes_last(x._view, (axis,))))
    sorting, restored = _sort_of(rows.shape, storage_of_array(rows), bool(descending), gives, axis)
    # A result is row-major, so that a reshape of it is a view, as in NumPy.
    return [as_dense(with_view(result, restored)) for result in record_with_siblings(sorting, rows)]


@lru_cache(MEMO_SIZE)
def _sort_of(
    rows: Shape, source: Storage, descending: bool, gives: Literal["values", "positions", "both"], axis: int
) -> tuple[Sort, View]:
    """The primitive, and the view that puts the last axis of its results back at `axis`."""
    last = len(rows) - 1
    restored = dense(rows).permute((*range(axis), last, *range(axis, last)))
    return Sort(rows, INDEX_STORAGE if gives == "positions" else source, descending, gives, source), restored
