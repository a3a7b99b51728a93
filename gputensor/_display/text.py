"""Arrays as text. Of a large array, only the corners that are shown are read."""

from __future__ import annotations

import numpy as np

from .._array import Array
from .._core.view import View

_PREFIX = "Array("


def as_text(x: Array) -> str:
    """NumPy's `str`."""
    return _elements(x, separator=" ") if x.ndim else str(x.numpy())


def describe(x: Array) -> str:
    """Like NumPy's `repr`, with the device."""
    text = f"{_PREFIX}{_elements(x, separator=', ', prefix=_PREFIX, suffix=',')},"
    shape = f"shape={x.shape}, " if _is_summarised(x) or (not x.size and x.ndim != 1) else ""
    facts = f"{shape}dtype={x.dtype}, device={x.device.name!r})"
    fits = len(text.rpartition("\n")[2]) + 1 + len(facts) <= np.get_printoptions()["linewidth"]
    return text + (" " if fits else "\n" + " " * len(_PREFIX)) + facts


def _is_summarised(x: Array) -> bool:
    return bool(x.ndim and x.size > np.get_printoptions()["threshold"])


def _elements(x: Array, separator: str, prefix: str = "", suffix: str = "") -> str:
    if not _is_summarised(x):
        return np.array2string(x.numpy(), separator=separator, prefix=prefix, suffix=suffix)
    edge = max(1, np.get_printoptions()["edgeitems"])  # NumPy always shows the last element.
    values = _corners(x, edge).numpy().reshape([min(n, 2 * edge) for n in x.shape])
    for axis, n in enumerate(x.shape):
        if n > 2 * edge:
            values = np.insert(values, edge, 0, axis)  # For NumPy to replace by the ellipsis.
    return np.array2string(values, separator=separator, prefix=prefix, suffix=suffix, threshold=0)


def _corners(x: Array, edge: int) -> Array:
    """One view of them all: a long axis becomes two, its two ends and the `edge` elements of each."""
    axes: list[tuple[int, int]] = []
    for n, stride in zip(x.shape, x._view.strides):
        if n > 2 * edge:
            axes += [(2, (n - edge) * stride), (edge, stride)]
        elif n > 1:
            axes.append((n, stride))
    shape, strides = tuple(n for n, _ in axes), tuple(stride for _, stride in axes)
    return x._with_view(View(shape, strides, x._view.offset))
