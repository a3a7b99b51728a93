"""Arrays as text."""

from __future__ import annotations

import numpy as np

from .._array import Array


def describe(x: Array) -> str:
    """Like NumPy's `repr`, with the device. Of a large array, only the corners shown are read."""
    options = np.get_printoptions()
    edge = options["edgeitems"]
    is_summary = x.size > options["threshold"]
    shown = x
    for axis, n in enumerate(x.shape):
        if is_summary and n > 2 * edge + 1:
            before = (slice(None),) * axis
            # One more than both edges, which NumPy then leaves out for the ellipsis.
            ends = shown[*before, : 2 * edge + 1].copy()
            ends[*before, edge + 1 :] = shown[*before, n - edge :]
            shown = ends
    text = np.array2string(
        shown.numpy(), separator=", ", prefix="Array(", threshold=0 if is_summary else x.size
    )
    shape = f", shape={x.shape}" if is_summary or (not x.size and x.ndim != 1) else ""
    return f"Array({text}{shape}, dtype={x.dtype}, device={x.device.name!r})"
