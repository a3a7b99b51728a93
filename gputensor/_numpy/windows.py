"""Tapered windows. Each is a function of the distance from the nearer end, so it is exactly symmetric."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import gputensor as gt

from .._api.ranges import as_number
from .._api.recording import copy_of, positions
from .._array import Array
from .._core import dtypes
from .._engine.device import Device
from .._engine.selection import resolve_device
from .operands import widest_float

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]

#: Past this, the Bessel function overflows a double.
_MAX_BETA = 709
#: The terms of a series that are smaller than this, beside its sum, do not show in float32.
_NEGLIGIBLE = 2.0**-28


def _window(op: str, M: Any, device: Device | str | None, taper: Callable[[Array], Array]) -> Array:
    """`taper` is given each point's distance from the nearer end, as a part of the whole width."""
    target, length = resolve_device(device), as_number(M, "M", op)
    if isinstance(length, complex) or not math.isfinite(length):
        raise ValueError(f"{op}: M must be a number of points, got {M!r}")
    count = math.ceil(length - 0.5) if length >= 1 else 0  # As in NumPy, it need not be whole.
    if not count or length == 1:
        return gt.ones(count, device=target)
    ahead = positions(target, (count,), widest_float(target))
    distances = gt.minimum(ahead, ahead[::-1] if length == count else length - 1 - ahead)
    return copy_of(taper(distances / (length - 1)), dtypes.float32)


def _raised_cosine(t: Array) -> Array:
    """`(1 - cos(2 pi t)) / 2`, in a form that loses no digits near the ends."""
    return gt.square(gt.sin(t * math.pi))


def bartlett(M: Any, *, device: Device | str | None = None) -> Array:
    """The triangular window of `M` points, in float32.

    >>> gt.bartlett(5).tolist()
    [0.0, 0.5, 1.0, 0.5, 0.0]
    """
    return _window("bartlett", M, device, lambda t: t + t)


def hanning(M: Any, *, device: Device | str | None = None) -> Array:
    """The Hann window of `M` points, in float32: one period of a cosine, raised to run from 0 to 1."""
    return _window("hanning", M, device, _raised_cosine)


def hamming(M: Any, *, device: Device | str | None = None) -> Array:
    """The Hamming window of `M` points, in float32: `hanning`, with its ends lifted to 0.08."""
    return _window("hamming", M, device, lambda t: _raised_cosine(t) * 0.92 + 0.08)


def blackman(M: Any, *, device: Device | str | None = None) -> Array:
    """The Blackman window of `M` points, in float32."""

    def taper(t: Array) -> Array:
        hann = _raised_cosine(t)  # The cosine of twice the angle is a quadratic in this.
        return hann * (hann * 0.64 + 0.36)

    return _window("blackman", M, device, taper)


def kaiser(M: Any, beta: Any, *, device: Device | str | None = None) -> Array:
    """The Kaiser window of `M` points, in float32. It is flat if `beta` is 0, and narrows as that grows."""
    beta = as_number(beta, "beta", "kaiser")
    if isinstance(beta, complex) or not abs(beta) <= _MAX_BETA:
        raise ValueError(f"kaiser: beta must be real and from -{_MAX_BETA} to {_MAX_BETA}, got {beta!r}")
    # I0(beta * sqrt(u)) is a series in u. No term is negative, so nothing cancels.
    terms, total = [1.0], 1.0
    while terms[-1] > total * _NEGLIGIBLE:
        terms.append(terms[-1] * (beta / 2 / len(terms)) ** 2)
        total += terms[-1]

    def taper(t: Array) -> Array:
        u = t * (1 - t) * 4
        value: Any = terms[-1] / total
        for term in terms[-2::-1]:
            value = u * value + term / total
        return value  # type: ignore[no-any-return]

    return _window("kaiser", M, device, taper)
