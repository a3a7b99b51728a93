"""Blocks that read their inputs and weights from workgroup memory, a few channels at a time.

A workgroup's blocks form a box. The inputs under it, with their border of zeros, are its *patch*.
"""

from functools import lru_cache
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.dtypes import accumulator
from ..._core.view import MEMO_SIZE, Shape, ceil_div, row_major_strides
from ..._graph.spatial import Convolve, Packing
from ..gemm import MAX_SERIAL_DEPTH
from ..job import Job, Launch
from ..work import CORES
from . import blocks
from .implicit_gemm import MANY_TAPS
from .phases import cells_of, most_depth, packed_filter, phases_of, start_kernel

_MAX_SUMS = 96
#: With fewer channels in a group, staging gains too little.
_FEWEST_CHANNELS = 8
#: More workgroup memory would let too few workgroups run at once.
_MAX_BYTES = 24 * 2**10
#: Channels to stage at once, best first.
_STAGED = (8, 4, 2)
#: With `MANY_TAPS`, a matrix tile needs more filters than this to pay for its gathering.
_MOST_SLIDING_FILTERS = 48


class Layout(NamedTuple):
    cells: Shape
    #: The workgroup's blocks on each axis.
    box: Shape
    #: Where the patch starts, from the first block's corner, and its size; on the last axis in quads.
    start: Shape
    extents: Shape

    @property
    def pitch(self) -> int:
        """Quads from one channel to the next. An odd number keeps channels in different memory banks."""
        return prod(self.extents) | 1


def _team(op: Convolve) -> int:
    """Threads that share a block. With channels last, more channels at once use each line of the cache."""
    return 4 if op.channels_last else 2


def _block(op: Convolve) -> Shape:
    """Four cells wide, so that a block starts at a quad, and two high if the registers allow."""
    cells, filters = [1] * (len(op.axes) - 1) + [4], blocks.set_filters(op)
    fits = 8 * filters * blocks.phase_count(op) <= _MAX_SUMS
    if len(cells) > 1 and fits and 8 * filters * prod(op.kernel) <= blocks.MAX_PRODUCTS:
        cells[-2] = 2
    return tuple(cells)


def _boxes(op: Convolve, layout: Layout) -> Shape:
    return tuple(ceil_div(n, cells * box) for n, cells, box in zip(cells_of(op), layout.cells, layout.box))


@lru_cache(MEMO_SIZE)
def _layout(op: Convolve) -> Layout:
    """The box that covers the image with the least work, of loads and of idle blocks."""
    cells, steps, width = _block(op), [axis.in_step for axis in phases_of(op)], blocks.THREADS // _team(op)
    inputs = [[source for _, _, source in axis] for axis in blocks.meetings(op, cells)]
    start = [min(offsets) for offsets in inputs]
    start[-1] -= start[-1] % 4

    def layout(box: Shape) -> Layout:
        ends = [(n - 1) * size * step + max(at) + 1 for n, size, step, at in zip(box, cells, steps, inputs)]
        extents = [end - first for end, first in zip(ends, start)]
        return Layout(cells, box, tuple(start), (*extents[:-1], ceil_div(extents[-1], 4)))

    sides = [2**power for power in range(width.bit_length())]
    layouts = [layout(box) for box in product(sides, repeat=len(cells)) if prod(box) == width]
    return min(layouts, key=lambda one: prod(_boxes(op, one)) * (one.pitch + 8 * width))


def _stage_bytes(op: Convolve, channels: int) -> int:
    return channels * (4 * _layout(op).pitch + blocks.padded_row(op)) * accumulator(op.storage.dtype).itemsize


def _staged_channels(op: Convolve, caps: Capabilities) -> int:
    room = min(_MAX_BYTES, caps.workgroup_bytes - 1024)
    fitting = (
        channels for channels in _STAGED if channels >= _team(op) and _stage_bytes(op, channels) <= room
    )
    return next(fitting, 0)


def applies(op: Convolve, caps: Capabilities) -> bool:
    if not blocks.applies(op, caps):
        return False
    filters = blocks.set_filters(op)
    fits = (
        4 * filters * blocks.phase_count(op) <= _MAX_SUMS
        and 4 * filters * prod(op.kernel) <= blocks.MAX_PRODUCTS
    )
    return fits and _staged_channels(op, caps) > 0


def _workgroups(op: Convolve) -> int:
    return op.batch * prod(_boxes(op, _layout(op))) * blocks.set_count(op)


def _beats_gathering(op: Convolve) -> bool:
    is_thin = op.filters <= _MOST_SLIDING_FILTERS and most_depth(op) <= MAX_SERIAL_DEPTH
    return blocks.slides(op) and prod(op.kernel) >= MANY_TAPS and is_thin and _workgroups(op) >= 2 * CORES


def wins(op: Convolve, caps: Capabilities) -> bool:
    layout = _layout(op)
    covered = prod(_boxes(op, layout)) * prod(layout.box) * prod(layout.cells)
    is_worth_staging = op.channels >= _FEWEST_CHANNELS and covered <= 2 * prod(cells_of(op))
    return is_worth_staging and not blocks.is_small(op) and (blocks.beats_gemm(op) or _beats_gathering(op))


def packing(op: Convolve, caps: Capabilities) -> Packing:
    return blocks.packing(op)


def build(job: Job[Convolve]) -> list[Launch]:
    op, packed = job.op, packed_filter(job)
    layout, row = _layout(op), blocks.padded_row(op)
    reads, products = blocks.unroll(op, layout.cells, row, pixel_run=4)
    strides = row_major_strides(layout.extents)

    def quad_of(read: Shape) -> int:
        *outer, last = (at - first for at, first in zip(read, layout.start))
        return sum(at * stride for at, stride in zip(outer, strides)) + last // 4

    run = gcd(op.channels if op.channels_last else op.input_size[-1], 4)
    kernel = start_kernel(job, "conv/patch", run)
    kernel.read("packed", packed, 4)
    kernel.set_divisors(**{f"boxes{axis}": count for axis, count in enumerate(_boxes(op, layout))})
    launch = blocks.launch(
        job,
        kernel,
        _workgroups(op),
        layout.cells,
        _team(op),
        layout=layout,
        reads=tuple(map(quad_of, reads)),
        products=products,
        row=row,
        run=run,
        channels=_staged_channels(op, job.caps),
    )
    return [launch]
