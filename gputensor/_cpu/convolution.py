"""`Convolve` on NumPy. The products go through BLAS, which uses all cores."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import numpy as np

from .._core.dtypes import HostArray, accumulator
from .._core.view import ceil_div
from .._graph.spatial import Axis, Convolve, Packing

#: Elements of the matrix of taps that are held at once.
_COLUMN_ELEMENTS = 2**23

_Slices = tuple[Any, ...]


def filter_packing(op: Convolve) -> Packing:
    """A matrix a group: filters by (taps, channels), or if transposed (taps, filters) by channels."""
    shape = (op.groups, op.channels, op.filters, *op.kernel)
    taps = range(3, len(shape))
    order = (0, *taps, 2, 1) if op.transposed else (0, 2, *taps, 1)
    return Packing(shape, shape, order, op.channels, op.channels)


def _meeting(axis: Axis, tap: int, first: int, end: int) -> tuple[slice, slice]:
    """Among windows `first` to `end`: those in which a tap is inside the positions, and where."""
    shift = tap * axis.dilation - axis.begin
    low = max(first, ceil_div(-shift, axis.stride))
    count = max(0, min(end, ceil_div(axis.positions - shift, axis.stride)) - low)
    start = low * axis.stride + shift
    return slice(low - first, low - first + count), slice(start, start + count * axis.stride, axis.stride)


def _bands(op: Convolve) -> Iterator[tuple[slice, slice, list[tuple[_Slices, _Slices]]]]:
    """Parts of bounded size: the images, the windows of the first axis, and where each tap meets them."""
    taps_side = op.filters if op.transposed else op.channels
    per_row = op.groups * taps_side * prod(op.kernel) * prod(op.windows[1:])
    rows = min(op.windows[0], max(1, _COLUMN_ELEMENTS // per_row))
    images = max(1, _COLUMN_ELEMENTS // (per_row * op.windows[0]))
    for first in range(0, op.windows[0], rows):
        ranges = [(first, min(first + rows, op.windows[0])), *((0, n) for n in op.windows[1:])]
        per_axis = [
            [_meeting(axis, tap, *span) for tap in range(axis.kernel)] for axis, span in zip(op.axes, ranges)
        ]
        meetings = [(tuple(w for w, _ in tap), tuple(p for _, p in tap)) for tap in product(*per_axis)]
        for image in range(0, op.batch, images):
            yield slice(image, image + images), slice(*ranges[0]), meetings


def run_convolve(op: Convolve, x: HostArray, packed: HostArray, bias: HostArray | None = None) -> HostArray:
    dtype = accumulator(op.storage.dtype)
    source: Any = np.moveaxis(x, -1, 1) if op.channels_last else x
    source = source.reshape(op.batch, op.groups, op.channels, *op.input_size)
    y: Any = np.zeros((op.batch, op.groups, op.filters, *op.output_size), dtype)
    taps = prod(op.kernel)
    for images, rows, meetings in _bands(op):
        if op.transposed:
            band = np.ascontiguousarray(source[images, :, :, rows], dtype)
            columns: Any = packed.reshape(op.groups, -1, op.channels) @ band.reshape(*band.shape[:3], -1)
            columns = columns.reshape(len(band), op.groups, taps, op.filters, *band.shape[3:])
            for tap, (windows, positions) in enumerate(meetings):
                y[images, ..., *positions] += columns[:, :, tap, :, *windows]
        else:
            band = y[images, :, :, rows]
            columns = np.zeros((len(band), op.groups, taps, op.channels, *band.shape[3:]), dtype)
            for tap, (windows, positions) in enumerate(meetings):
                columns[:, :, tap, :, *windows] = source[images, ..., *positions]
            matrix = columns.reshape(len(band), op.groups, taps * op.channels, -1)
            band[...] = (packed.reshape(op.groups, op.filters, -1) @ matrix).reshape(band.shape)
    y = y.reshape(op.batch, -1, *op.output_size)
    if bias is not None:
        y += bias.astype(dtype).reshape(-1, *[1] * len(op.axes))
    return np.ascontiguousarray(np.moveaxis(y, 1, -1) if op.channels_last else y, op.storage.dtype)
