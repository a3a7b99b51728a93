"""NumPy's functions and ufuncs on our arrays. Those that we have run on the device, the rest on the host."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import numpy as np

import gputensor as gt

from .._api import foreign, host_calls
from .._api.signatures import accepts, by_name, signature_of
from .._array import Array

#: The functions that write to their first argument.
_WRITERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
#: NumPy's keywords that cannot change a value here, and are dropped if our function lacks them.
_HINTS = {"subok", "optimize", "overwrite_input"}
_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_PLAIN_ARRAYS = (np.ndarray, np.memmap)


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
    if ours is not None and not is_borrowed and not stays_on_host and accepts(ours, len(inputs), *options):
        # A NumPy scalar on the left of a comparison arrives as a 0-d array.
        is_boxed = ufunc in _COMPARISONS and type(inputs[0]) is np.ndarray and not inputs[0].ndim
        result = _attempt(ours, (inputs[0][()], *inputs[1:]) if is_boxed else inputs, options)
        if result is not NotImplemented:
            return result
    return host_calls.call(getattr(ufunc, method), inputs, options, written)


def array_function(
    x: Array, function: Any, types: Collection[type], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    if not all(issubclass(kind, Array | np.ndarray) for kind in types):
        return NotImplemented
    required, named = by_name(function, arguments, options)
    writes_first = function in _WRITERS or (function is np.nan_to_num and not named.get("copy", True))
    ours = None if writes_first and isinstance(required[0], np.ndarray) else _counterpart(function)
    if ours is not None:
        kept = {name: value for name, value in named.items() if name not in _HINTS}
        if "device" in signature_of(ours).parameters:
            kept.setdefault("device", x.device)  # As `like=x` asks.
        if accepts(ours, len(required), *kept):
            result = _attempt(ours, required, kept, "" if x.device.has_float64 else "dD")
            if result is not NotImplemented:
                return result
    written = [named.get("out"), required[:1] if writes_first or named.get("overwrite_input") else ()]
    return host_calls.call(function, arguments, options, written)


@lru_cache(1024)
def _counterpart(function: Any) -> Any:
    """Our function of the same name, if `function` is NumPy's own."""
    name = function.__name__
    homes = (np, gt), (np.linalg, gt.linalg), (np.fft, gt.fft), (np.lib.stride_tricks, gt.lib.stride_tricks)
    return next((vars(ours).get(name) for theirs, ours in homes if vars(theirs).get(name) is function), None)


def _attempt(function: Callable[..., Any], arguments: Any, options: dict[str, Any], lacking: str = "") -> Any:
    """The result on the device, or NotImplemented if it has none to give. `lacking` has codes of dtypes."""
    given = host_calls.leaves([*arguments, *options.values()])
    if any(isinstance(value, np.ndarray) and type(value) not in _PLAIN_ARRAYS for value in given):
        return NotImplemented  # A masked array or a matrix has its own arithmetic.
    try:
        return function(*arguments, **options)
    except NotImplementedError:
        return NotImplemented
    except TypeError:
        # Records are left to raise: dask's `argmax` then keeps its parts on the device.
        wanted = [] if options.get("dtype") is None else [np.dtype(options["dtype"])]
        if any(_needs_numpy(value, lacking) for value in [*host_calls.leaves(arguments), *wanted]):
            return NotImplemented
        if any(_needs_numpy(value, lacking) for value in options.values() if hasattr(value, "dtype")):
            return NotImplemented
        raise


def _needs_numpy(value: Any, lacking: str) -> bool:
    """Whether `value` is data that NumPy does more with: it orders complex numbers, and holds text."""
    dtype = value if isinstance(value, np.dtype) else getattr(value, "dtype", None)
    if not isinstance(dtype, np.dtype):
        return not isinstance(value, int | float)
    is_ours = dtype.char in "?bBhHiIlLqQefd" and dtype.isnative
    return dtype.char in lacking or not (is_ours or dtype.names)
