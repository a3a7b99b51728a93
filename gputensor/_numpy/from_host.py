"""What the namespace borrows from NumPy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import gputensor as gt

from .._core import dtypes

__all__ = [
    "bartlett", "blackman", "frombuffer", "fromfile", "fromiter", "genfromtxt", "geomspace", "hamming",
    "hanning", "kaiser", "load", "loadtxt",
]  # fmt: skip


def _uploading(make: Callable[..., Any], keeps_double: bool = False) -> Callable[..., Any]:
    """A function of NumPy's that makes data from no array, with its result put on the default device."""

    def call(*arguments: Any, **options: Any) -> Any:
        made = make(*arguments, **options)
        if type(made) is not np.ndarray or made.dtype.newbyteorder("=") not in dtypes.ALL:
            return made
        names_dtype = any(isinstance(given, np.dtype) for given in (*arguments, *options.values()))
        return gt.asarray(
            made, None if keeps_double or names_dtype else dtypes.SINGLE_OF_DOUBLE.get(made.dtype)
        )

    call.__name__ = call.__qualname__ = make.__name__
    floats = "" if keeps_double else " Floats are float32 unless a dtype says otherwise."
    call.__doc__ = f"`numpy.{make.__name__}`, with an array of numbers put on the default device.{floats}"
    return call


bartlett = _uploading(np.bartlett)
blackman = _uploading(np.blackman)
hamming = _uploading(np.hamming)
hanning = _uploading(np.hanning)
kaiser = _uploading(np.kaiser)
geomspace = _uploading(np.geomspace)
fromiter = _uploading(np.fromiter)
genfromtxt = _uploading(np.genfromtxt)
loadtxt = _uploading(np.loadtxt)
frombuffer = _uploading(np.frombuffer, keeps_double=True)
fromfile = _uploading(np.fromfile, keeps_double=True)
load = _uploading(np.load, keeps_double=True)


def borrowed(name: str) -> Any:
    """A name that gputensor lacks is NumPy's own, so it computes on the host and returns NumPy arrays."""
    if name.startswith("_") or name not in np.__all__:
        raise AttributeError(f"module 'gputensor' has no attribute {name!r}")
    return getattr(np, name)
