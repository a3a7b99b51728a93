"""`add.reduce`, `maximum.accumulate`, `subtract.outer`, `add.at` and their kin."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np

import gputensor as gt

from .._api import host_calls
from .._api.arguments import as_axes, as_axis
from .._api.recording import record, storage_of_array, with_view
from .._api.reductions import as_real_array, forms_for_fold, identity_bytes, with_axes_last
from .._array import Array
from .._core import dtypes
from .._graph.ordering import Scan
from . import grouping, operands, outputs

#: The functions that are associative, and the reduction that each makes.
_REDUCTIONS = {
    "add": "sum",
    "multiply": "prod",
    "maximum": "max",
    "minimum": "min",
    "fmax": "nanmax",
    "fmin": "nanmin",
    "logical_and": "all",
    "logical_or": "any",
}


def methods_of(plain: Callable[..., Array], extended: Callable[..., Any], arity: int) -> dict[str, Any]:
    """Those that have no kernel are NumPy's own, which compute on the host."""
    name = plain.__name__
    methods: dict[str, Any] = {"at": partial(_at, plain)}
    if arity == 2:
        methods |= {
            method: getattr(getattr(np, name), method) for method in ("reduce", "accumulate", "reduceat")
        }
        methods["outer"] = partial(_outer, extended)
    if name in _REDUCTIONS:
        methods["reduce"] = partial(_reduce, _REDUCTIONS[name])
    if name in ("add", "multiply", "maximum", "minimum"):
        methods["accumulate"] = partial(_accumulate, name)
    return methods


def _outer(function: Callable[..., Any], x1: Any, x2: Any, /, **options: Any) -> Any:
    a, b = operands.several(f"{function.__name__}.outer", x1, x2)
    return function(gt.reshape(a, a.shape + (1,) * b.ndim), b, **options)


def _reduce(name: str, x: Any, /, axis: Any = 0, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    x = operands.one(x, name)
    axes = as_axes(axis if x.ndim else None, x.ndim, name)
    if name in ("sum", "prod"):
        return getattr(gt, name)(x, axes, dtype, out=out, **options)
    return getattr(gt, name)(gt.asarray(x, dtype), axes, out=out, **options)


def _accumulate(name: str, x: Any, /, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
    op = f"{name}.accumulate"
    x = operands.one(x, op)
    axis = as_axis(axis, x.ndim, op)
    if name in ("add", "multiply"):
        return outputs.deliver((gt.cumsum if name == "add" else gt.cumprod)(x, axis, dtype), out, op)
    x = as_real_array(gt.asarray(x, dtype), op)
    storage, accumulator = forms_for_fold(storage_of_array(x), name, x.shape[axis], x.dtype)
    loser = inf if name == "minimum" else -inf if x.dtype.kind != "b" else False
    scan = Scan(x.shape, storage, name, accumulator, identity_bytes(loser, accumulator), axis)
    return outputs.deliver(record(scan, with_view(x, with_axes_last(x._view, (axis,)))), out, op)


def _at(function: Callable[..., Array], x: Any, key: Any, /, *values: Any) -> None:
    """`x[key] = function(x[key], *values)`, but once for each time that the key names an element."""
    name = function.__name__
    is_associative = name in (*_REDUCTIONS, "bitwise_and", "bitwise_or")
    is_grouped = isinstance(x, Array) and len(values) == 1 and (is_associative or name == "subtract")
    if is_grouped and not _is_cut_each_time(name, x, values[0]):
        grouping.update_at(x, key, values[0], function, function if is_associative else gt.add)
        return
    host_calls.call(getattr(np, name).at, (x, key, *values), {}, x)


def _is_cut_each_time(name: str, x: Array, value: Any) -> bool:
    """Whether each result loses its fraction, or all but its truth, before the next value is applied."""
    if x.dtype.kind in "fc":
        return False
    kind = outputs.source_dtype(value, dtypes.bool_).kind
    return kind in "fc" or (x.dtype.kind == "b" != kind and not name.startswith(("logical", "bitwise")))
