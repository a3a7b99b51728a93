"""Set functions. Unique values come out ascending, and every NaN is its own value.

They are found by sorting, unless a hash table shows that there are only a few, or they are bytes.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.storage import storage_of
from .._core.view import dense
from .._graph.ordering import INDEX_STORAGE, TALLY_CAPACITY, CountKeys, Tally
from . import elementwise, indexed, joining, logic, parts, promotion, writing
from .creation import as_array
from .cumulative import cumulative_sum, diff
from .manipulation import reshape
from .recording import as_dense, copy_of, filled, record, record_with_siblings, with_view
from .reductions import in_dtype
from .searching import as_comparable, flat_nonzero, search
from .sorting import argsort, sort, sorted_along

__all__ = ["isin", "unique_all", "unique_counts", "unique_inverse", "unique_values"]

#: So few elements are sorted in one dispatch.
_MOST_SORTED = 2048
_SIGN_BIT = 0x80


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_values(x: Array, /) -> Array:
    """The distinct elements, ascending. Like the other `unique_*`, it waits for the device to count them.

    >>> gt.unique_values(gt.asarray([[3, 1], [3, 2]])).tolist()
    [1, 2, 3]
    """
    x = as_array(x, None, "unique_values")
    if _are_many_bytes(x):
        return _counted_bytes(x)[0]
    if few := _few_values(x):
        return few.values
    ascending = _ascending(x)
    return indexed.gather(ascending, _run_starts(_changes(ascending), ascending.size))


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    x = as_array(x, None, "unique_counts")
    if _are_many_bytes(x):
        values, counts, keys = _counted_bytes(x)
        return UniqueCountsResult(values, indexed.gather(counts, keys))
    if few := _few_values(x):
        return UniqueCountsResult(few.values, indexed.gather(few.counts, few.order))
    ascending = _ascending(x)
    starts = _run_starts(_changes(ascending), ascending.size)
    return UniqueCountsResult(indexed.gather(ascending, starts), _run_lengths(starts, ascending.size))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct elements, and for each element of `x` its position among them."""
    x = as_array(x, None, "unique_inverse")
    if few := _few_values(x):
        return UniqueInverseResult(few.values, search(few.values, x, "left"))
    ascending, order = _ascending_and_order(x)
    changes = _changes(ascending)
    values = indexed.gather(ascending, _run_starts(changes, x.size))
    return UniqueInverseResult(values, reshape(_run_numbers(changes, order), x.shape))


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct elements, where each first is in the flattened `x`, the inverse and the counts."""
    x = as_array(x, None, "unique_all")
    if few := _few_values(x):
        firsts, counts = (indexed.gather(unordered, few.order) for unordered in (few.firsts, few.counts))
        return UniqueAllResult(few.values, firsts, search(few.values, x, "left"), counts)
    ascending, order = _ascending_and_order(x)
    changes = _changes(ascending)
    starts = _run_starts(changes, x.size)
    return UniqueAllResult(
        indexed.gather(ascending, starts),
        indexed.gather(order, starts),
        reshape(_run_numbers(changes, order), x.shape),
        _run_lengths(starts, x.size),
    )


def isin(x1: Any, x2: Any, /, assume_unique: bool = False, invert: bool = False) -> Array:
    """Whether each element of `x1` equals some element of `x2`, or with `invert` none.

    NumPy's hint `assume_unique` changes nothing.

    >>> gt.isin(gt.asarray([1, 2, 3]), gt.asarray([3, 1])).tolist()
    [True, False, True]
    """
    found = _is_among(*as_comparable(x1, x2, "isin"))
    return logic.logical_not(found) if invert else found


def _is_among(values: Array, members: Array) -> Array:
    if {values.dtype.kind, members.dtype.kind} == {"i", "u"} and dtypes.uint64 in (
        values.dtype,
        members.dtype,
    ):
        # No dtype holds both. Equal bits are equal numbers only while the top bit is clear.
        values, members = (copy_of(x, dtypes.int64) for x in (values, members))
        return _is_among(values, members) & (values >= 0)
    values, members = promotion.in_common_dtype("isin", values, members)
    if values.dtype.kind == "c":
        return _is_among_complex(values, members)
    return search(sort(members, None), values, "match")


def _is_among_complex(values: Array, members: Array) -> Array:
    """Complex numbers have no order to search in, but the ranks of their parts among the members' do."""
    tables = [(part, sort(part(members), None)) for part in (elementwise.real, elementwise.imag)]

    def keys(z: Array) -> Array:
        # The two ends of a run of equal parts add up to what no value outside the run can give.
        high, low = (
            copy_of(search(table, part(z), "left") + search(table, part(z), "right"), dtypes.uint64)
            for part, table in tables
        )
        return high << 32 | low

    known = sort(keys(members), None)

    def find(z: Array) -> list[Array]:
        return [search(known, keys(z), "match") & (z == z)]

    most = values._device.most_elements(storage_of(values.dtype))
    return parts.in_parts(find, [values], values.ndim, most)[0]


