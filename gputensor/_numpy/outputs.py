"""NumPy's `out=`, for any function, and the keywords and methods that its ufuncs have.

The function runs as it always does, and its result is assigned to `out`. On a GPU that assignment
fuses into the kernel that computes the result.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

import numpy as np

import gputensor as gt

from .._api import writing
from .._api.arguments import broadcast_shapes
from .._api.recording import device_of
from .._api.signatures import accepts, by_name
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from . import operands, ufunc_methods

Function = TypeVar("Function", bound=Callable[..., Any])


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


def source_dtype(value: Any, target: DType) -> DType:
    """The dtype from which `value` would be cast. A Python scalar has only a kind."""
    if type(value) in dtypes.DEFAULTS:
        return dtypes.promote(target, type(value))
    return (value if isinstance(value, Array) else np.asarray(value)).dtype


def require_cast(source: Any, target: Any, casting: Any, op: str) -> None:
    if source != target and not np.can_cast(source, target, casting):
        raise TypeError(
            f'{op}: cannot cast {source} to {target} with casting="{casting}"; convert with astype'
        )


def with_out(function: Function) -> Function:
    """`function`, with `out`, and with its arguments also in NumPy's order."""

    def call(*arguments: Any, out: Any = None, **options: Any) -> Any:
        try:
            result = function(*arguments, **options)
        except TypeError:
            if accepts(function, len(arguments), *options):
                raise
            # NumPy has `out` among the positions, and other names for the first arguments.
            required, named = by_name(getattr(np, function.__name__), arguments, options)
            if not accepts(call, len(required), *named):
                raise
            return call(*required, **{"out": out, **named})
        return result if out is None else deliver(result, out, function.__name__)

    inner, keyword = signature(function), Parameter("out", Parameter.KEYWORD_ONLY, default=None)
    return _standing_for(function, call, inner.replace(parameters=[*inner.parameters.values(), keyword]))


def ufunc(function: Function) -> Function:
    """An elementwise function, with `out`, `where`, `dtype` and `casting`, and a ufunc's methods."""
    arity = function.__code__.co_argcount

    # CPython's quickest call is to a function with no keyword-only or starred parameters.
    def unary(
        x: Any, /, out: Any = None, where: Any = True, dtype: Any = None, casting: str = "same_kind"
    ) -> Any:
        if out is None and where is True and dtype is None:
            return function(x)
        return _with_keywords(function, [x], out, where, dtype, casting)

    def binary(
        x1: Any, x2: Any, /, out: Any = None, where: Any = True, dtype: Any = None, casting: str = "same_kind"
    ) -> Any:
        if out is None and where is True and dtype is None:
            return function(x1, x2)
        return _with_keywords(function, [x1, x2], out, where, dtype, casting)

    call: Any = unary if arity == 1 else binary
    vars(call).update(ufunc_methods.methods_of(function, call, arity))
    return _standing_for(function, call, signature(call))


def _standing_for(function: Function, call: Any, declared: Signature) -> Function:
    update_wrapper(call, function)
    call.__signature__ = declared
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
            require_cast(source_dtype(x, dtype), dtype, casting, op)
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
    if where is not True and out is None:
        # NumPy leaves the other elements of a new array undefined. Here they are zeros.
        return gt.where(where, result, gt.zeros_like(result))
    if where is not True and out.shape == result.shape:
        if isinstance(out, Array):
            writing.assign_where(out, where, gt.asarray(result, out.dtype), op)
        else:
            np.copyto(out, result.numpy(), "unsafe", np.asarray(where, bool))
        return out
    return deliver(result, out, op, "unsafe")
