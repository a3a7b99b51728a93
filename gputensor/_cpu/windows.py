"""The tapered windows as functions of `Map`, with the operands that wgsl/functions/windows describes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.dtypes import HostArray


def _share_of_width(ahead: HostArray, _: HostArray, width: HostArray) -> Any:
    return np.minimum(ahead, width - ahead) / width


def _raised_cosine(*point: HostArray) -> Any:
    return np.sin(np.pi * _share_of_width(*point)) ** 2


def _blackman(*point: HostArray) -> Any:
    hann = _raised_cosine(*point)
    return hann * (hann * 0.64 + 0.36)


def _kaiser(ahead: HostArray, behind: HostArray, width: HostArray, beta: HostArray) -> Any:
    t = _share_of_width(ahead, behind, width)
    return np.i0(beta * np.sqrt(4 * t * (1 - t))) / np.i0(beta[0])


WINDOWS: dict[str, Callable[..., Any]] = {
    "bartlett": lambda *point: 2 * _share_of_width(*point),
    "blackman": _blackman,
    "hamming": lambda *point: _raised_cosine(*point) * 0.92 + 0.08,
    "hanning": _raised_cosine,
    "kaiser": _kaiser,
}