def _are_many_bytes(x: Array) -> bool:
    return x.dtype.itemsize == 1 and _MOST_SORTED < x.size <= MAX_ELEMENTS


def _counted_bytes(x: Array) -> tuple[Array, Array, Array]:
    """The distinct values, the count of every possible one, and where the distinct ones are among those."""
    is_signed = x.dtype.kind == "i"
    keys = copy_of(x, dtypes.uint8) ^ _SIGN_BIT if is_signed else in_dtype(x, dtypes.uint8)
    counts = record(CountKeys((256,), INDEX_STORAGE), with_view(as_dense(keys), dense((x.size,))))
    found = flat_nonzero(copy_of(counts, dtypes.bool_))
    return copy_of(found ^ _SIGN_BIT if is_signed else found, x.dtype), counts, found


class _Few(NamedTuple):
    values: Array
    #: Where each value is in `firsts` and `counts`.
    order: Array
    firsts: Array
    counts: Array


def _few_values(x: Array) -> _Few | None:
    """None if the array has to be sorted after all."""
    if not x._device.fuses or x.dtype.kind == "c" or x.size <= _MOST_SORTED:
        return None
    flat = with_view(as_dense(x), dense((x.size,)))
    number, firsts, counts = record_with_siblings(Tally((), storage_of(dtypes.uint32)), flat)
    found = int(number)
    if found > TALLY_CAPACITY:
        return None
    values, order = sorted_along(indexed.gather(flat, firsts[:found]), 0, False, "both", "unique")
    return _Few(values, order, firsts, counts)


def _ascending(x: Array) -> Array:
    return _ascending_and_order(x)[0] if x.dtype.kind == "c" else sort(x, None)


def _ascending_and_order(x: Array) -> list[Array]:
    """The flattened `x` sorted, and the positions that sort it."""
    if x.dtype.kind != "c":
        return sorted_along(x, None, False, "both", "unique")
    # As NumPy orders them: those with a NaN last, else by the real part and then the imaginary.
    flat = reshape(x, x.size)
    order = argsort(elementwise.imag(flat))
    for key in (elementwise.real(flat), elementwise.isnan(flat)):
        order = indexed.gather(order, argsort(indexed.gather(key, order)))
    return [indexed.gather(flat, order), order]


def _changes(ascending: Array) -> Array:
    """Whether each element after the first differs from the one before it."""
    return ascending[1:] != ascending[:-1]


def _run_starts(changes: Array, size: int) -> Array:
    """Where each run of equal elements starts, among `size` elements."""
    first = filled(changes._device, (min(size, 1),), 0, dtypes.uint32)
    return copy_of(joining.concat([first, copy_of(flat_nonzero(changes), dtypes.uint32) + 1]), dtypes.int64)


def _run_lengths(starts: Array, size: int) -> Array:
    return copy_of(diff(copy_of(starts, dtypes.uint32), append=np.uint32(size)), dtypes.int64)


def _run_numbers(changes: Array, order: Array) -> Array:
    """For each element where it was before sorting, the number of its run."""
    numbers = writing.to_be_filled_from(filled(order._device, order.shape, 0, dtypes.int64), order)
    indexed.scatter(numbers, order[1:], cumulative_sum(changes), is_unique=True)
    return numbers
