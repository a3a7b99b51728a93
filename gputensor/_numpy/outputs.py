"""NumPy's `out=`, for any function, and the keywords and methods that its ufuncs have.

The function runs as it always does, and its result is assigned to `out`. On a GPU that assignment
fuses into the kernel that computes the result.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, update_wrapper
from inspect import Parameter, signature
from typing import Any, TypeVar

import numpy as np

import gputensor as gt

from .._api import writing
from .._api.arguments import as_axes, as_axis, broadcast_shapes
from .._api.recording import device_of
from .._array import Array
from .._core import dtypes
from . import grouping, operands

Function = TypeVar("Function", bound=Callable[..., Any])

#: For each ufunc that is associative, the functions that are its `reduce` and its `accumulate`.
_FOLDS = {
    "add": ("sum", "cumulative_sum"),
    "multiply": ("prod", "cumulative_prod"),
    "maximum": ("max", None),
    "minimum": ("min", None),
    "fmax": ("nanmax", None),
    "fmin": ("nanmin", None),
    "logical_and": ("all", None),
    "logical_or": ("any", None),
}


def deliver(result: Array, out: Any, op: str, casting: Any = "same_kind") -> Any:
    """Write `result` to `out`, an array of either kind, and return that. With None, return `result`."""
    if out is None:
        return result
    out = _target(out, op)
    if out.shape != result.shape:
        raise ValueError(f"{op}: out must have the result's shape {result.shape}, got {out.shape}")
    require_cast(result.dtype, out.dtype, casting, op)
    if isinstance(out, Array):
        writing.assign(out, result, op)
    else:
        out[...] = result.numpy()
    return out


def _target(out: Any, op: str) -> Any:
    target = out[0] if isinstance(out, tuple) and len(out) == 1 else out
    if not isinstance(target, Array | np.ndarray):
        raise TypeError(f"{op}: out takes a gputensor or NumPy array, got {type(target).__name__}")
    return target


def require_cast(source: Any, target: Any, casting: Any, op: str) -> None:
    if source != target and not np.can_cast(source, target, casting):
        raise TypeError(
            f'{op}: cannot cast {source} to {target} with casting="{casting}"; convert with astype'
        )


def with_out(function: Function) -> Function:
    """`function`, with the keyword `out`."""

    def call(*arguments: Any, out: Any = None, **options: Any) -> Any:
        result = function(*arguments, **options)
        return result if out is None else deliver(result, out, function.__name__)

    return _standing_for(function, call, out=None)


def ufunc(function: Function) -> Function:
    """An elementwise function, with `out`, `where`, `dtype` and `casting`, and a ufunc's methods."""
    name, arity = function.__name__, function.__code__.co_argcount

    # Arguments that are spelled out cost a third of what `*arguments` and `**options` do.
    def unary(
        x: Any, /, out: Any = None, *, where: Any = True, dtype: Any = None, casting: str = "same_kind"
    ) -> Any:
        if out is None and where is True and dtype is None:
            return function(x)
        return _with_keywords(function, [x], out, where, dtype, casting)

    def binary(
        x1: Any,
        x2: Any,
        /,
        out: Any = None,
        *,
        where: Any = True,
        dtype: Any = None,
        casting: str = "same_kind",
    ) -> Any:
        if out is None and where is True and dtype is None:
            return function(x1, x2)
        return _with_keywords(function, [x1, x2], out, where, dtype, casting)

    call: Any = unary if arity == 1 else binary
    call.at = partial(_at, function)
    if arity == 2:
        call.outer = partial(_outer, call)
        for method, fold in zip((_reduce, _accumulate), _FOLDS.get(name, ())):
            if fold:
                setattr(call, method.__name__[1:], partial(method, fold))
        for method_name in ("reduce", "accumulate", "reduceat"):
            if not hasattr(call, method_name):
                setattr(call, method_name, getattr(getattr(np, name), method_name))
    own = signature(call)
    call = update_wrapper(call, function)
    call.__signature__ = own
    return call  # type: ignore[no-any-return]


def _standing_for(function: Function, call: Any, **keywords: Any) -> Function:
    inner = signature(function)
    added = [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in keywords.items()]
    update_wrapper(call, function)
    call.__signature__ = inner.replace(parameters=[*inner.parameters.values(), *added])
    return call  # type: ignore[no-any-return]


def _with_keywords(
    function: Callable[..., Array], inputs: list[Any], out: Any, where: Any, dtype: Any, casting: Any
) -> Any:
    op = function.__name__
    out = None if out is None else _target(out, op)
    device = device_of(op, *inputs, out, where)
    dtype = None if dtype is None else dtypes.as_dtype(dtype, op)
    if dtype is not None and dtype != dtypes.bool_:
        for x in inputs:
            require_cast(getattr(x, "dtype", dtype), dtype, casting, op)
        inputs = [gt.asarray(x, dtype, device=device) for x in inputs]
    elif device is not None and device_of(op, *inputs) is None:
        inputs = operands.promoted(op, *inputs, gt.zeros((), bool, device=device))[:-1]
    result = function(*inputs)
    if dtype is not None:
        require_cast(result.dtype, dtype, casting, op)
        result = gt.asarray(result, dtype)
    if out is not None:
        require_cast(result.dtype, out.dtype, casting, op)
        if result.shape != out.shape and broadcast_shapes(op, result.shape, out.shape) == out.shape:
            result = gt.broadcast_to(result, out.shape)
    if where is not True:
        # NumPy leaves the other elements of a new array undefined. Here they are zeros.
        kept = gt.zeros_like(result) if out is None else gt.asarray(out, device=result.device)
        result = gt.where(where, gt.asarray(result, kept.dtype), kept)
    return deliver(result, out, op, "unsafe")


def _outer(function: Callable[..., Any], x1: Any, x2: Any, /, **options: Any) -> Any:
    a, b = operands.several(f"{function.__name__}.outer", x1, x2)
    return function(gt.reshape(a, a.shape + (1,) * b.ndim), b, **options)


def _reduce(name: str, x: Any, /, axis: Any = 0, dtype: Any = None, out: Any = None, **options: Any) -> Any:
    x = operands.one(x, name)
    axes = as_axes(axis if x.ndim else None, x.ndim, name)
    if dtype is not None and name in ("sum", "prod"):
        options["dtype"] = dtype
    elif dtype is not None:
        x = gt.asarray(x, dtype)
    return getattr(gt, name)(x, axes, out=out, **options)


def _accumulate(name: str, x: Any, /, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
    x = operands.one(x, name)
    return getattr(gt, name)(x, as_axis(axis, x.ndim, name), dtype, out=out)


def _at(function: Callable[..., Array], x: Any, key: Any, /, *values: Any) -> None:
    """`x[key] = function(x[key], *values)`, but once for each time that the key names an element."""
    name = function.__name__
    combine = {"subtract": gt.add, "bitwise_and": function, "bitwise_or": function}.get(name)
    combine = function if name in _FOLDS else combine
    if not isinstance(x, Array):
        getattr(np, name).at(x, key, *values)
    elif combine is None or len(values) != 1:
        on_host = x.numpy()
        getattr(np, name).at(on_host, key, *values)
        x[...] = on_host
    else:
        grouping.update_at(x, key, values[0], function, combine)
