"""`Convolve` on NumPy, one cache-sized band at a time. The products go through BLAS, on all cores.

An ordinary convolution gathers the taps of a band into a matrix and multiplies. A transposed one
multiplies first, which gives a plane of products for each tap, and then puts the planes in place.

NumPy adds flat arrays several times faster than strided slices. So the planes of taps that land on
the same positions are first *folded* into one: each plane has a margin of zeros after every row,
and a shift by whole rows and columns is then a shift of the flat array. What remains is one plane
for each stride phase, and each output is written once. No absent tap enters a sum as a product.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from math import gcd, prod
from typing import Any, NamedTuple

import numpy as np

from .._core.dtypes import DType, HostArray, accumulator
from .._core.view import MEMO_SIZE, Shape, ceil_div, row_major_strides
from .._graph.spatial import Axis, Convolve, Packing

#: Scratch elements of a band. Fewer would be all overhead, and more would leave the cache.
_LEAST_SCRATCH, _USUAL_SCRATCH = 2**16, 2**21
#: BLAS repacks the whole filter for each band, which takes this many windows to pay off.
_ENOUGH_WINDOWS = 1024
#: Taps are folded along an axis only if a band is this many times as long as their margin.
_BAND_PER_MARGIN = 8
#: From this many channels, a loop over them is long enough to be the innermost.
_MANY_CHANNELS = 32
#: NumPy copies rows shorter than its buffer into it, which for long rows costs more than it saves.
_UFUNC_BUFFER = 256


class _Band(NamedTuple):
    groups: slice
    images: slice
    windows: tuple[slice, ...]


class _Fold(NamedTuple):
    """Along one axis, tap `t + taps` of window `i` lands where tap `t` of window `i + shift` does."""

    taps: int
    shift: int
    margin: int


def filter_packing(op: Convolve) -> Packing:
    """A matrix a group: filters by (taps, channels), or if transposed (taps, filters) by channels."""
    shape = (op.groups, op.channels, op.filters, *op.kernel)
    taps = range(3, len(shape))
    order = (0, *taps, 2, 1) if op.transposed else (0, 2, *taps, 1)
    return Packing(shape, shape, order, op.channels, op.channels)


def run_convolve(op: Convolve, x: HostArray, packed: HostArray, bias: HostArray | None = None) -> HostArray:
    y = np.zeros(op.shape, accumulator(op.storage.dtype))
    run = _spread if op.transposed else _gather
    run(op, _by_group(op, x), packed.reshape(op.groups, -1), _by_group(op, y))
    if bias is not None:
        y += bias.astype(y.dtype).reshape(-1, *[1] * (0 if op.channels_last else len(op.axes)))
    return y.astype(op.storage.dtype, copy=False)


def _by_group(op: Convolve, images: HostArray) -> Any:
    """A view of shape `(groups, channels, images, *spatial)`."""
    planes = np.moveaxis(images, -1 if op.channels_last else 1, 0)
    return planes.reshape(op.groups, -1, *planes.shape[1:])


def _keeps_channels_last(op: Convolve) -> bool:
    """Whether scratch has its channels innermost too, so that nothing is transposed."""
    # Without a sum over channels there is no matrix product, and the groups run together.
    spread = op.result_channels if op.channels == 1 else op.filters
    return op.channels_last and (spread if op.transposed else op.channels) >= _MANY_CHANNELS


@lru_cache(MEMO_SIZE)
def _band_shape(op: Convolve) -> Shape:
    """How many groups, images and windows of each axis go in a band."""
    taps = prod(op.kernel)
    per_window = op.channels + taps * op.filters if op.transposed else op.filters + taps * op.channels
    data = op.batch * op.groups * (op.channels * prod(op.input_size) + op.filters * prod(op.output_size))
    # Each band reads the whole filter, so a large one earns small images a larger band.
    affordable = max(2 * data, taps * op.channels * op.filters // 8, _LEAST_SCRATCH)
    wanted = max(_USUAL_SCRATCH, _ENOUGH_WINDOWS * per_window)
    room = min(affordable, wanted) // per_window

    whole, shape = (op.groups, op.batch, *op.windows), [1] * (2 + len(op.axes))
    inside_out = list(reversed(range(len(whole))))
    for axis in [0, *inside_out[:-1]] if _keeps_channels_last(op) else inside_out:
        shape[axis] = ceil_div(whole[axis], ceil_div(whole[axis], max(1, room)))
        room //= shape[axis]
    return tuple(shape)


def _bands(op: Convolve) -> Iterator[_Band]:
    cuts = (
        [slice(start, min(start + step, n)) for start in range(0, n, step)]
        for n, step in zip((op.groups, op.batch, *op.windows), _band_shape(op))
    )
    return (_Band(groups, images, tuple(windows)) for groups, images, *windows in product(*cuts))


def _meetings(axis: Axis, taps: int, first: int, end: int) -> list[tuple[int, slice, slice]]:
    """Each tap, those of windows `first` to `end` in which it is inside the positions, and where."""
    meetings = []
    for tap in range(taps):
        shift = tap * axis.dilation - axis.begin
        low = max(first, ceil_div(-shift, axis.stride))
        high = min(end, ceil_div(axis.positions - shift, axis.stride))
        if low < high:
            positions = slice(low * axis.stride + shift, (high - 1) * axis.stride + shift + 1, axis.stride)
            meetings.append((tap, slice(low - first, high - first), positions))
    return meetings


def _gather(op: Convolve, x: Any, weights: HostArray, y: Any) -> None:
    weights = weights.reshape(op.groups, op.filters, -1)
    is_last = _keeps_channels_last(op)
    if op.channels_last and not is_last:
        x = np.ascontiguousarray(x)  # Transposed once, not for each tap.
    for band in _bands(op):
        source, target = x[band.groups, :, band.images], y[band.groups, :, band.images, *band.windows]
        groups, _, *sites = target.shape
        # As a matrix and by tap, `(groups, *kernel, channels, images, *windows)`.
        if is_last:
            matrix = np.zeros((groups, prod(sites), weights.shape[2]), y.dtype).mT
        else:
            matrix = np.zeros((groups, weights.shape[2], prod(sites)), y.dtype)
        by_tap: Any = matrix.reshape(groups, *op.kernel, op.channels, *sites)
        per_axis = (_meetings(a, a.kernel, at.start, at.stop) for a, at in zip(op.axes, band.windows))
        for meeting in product(*per_axis):
            tap, windows, positions = zip(*meeting)
            by_tap[:, *tap, :, :, *windows] = source[..., *positions]
        sums = (matrix.mT @ weights[band.groups].mT).mT if op.channels_last else weights[band.groups] @ matrix
        target[...] = sums.reshape(target.shape)


def _fold_of(axis: Axis, band: int) -> _Fold:
    common = gcd(axis.stride, axis.dilation)
    period, shift = axis.stride // common, axis.dilation // common
    margin = (axis.kernel - 1) // period * shift
    return _Fold(period, shift, margin) if 0 < margin * _BAND_PER_MARGIN <= band else _Fold(axis.kernel, 0, 0)


def _spread(op: Convolve, x: Any, weights: HostArray, y: Any) -> None:
    band_shape = _band_shape(op)[2:]
    folds = [_fold_of(axis, n) for axis, n in zip(op.axes, band_shape)]
    # The margin of the first axis is carried into the next band. Other overlaps are added in `y`.
    overlaps = any(fold.taps > a.stride // gcd(a.stride, a.dilation) for a, fold in zip(op.axes, folds))
    overlaps |= any(
        fold.margin and n < a.windows for a, fold, n in zip(op.axes[1:], folds[1:], band_shape[1:])
    )
    carried = None
    for band in _bands(op):
        planes = _folded_products(
            op, x[band.groups, :, band.images, *band.windows], weights[band.groups], folds
        )
        ends = [at.stop + fold.margin for at, fold in zip(band.windows, folds)]
        if carried is not None:
            leading = np.moveaxis(planes, -len(folds), 0)[: len(carried)]
            leading += carried
            carried = None
        if folds[0].margin and not overlaps and band.windows[0].stop < op.windows[0]:
            carried = np.moveaxis(planes, -len(folds), 0)[-folds[0].margin :].copy("K")
            ends[0] = band.windows[0].stop

        target = y[band.groups, :, band.images]
        per_axis = map(_meetings, op.axes, planes.shape, (at.start for at in band.windows), ends)
        for meeting in product(*per_axis):
            tap, windows, positions = zip(*meeting)
            if overlaps:
                target[..., *positions] += planes[*tap, ..., *windows]
            else:
                target[..., *positions] = planes[*tap, ..., *windows]
        del planes  # Or two bands would be in memory at once.


def _folded_products(op: Convolve, x: Any, weights: HostArray, folds: list[_Fold]) -> Any:
    """From a band of `x`, planes of shape `(*taps left, groups, filters, images, *windows and margins)`."""
    groups, channels, images, *size = x.shape
    grid = [n + fold.margin for n, fold in zip(size, folds)]
    taps, is_last = prod(op.kernel), _keeps_channels_last(op)
    # The first axis goes outside the images, so that the product can stop where its margin starts.
    sites = (grid[0], images, *grid[1:])
    _, (source,) = _scratch(1, groups, channels, (size[0], *sites[1:]), weights.dtype, op.channels_last)
    source[:, :, :, :, *map(slice, size[1:])] = x.swapaxes(2, 3)
    _clear_margins(source, size[1:])
    source = source.reshape(groups, channels, -1)

    flat, planes = _scratch(taps, groups, op.filters, sites, weights.dtype, is_last)
    products = planes.reshape(taps, groups, op.filters, -1, copy=False)[..., : source.shape[2]]
    weights = weights.reshape(groups, taps, op.filters, channels)
    if channels == 1:
        with np.errstate():  # Restores the buffer size.
            np.setbufsize(_UFUNC_BUFFER)
            np.multiply(weights.swapaxes(0, 1), source, out=products)
    elif is_last:
        np.matmul(source.mT, weights.swapaxes(0, 1).mT, out=products.mT)
    else:
        matrix = products.swapaxes(0, 1).reshape(groups, taps * op.filters, -1, copy=False)
        np.matmul(weights.reshape(groups, -1, channels), source, out=matrix)
    planes = planes.reshape(*op.kernel, *planes.shape[1:]).swapaxes(-len(sites), 1 - len(sites))
    _clear_margins(planes, size)

    rows, _, *inner, _ = row_major_strides((*sites, groups * op.filters if is_last else 1))
    _fold(flat.reshape(*op.kernel, -1), folds, (rows, *inner))
    return planes[*(slice(fold.taps) for fold in folds)]


def _fold(planes: HostArray, folds: list[_Fold], strides: Shape) -> None:
    """Add the flat plane of every later tap, shifted, to that of the first tap of its phase."""
    for number, (fold, stride) in enumerate(zip(folds, strides)):
        for outer in np.ndindex(*(folded.taps for folded in folds[:number])):
            along = planes[outer]
            for later, first in enumerate(range(fold.taps, len(along), fold.taps), 1):
                terms, shift = along[first : first + fold.taps].ravel(), later * fold.shift * stride
                along.ravel()[shift : terms.size] += terms[:-shift]


def _scratch(
    taps: int, groups: int, channels: int, sites: Shape, dtype: DType, is_last: bool
) -> tuple[Any, Any]:
    """New memory, and a view of it with shape `(taps, groups, channels, *sites)`."""
    if is_last:
        memory = np.empty((taps, *sites, groups, channels), dtype)
        return memory, np.moveaxis(memory, (-2, -1), (1, 2))
    memory = np.empty((taps, channels, groups, *sites), dtype)
    return memory, memory.swapaxes(1, 2)


def _clear_margins(planes: Any, size: list[int]) -> None:
    """Zero what lies past `size` on the last axes."""
    for number, n in enumerate(size):
        planes[..., n:, *[slice(None)] * (len(size) - 1 - number)] = 0
