"""What the namespace borrows from NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import gputensor as gt

from .._api.host_data import read_back
from .._api.signatures import by_name
from .._api.writing import is_writable
from .._array import Array
from .._core import dtypes
from .operands import floating

__all__ = [
    "asarray_chkfinite", "asmatrix", "frombuffer", "fromfile", "fromiter", "genfromtxt", "load", "loadtxt",
    "nditer", "nested_iters", "require", "roots",
]  # fmt: skip


def _uploading(make: Callable[..., Any], keeps_double: bool = False) -> Callable[..., Any]:
    """A function of NumPy's that makes data from no array, with its result put on the default device."""

    def call(*arguments: Any, **options: Any) -> Any:
        made = make(*map(read_back, arguments), **{name: read_back(value) for name, value in options.items()})
        if type(made) is not np.ndarray or dtypes.native(made.dtype) not in dtypes.ALL:
            return made
        dtype = by_name(make, arguments, options)[1].get("dtype")
        if make is np.fromiter:
            dtype = options["dtype"] if "dtype" in options else arguments[1]
        is_kept = keeps_double or not (dtype is None or dtype is float or dtype is complex)
        return gt.asarray(made, None if is_kept else dtypes.SINGLE_OF_DOUBLE.get(made.dtype))

    call.__name__ = call.__qualname__ = make.__name__
    floats = "" if keeps_double else " Floats are float32 unless a dtype says otherwise."
    call.__doc__ = f"`numpy.{make.__name__}`, with an array of numbers put on the default device.{floats}"
    return call


fromiter = _uploading(np.fromiter)
genfromtxt = _uploading(np.genfromtxt)
loadtxt = _uploading(np.loadtxt)
frombuffer = _uploading(np.frombuffer, keeps_double=True)
fromfile = _uploading(np.fromfile, keeps_double=True)
load = _uploading(np.load, keeps_double=True)


def roots(p: Any) -> Array:
    """`numpy.roots`, with the result on the device of `p`. SciPy's filter design looks for it here."""
    x = floating(p, "roots")
    found = np.roots(x.numpy())
    return gt.asarray(found, gt.result_type(x, 1j if found.dtype.kind == "c" else 1.0), device=x.device)


def _reading(wrap: Callable[..., Any]) -> Callable[..., Any]:
    """A function of NumPy's whose result writes through to its operands, which it takes without dispatch."""

    def read_only(x: Any) -> Any:
        if type(x) in (list, tuple):
            return type(x)(map(read_only, x))
        return np.broadcast_to(x.numpy(), x.shape) if isinstance(x, Array) else x

    def call(operands: Any, /, *arguments: Any, **options: Any) -> Any:
        return wrap(read_only(operands), *arguments, **options)

    call.__name__ = call.__qualname__ = wrap.__name__
    call.__doc__ = f"`numpy.{wrap.__name__}` of a read-only copy, as a write could not reach the device."
    return call


asarray_chkfinite = _reading(np.asarray_chkfinite)
asmatrix = _reading(np.asmatrix)
nditer = _reading(np.nditer)
nested_iters = _reading(np.nested_iters)


def require(a: Any, dtype: Any = None, requirements: Any = None) -> Array:
    """`a`, or a copy if it lacks the order ("C", "F") or the right to write ("W"), or must be new ("O")."""
    flags = {flag[0].upper() for flag in requirements or ()}
    if not flags <= set("CFAWOE") or flags >= {"C", "F"}:
        raise ValueError(f'require: takes "A", "W", "O", "E" and one of "C" and "F", got {requirements!r}')
    x = gt.asarray(a, dtype)
    if "O" in flags or ("W" in flags and not is_writable(x)):
        x = x.copy()
    if x.ndim and flags & {"C", "F"}:
        return gt.asfortranarray(x) if "F" in flags else gt.ascontiguousarray(x)
    return x


def borrowed(name: str) -> Any:
    """A name that gputensor lacks is NumPy's own, so it computes on the host and returns NumPy arrays."""
    if name.startswith("_") or name not in np.__all__:
        raise AttributeError(f"module 'gputensor' has no attribute {name!r}")
    return getattr(np, name)
