"""Data that is on the host, as Python's numbers and lists or as another library's array: what it holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import HostArray
from . import foreign

#: The scalars that have no dtype of their own to keep, or none that float32 would lose.
_INTEGER_SCALARS = (int, np.integer, np.bool_)
_PLAIN_SCALARS = (*_INTEGER_SCALARS, float, complex, np.float32)


def read_back(value: Any) -> Any:
    return value.numpy() if isinstance(value, Array) else value


def holds_arrays(obj: Any) -> bool:
    """Whether this is a list with an array of ours in it, at any depth."""
    return isinstance(obj, list | tuple) and Array in _leaf_types(obj)


def is_text_or_dates(value: Any) -> bool:
    """Whether this is data that only NumPy holds: text, dates or records."""
    if hasattr(value, "dtype"):
        return getattr(value.dtype, "kind", "f") not in "biufc"
    return not holds_arrays(value) and np.asarray(value).dtype.kind in "SUMmV"


def has_doubles(values: Iterable[Any]) -> bool:
    """Whether an array of double precision is among them. Python floats keep their digits beside one."""
    return any(isinstance(x, Array | np.ndarray) and x.dtype in dtypes.SINGLE_OF_DOUBLE for x in values)


def leaves_of(obj: Any, containers: tuple[type[Iterable[Any]], ...] = (list, tuple)) -> Iterator[Any]:
    if isinstance(obj, containers):
        for item in obj:
            yield from leaves_of(item, containers)
    else:
        yield obj


def host_values(obj: Any, dtype: dtypes.DType | None, op: str) -> HostArray:
    obj = foreign.on_host(obj)
    if isinstance(obj, np.ma.MaskedArray) and np.ma.is_masked(obj):
        raise TypeError(f"{op}: a mask would be lost; pass array.filled(value)")
    try:
        values = np.asarray(obj, dtype)
    except ValueError as error:
        raise ValueError(f"{op}: {error}") from None
    except OverflowError as error:
        raise OverflowError(f"{op}: {error}; pass a dtype that holds it") from None
    if values.dtype.kind not in "biufc":
        raise TypeError(
            f"{op}: expected numbers of at most 64 bits, got {type(obj).__name__} of dtype {values.dtype}"
        )
    if dtype is not None or values.dtype not in dtypes.SINGLE_OF_DOUBLE:
        return values
    kinds = _leaf_types(obj)
    if kinds and all(issubclass(kind, _INTEGER_SCALARS) for kind in kinds):
        return _mixed_integers(obj, op)
    if all(issubclass(kind, _PLAIN_SCALARS) for kind in kinds):
        with np.errstate(over="ignore"):
            return values.astype(dtypes.SINGLE_OF_DOUBLE[values.dtype])
    return values


def _leaf_types(obj: Any) -> set[type]:
    """The types of what nested lists hold."""
    if not isinstance(obj, list | tuple):
        return {type(obj)}
    kinds = set(map(type, obj))
    is_nested = any(issubclass(kind, list | tuple) for kind in kinds)
    return set().union(*map(_leaf_types, obj)) if is_nested else kinds


def _mixed_integers(obj: Any, op: str) -> HostArray:
    """Signed and unsigned 64-bit integers, which NumPy would round to floats."""
    exact = np.frompyfunc(int, 1, 1)(np.array(obj, object))
    lowest, highest = exact.min(), exact.max()
    if lowest < 0 and highest >= 2**63:
        raise OverflowError(
            f"{op}: no integer dtype holds both {lowest} and {highest}; pass a floating dtype"
        )
    return np.array(exact, dtypes.int64 if highest < 2**63 else dtypes.uint64)
