"""`MaxPool` and `MaxUnpool` on NumPy."""

from math import prod

import numpy as np

from .._core.dtypes import HostArray
from .._graph.spatial import Axis, MaxPool, MaxUnpool, Windowed, image_shape


def _spatial_axis(op: Windowed, number: int) -> int:
    return number + (1 if op.channels_last else 2)


def _along(values: HostArray, axis: int, ndim: int) -> HostArray:
    return values.reshape((-1,) + (1,) * (ndim - 1 - axis))


def _tensor_indices(op: Windowed, positions: HostArray) -> HostArray:
    """From positions in a plane to indices into the whole unpooled tensor."""
    channels, plane = op.result_channels, prod(op.positions)
    planes = np.arange(op.batch * channels).reshape(
        image_shape(op.batch, channels, [1] * len(op.axes), op.channels_last)
    )
    if op.channels_last:
        return (planes // channels * plane + positions) * channels + planes % channels
    return planes * plane + positions


def _tap_positions(axis: Axis, tap: int) -> HostArray:
    """A tap outside the input repeats the nearest real one, which cannot change the winner."""
    corners = np.arange(axis.windows) * axis.stride - axis.begin
    first = np.maximum(0, -(corners // axis.dilation))
    last = (axis.positions - 1 - corners) // axis.dilation
    return np.asarray(corners + np.clip(tap, first, last) * axis.dilation)


def run_max_pool(op: MaxPool, x: HostArray) -> tuple[HostArray, ...]:
    """One axis at a time, last first, which keeps the first maximum in row-major order."""
    positions = np.zeros((1,) * x.ndim, np.int64)
    for number, axis in reversed(list(enumerate(op.axes))):
        along, place = _spatial_axis(op, number), prod(op.positions[number + 1 :])
        best = best_positions = x
        for tap in range(axis.kernel):
            at = _tap_positions(axis, tap)
            values = x.take(at, along)
            wins = ~(values <= best) & (best == best) if tap else np.True_
            best = np.where(wins, values, best) if tap else values
            if op.index_scope:
                inner = positions.take(at, along) if positions.size > 1 else positions
                found = inner + _along(at * place, along, x.ndim)
                best_positions = (
                    np.where(wins, found, best_positions) if tap else np.broadcast_to(found, best.shape)
                )
        x, positions = best, best_positions
    if not op.index_scope:
        return (x,)
    return x, _tensor_indices(op, positions) if op.index_scope == "tensor" else positions.copy()


def _is_plane_pattern(op: MaxUnpool, indices: HostArray) -> bool:
    if indices.max() >= prod(op.positions):
        return False
    for number, at in enumerate(np.unravel_index(indices, op.positions)):
        axis, slack = op.axes[number], op.slack[number]
        corners = np.arange(axis.windows) * axis.stride - axis.begin
        offsets = at - _along(corners, _spatial_axis(op, number), indices.ndim)
        if offsets.min() < -slack or offsets.max() >= axis.extent:
            return False
    return True


def run_max_unpool(op: MaxUnpool, x: HostArray, indices: HostArray) -> HostArray:
    y = np.zeros(prod(op.shape), x.dtype)
    if x.size == 0:
        return y
    for extreme in (int(indices.min()), int(indices.max())):
        if not 0 <= extreme < op.index_limit:
            raise op.fault([op.OUT_OF_RANGE, extreme & 0xFFFFFFFF, extreme >> 32 & 0xFFFFFFFF, extreme < 0])
    indices = indices.astype(np.int64, copy=False)
    if op.refuses_plane_pattern and _is_plane_pattern(op, indices):
        raise op.fault([op.PLANE_PATTERN, 0, 0, 0])
    # `put` writes in order, so the last duplicate wins.
    y.put(_tensor_indices(op, indices) if op.index_scope == "plane" else indices, x)
    return y
