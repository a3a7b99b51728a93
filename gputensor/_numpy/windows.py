"""Tapered windows. Each is one elementwise function of a point's position, from wgsl/functions/windows."""

from __future__ import annotations

import math
from typing import Any

import gputensor as gt

from .._api.generated import counter
from .._api.ranges import as_number
from .._api.recording import with_view
from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._engine.device import Device
from .._engine.selection import resolve_device
from .operands import mapped, widest_float

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]

#: Past this, the Bessel function overflows a double.
_MAX_BETA = 709


def _window(op: str, M: Any, device: Device | str | None, *parameters: float) -> Array:
    target = resolve_device(device)
    length = M if type(M) is int else as_number(M, "M", op)
    if isinstance(length, complex) or not math.isfinite(length):
        raise ValueError(f"{op}: M must be a number of points, got {M!r}")
    if length <= 1:
        return gt.ones(int(length == 1), device=target)
    count = math.ceil(length - 0.5)  # As in NumPy, it need not be whole.
    if count > MAX_ELEMENTS:
        raise MemoryError(f"{op}: an array has at most {MAX_ELEMENTS:,} elements, got {count:,}")
    ahead = counter(target, count)
    behind = with_view(ahead, ahead._view.narrow(0, count - 1, count, -1))
    return mapped(op, widest_float(target), dtypes.float32, ahead, behind, length - 1.0, *parameters)


def bartlett(M: Any, *, device: Device | str | None = None) -> Array:
    """The triangular window of `M` points, in float32.

    >>> gt.bartlett(5).tolist()
    [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    return _window("bartlett", M, device)


def hanning(M: Any, *, device: Device | str | None = None) -> Array:
    """The Hann window of `M` points, in float32: one period of a cosine, raised to run from 0 to 1."""
    return _window("hanning", M, device)


def hamming(M: Any, *, device: Device | str | None = None) -> Array:
    """The Hamming window of `M` points, in float32: `hanning`, with its ends lifted to 0.08."""
    return _window("hamming", M, device)


def blackman(M: Any, *, device: Device | str | None = None) -> Array:
    """The Blackman window of `M` points, in float32."""
    return _window("blackman", M, device)


def kaiser(M: Any, beta: Any, *, device: Device | str | None = None) -> Array:
    """The Kaiser window of `M` points, in float32. It is flat if `beta` is 0, and narrows as that grows."""
    beta = as_number(beta, "beta", "kaiser")
    if isinstance(beta, complex) or not abs(beta) <= _MAX_BETA:
        raise ValueError(f"kaiser: beta must be real and from -{_MAX_BETA} to {_MAX_BETA}, got {beta!r}")
    return _window("kaiser", M, device, float(beta))
