"""NumPy's functions and ufuncs on our arrays. Those that we have run on the device, the rest on the host."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache, lru_cache
from inspect import Parameter, Signature, signature
from typing import Any

import numpy as np

import gputensor as gt

from .._api import foreign
from .._array import Array
from . import host

#: The functions that write to their first argument.
_WRITERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
#: NumPy's keywords that cannot change a value here, and are dropped if our function lacks them.
_HINTS = {"subok", "optimize", "overwrite_input"}
_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    outputs = options.get("out", ())
    if any(not isinstance(x, Array) and foreign.wraps_arrays(x) for x in (*inputs, *outputs)):
        return NotImplemented
    ours = _counterpart(ufunc)
    if ours is not None and method != "__call__":
        ours = getattr(ours, method, None)
    # Our ufuncs borrow the methods that they lack from NumPy's. `ndarray += x` is best done where it is.
    is_borrowed = isinstance(getattr(ours, "__self__", None), np.ufunc)
    written = inputs[:1] if method == "at" else outputs
    stays_on_host = any(isinstance(out, np.ndarray) and any(out is x for x in inputs) for out in written)
    if ours is not None and not is_borrowed and not stays_on_host and _accepts(ours, len(inputs), *options):
        # A NumPy scalar on the left of a comparison arrives as a 0-d array.
        is_boxed = ufunc in _COMPARISONS and type(inputs[0]) is np.ndarray and not inputs[0].ndim
        result = _attempt(ours, (inputs[0][()], *inputs[1:]) if is_boxed else inputs, options)
        if result is not NotImplemented:
            return result
    return host.call(getattr(ufunc, method), inputs, options, written)


def array_function(
    x: Array, function: Any, types: Collection[type], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    required, named = _by_name(function, arguments, options)
    if (ours := _counterpart(function)) is not None:
        kept = {name: value for name, value in named.items() if name not in _HINTS}
        if not any(isinstance(leaf, Array) for leaf in host.leaves([*required, *named.values()])):
            kept = {"device": x.device, **kept} if _accepts(ours, len(required), "device") else kept  # like=x
        if _accepts(ours, len(required), *kept):
            result = _attempt(ours, required, kept)
            if result is not NotImplemented:
                return result
    writes_first = function in _WRITERS or (function is np.nan_to_num and not named.get("copy", True))
    written = [named.get("out"), required[:1] if writes_first or named.get("overwrite_input") else ()]
    return host.call(function, arguments, options, written)


@lru_cache(1024)
def _counterpart(function: Any) -> Any:
    """Our function of the same name, if `function` is NumPy's own."""
    name = function.__name__
    homes = (np, gt), (np.linalg, gt.linalg), (np.fft, gt.fft), (np.lib.stride_tricks, gt.lib.stride_tricks)
    return next((vars(ours).get(name) for theirs, ours in homes if vars(theirs).get(name) is function), None)


@cache
def _signature(function: Callable[..., Any]) -> Signature:
    try:
        return signature(function)
    except ValueError:  # Before NumPy 2.4, a function written in C has none.
        return signature(lambda *arguments, **options: None)


def _by_name(
    function: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    """A call's arguments: in order those that NumPy requires or leaves unnamed, and by name the others.

    The standard names the first differently and orders the others differently. Defaults are left out.
    """
    parameters = _signature(function).parameters
    ordered = [parameter for parameter in parameters.values() if parameter.kind in _POSITIONAL]
    named = {**{parameter.name: value for parameter, value in zip(ordered, arguments)}, **options}
    required = [
        named.pop(parameter.name)
        for parameter in ordered
        if parameter.name in named
        and (parameter.default is Parameter.empty or parameter.kind is Parameter.POSITIONAL_ONLY)
    ]

    def is_default(name: str, value: Any) -> bool:
        default = parameters[name].default if name in parameters else Parameter.empty
        return value is default or (type(value) is str and value == default)

    return [*required, *arguments[len(ordered) :]], {
        name: value for name, value in named.items() if not is_default(name, value)
    }


@lru_cache(1024)
def _accepts(function: Callable[..., Any], count: int, *names: str) -> bool:
    try:
        _signature(function).bind(*[None] * count, **dict.fromkeys(names))
    except TypeError:
        return False
    return True


def _attempt(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    """The result on the device, or NotImplemented for a call that no device could answer."""
    given = list(host.leaves([*arguments, *options.values()]))
    kinds = {_kind_of(value) for value in [*given, _as_dtype(options.get("dtype"))]}
    if "other" in kinds:
        return NotImplemented
    try:
        return function(*arguments, **options)
    except NotImplementedError:
        return NotImplemented
    except TypeError:
        # NumPy also orders complex numbers, and takes text or None as data.
        if "complex" in kinds or any(
            value is None or isinstance(value, str) for value in host.leaves(arguments)
        ):
            return NotImplemented
        raise


def _as_dtype(spec: Any) -> Any:
    return None if spec is None else np.dtype(spec)


def _kind_of(value: Any) -> str:
    """ "real", "complex", or "other" for dates, text, objects, masked arrays and long doubles."""
    dtype = value if isinstance(value, np.dtype) else getattr(value, "dtype", None)
    if not isinstance(dtype, np.dtype):
        return "complex" if isinstance(value, complex) else "real"
    if dtype.char not in "?bBhHiIlLqQefdFD" or isinstance(value, np.ma.MaskedArray | np.matrix):
        return "other"
    return "complex" if dtype.kind == "c" else "real"
