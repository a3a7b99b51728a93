"""`MaxPool` and `MaxUnpool` on NumPy."""

from collections.abc import Sequence
from math import prod

import numpy as np

from .._core.dtypes import HostArray
from .._graph.spatial import Axis, MaxPool, MaxUnpool, Windowed, image_shape

#: `argmax` over so few elements is slower than comparing them one by one.
_FEW_TAPS = 8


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


def _real_taps(axis: Axis) -> tuple[HostArray, HostArray]:
    """For each window, the positions of its first and its last tap inside the input."""
    corners = np.arange(axis.windows) * axis.stride - axis.begin
    first = np.maximum(0, -(corners // axis.dilation))
    last = np.minimum(axis.kernel - 1, (axis.positions - 1 - corners) // axis.dilation)
    return corners + first * axis.dilation, corners + last * axis.dilation


def _replace(target: HostArray, values: HostArray, where: HostArray) -> None:
    """Without branches, which a mask as random as a pool's would mispredict."""
    bits = target.view(f"u{target.itemsize}")
    change = bits ^ values.view(bits.dtype)
    change *= where
    bits ^= change


def _half_ranks(halves: HostArray) -> HostArray:
    """Integers in the order of the values, with both zeros equal and every NaN equal and last."""
    bits = halves.view(np.int16)
    sizes = bits & 0x7FFF
    ranks = sizes * (bits >> 15 | 1)
    ranks[sizes > 0x7C00] = 0x7FFF
    return ranks


def _beats(challengers: HostArray, best: HostArray) -> HostArray:
    """A NaN beats any number, and nothing beats a NaN."""
    if best.dtype == np.float16:  # NumPy compares these in software, one at a time.
        return _half_ranks(challengers) > _half_ranks(best)
    wins: HostArray = ~(challengers <= best) & (best == best)
    return wins


def _pool_by_taps(axis: Axis, along: int, arrays: Sequence[HostArray]) -> list[HostArray]:
    first, last = _real_taps(axis)
    best = [array.take(first, along) for array in arrays]
    for offset in range(axis.dilation, int((last - first).max()) + 1, axis.dilation):
        at = np.minimum(first + offset, last)  # Repeating a tap cannot change the winner.
        taps = [array.take(at, along) for array in arrays]
        wins = _beats(taps[0], best[0])
        for kept, tap in zip(best, taps):
            _replace(kept, tap, wins)
    return best


def _pool_by_windows(axis: Axis, along: int, arrays: Sequence[HostArray]) -> list[HostArray]:
    winners = [
        first
        + arrays[0][*[slice(None)] * along, first : last + 1 : axis.dilation].argmax(along) * axis.dilation
        for first, last in zip(*_real_taps(axis))
    ]
    return [np.take_along_axis(array, np.stack(winners, along), along) for array in arrays]


def run_max_pool(op: MaxPool, x: HostArray) -> tuple[HostArray, ...]:
    """One axis at a time, last first, which keeps the first maximum in row-major order."""
    arrays = [x]
    if op.index_scope:  # Each element's position in its plane goes wherever the element does.
        plane = np.arange(prod(op.positions), dtype=np.min_scalar_type(prod(op.positions)))
        arrays.append(
            np.broadcast_to(plane.reshape(image_shape(1, 1, op.positions, op.channels_last)), x.shape)
        )
    for number, axis in reversed(list(enumerate(op.axes))):
        pool = _pool_by_windows if axis.kernel > max(axis.windows, _FEW_TAPS) else _pool_by_taps
        arrays = pool(axis, _spatial_axis(op, number), arrays)
    if not op.index_scope:
        return (arrays[0],)
    y, positions = arrays[0], arrays[1].astype(np.int64)
    return y, _tensor_indices(op, positions) if op.index_scope == "tensor" else positions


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
