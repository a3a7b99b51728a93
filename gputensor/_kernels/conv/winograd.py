"""Convolution with fewer multiplications: transform tiles of the image, multiply, and transform back.

A tile is a few cells on each axis. Counted from the uncropped output, all phases of a cell read the
same inputs, so they share the transform. Each *point* of it is one matrix product, of (filter, phase)
rows by tiles, over the channels. A large layer runs in *bands* of tiles, which take turns at the scratch.

A transform spreads the rounding error of a tile's largest input over all its outputs. So a tile whose
pixels differ much in size is marked with a NaN, and outputs that are not finite are summed directly.
"""

from functools import lru_cache, reduce
from itertools import product, starmap
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._core import dtypes
from ..._core.capabilities import Capabilities
from ..._core.storage import SECTOR_BYTES, WORD_BYTES, storage_of
from ..._core.view import MEMO_SIZE, Shape, View, ceil_div, round_up, row_major_strides
from ..._graph.primitives import MatMul
from ..._graph.spatial import Axis, Convolve, Packing
from .. import matmul
from ..fused import add_tail
from ..gemm import BYTE_COST, MAX_SCRATCH, PASS_COST, Tiling, choose_tiling
from ..job import Job, Launch, Operand
from ..kernel import MAX_TRIPS, THREADS, Kernel
from ..work import CORES
from . import implicit_gemm
from .phases import (
    common_constants,
    filter_bytes,
    image_bytes,
    packed_filter,
    start_kernel,
    work_of,
)
from .toom_cook import MAX_POINTS, Matrix, as_matrix, transforms

_FLOATS = storage_of(dtypes.float32)
#: A thread holds all the points of a tile in registers.
_MAX_TILE_POINTS = 64
#: The direct product is the more accurate, so it is kept unless this is clearly faster.
_WORTH_IT = 0.88
#: Four points give exact results for whole numbers, and a third of the error of five.
_FIFTH_POINT_COST = 1.05
#: With five points the error is 1.2e-7 times the root of the number of channels.
_MAX_FIVE_POINT_CHANNELS = 2048
#: The work of a product that is summed directly. Every tile may be uneven.
_DIRECT_WORK = 4
#: A band has at least so many tiles and bytes of scratch. With fewer, its passes would not fill a device.
_BAND_TILES = 36 * CORES
_BAND_BYTES = 56 * 2**20
#: With many taps a gathering product finds addresses at each step, which shows once it fills the device.
_MANY_TAPS_COST = 1.2


class Span(NamedTuple):
    """A tile on one axis. Its output `cell * phases + phase` reads `taps` inputs from `cell`."""

    cells: int
    taps: int
    phases: int

    @property
    def points(self) -> int:
        return self.cells + self.taps - 1


class Tiles(NamedTuple):
    spans: tuple[Span, ...]
    #: The images of a band, and its tiles on each axis of one. Only the first axis is ever cut.
    images: int
    counts: Shape
    #: The first image of each band, and its first tile on that axis.
    first_images: range
    first_tiles: range
    #: The sides of each point's product in a band, with padding.
    rows: int
    columns: int

    @property
    def bands(self) -> int:
        return len(self.first_images) * len(self.first_tiles)

    @property
    def points(self) -> int:
        return prod(span.points for span in self.spans)


class Band(NamedTuple):
    """Where it starts."""

    image: int
    tile: int


class Combination(NamedTuple):
    """One line of a transform: a new value, and the factors and names of those that it sums."""

    name: str
    terms: tuple[tuple[float, str], ...]


def _phases(op: Convolve, axis: Axis) -> int:
    return axis.stride if op.transposed else 1


def _band_share(total: int, tiles_each: int, tile_bytes: int, caps: Capabilities) -> int:
    """How many of so many images, or rows of tiles, go into one band."""
    enough = ceil_div(max(_BAND_TILES, _BAND_BYTES // tile_bytes), tiles_each)
    fitting = max(1, caps.binding_bytes // 2 // (tile_bytes * tiles_each))
    return ceil_div(total, max(total // enough, ceil_div(total, fitting)))


def _tiles_with(op: Convolve, points: int, caps: Capabilities) -> Tiles:
    spans, counts = [], []
    for axis, size in zip(op.axes, op.output_size):
        phases = _phases(op, axis)
        taps = ceil_div(axis.kernel, phases)
        spans.append(Span(1 if taps == 1 else points - taps + 1, taps, phases))
        counts.append(ceil_div(axis.begin % phases + size, phases * spans[-1].cells))
    rows = round_up(op.filters * prod(span.phases for span in spans), 4)
    tile_bytes = op.groups * prod(span.points for span in spans) * (op.channels + rows) * WORD_BYTES
    images = _band_share(op.batch, prod(counts), tile_bytes, caps)
    band = (_band_share(counts[0], prod(counts[1:]), tile_bytes, caps), *counts[1:])
    # With channels first, a row of scratch that starts inside a sector would make every store partial.
    columns = round_up(images * prod(band), 4 if op.channels_last else SECTOR_BYTES // WORD_BYTES)
    return Tiles(
        tuple(spans), images, band, range(0, op.batch, images), range(0, counts[0], band[0]), rows, columns
    )


def _buffer_bytes(op: Convolve, tiles: Tiles) -> Shape:
    """Of the transformed filter, and of a band's transformed image and products."""
    sides = (tiles.rows * op.channels, op.channels * tiles.columns, tiles.rows * tiles.columns)
    return tuple(op.groups * tiles.points * size * WORD_BYTES for size in sides)


def _tiling(op: Convolve, tiles: Tiles, caps: Capabilities) -> Tiling:
    return choose_tiling(tiles.rows, tiles.columns, op.channels, op.groups * tiles.points, WORD_BYTES, caps)


def _cost(op: Convolve, tiles: Tiles, caps: Capabilities) -> float:
    band = _tiling(op, tiles, caps).cost + 3 * PASS_COST + BYTE_COST * sum(_buffer_bytes(op, tiles))
    return tiles.bands * band - PASS_COST + BYTE_COST * image_bytes(op)


@lru_cache(MEMO_SIZE)
def tiles_of(op: Convolve, caps: Capabilities) -> Tiles | None:
    """The cheapest tiles that fit, if any do."""
    most_points = MAX_POINTS if op.channels <= _MAX_FIVE_POINT_CHANNELS else 4
    fitting = [
        tiles
        for tiles in (_tiles_with(op, points, caps) for points in range(4, most_points + 1))
        if tiles.points <= _MAX_TILE_POINTS and 2 * max(_buffer_bytes(op, tiles)) <= caps.binding_bytes
    ]

    def rank(tiles: Tiles) -> tuple[bool, float]:
        has_five = any(span.points > 4 for span in tiles.spans)
        return not _is_lean(op, tiles, caps), _cost(op, tiles, caps) * (_FIFTH_POINT_COST if has_five else 1)

    return min(fitting, key=rank, default=None)


def _is_lean(op: Convolve, tiles: Tiles, caps: Capabilities) -> bool:
    """Whether scratch is in proportion to the images, and still is with both forms of the filter counted."""
    weights, points, products = _buffer_bytes(op, tiles)
    parts = _tiling(op, tiles, caps).parts
    scratch = points + products + (parts * products if parts > 1 else 0)
    packed = weights + weights // tiles.points * prod(span.taps for span in tiles.spans)
    spare = MAX_SCRATCH * image_bytes(op) - scratch
    return spare > 0 and packed < spare + MAX_SCRATCH * filter_bytes(op)


def applies(op: Convolve, caps: Capabilities) -> bool:
    has_few_taps = all(
        axis.dilation == 1 and axis.stride == _phases(op, axis) and axis.kernel <= 3 * axis.stride
        for axis in op.axes
    )
    is_single = dtypes.accumulator(op.storage.dtype) == dtypes.float32
    return has_few_taps and is_single and op.channels <= MAX_TRIPS and tiles_of(op, caps) is not None


def wins(op: Convolve, caps: Capabilities) -> bool:
    tiles = tiles_of(op, caps)
    assert tiles is not None
    _, parts, gathering = implicit_gemm.tiling_of(op, caps)
    if parts == 1 and prod(span.taps for span in tiles.spans) >= implicit_gemm.MANY_TAPS:
        gathering *= _MANY_TAPS_COST
    return _cost(op, tiles, caps) < _WORTH_IT * gathering and _is_lean(op, tiles, caps)


def packing(op: Convolve, caps: Capabilities) -> Packing:
    """`(group, points then taps, channel, row)`. A row is (filter, phase); with channels last, reversed."""
    tiles = tiles_of(op, caps)
    assert tiles is not None
    lead = (op.groups, op.channels, op.filters)
    taps, phases = (tuple(range(3 + part, 3 + 2 * len(op.axes), 2)) for part in range(2))
    # A transposed convolution meets its taps in reverse.
    matrices = [np.array(transforms(span.cells, span.taps).weights) for span in tiles.spans]
    return Packing(
        padded=(*lead, *(span.taps * span.phases for span in tiles.spans)),
        split=(*lead, *(n for span in tiles.spans for n in (span.taps, span.phases))),
        order=(0, *taps, 1, *phases, 2) if op.channels_last else (0, *taps, 1, 2, *phases),
        row=op.filters * prod(span.phases for span in tiles.spans),
        padded_row=tiles.rows,
        mixtures=as_matrix(reduce(np.kron, matrices)[:, :: -1 if op.transposed else 1]),
    )


def _places(shape: Shape) -> tuple[Shape, ...]:
    return tuple(product(*map(range, shape)))


def _combinations(matrices: list[Matrix]) -> tuple[Combination, ...]:
    """Apply a matrix to each axis in turn. After `k` axes, the values in row-major order are `v<k>_<i>`."""
    lines = []
    shape = [len(matrix[0]) for matrix in matrices]
    for axis, matrix in enumerate(matrices):
        numbers = {place: number for number, place in enumerate(_places(tuple(shape)))}
        shape[axis] = len(matrix)
        for number, place in enumerate(_places(tuple(shape))):
            terms = tuple(
                (factor, f"v{axis}_{numbers[*place[:axis], source, *place[axis + 1 :]]}")
                for source, factor in enumerate(matrix[place[axis]])
                if factor
            )
            lines.append(Combination(f"v{axis + 1}_{number}", terms))
    return tuple(lines)


def _blocks(op: Convolve, tiles: Tiles) -> tuple[Shape, ...]:
    """The numbers of the pixels in each block of a tile that is two wide, or one if a phase has one tap."""
    shape = [span.points for span in tiles.spans]
    sides = [max(1, min(2, axis.kernel // span.phases)) for axis, span in zip(op.axes, tiles.spans)]
    windows = sliding_window_view(np.arange(tiles.points).reshape(shape), sides)
    return tuple(map(tuple, windows.reshape(-1, prod(sides)).tolist()))


def _reached(op: Convolve, axis: Axis) -> range:
    """The outputs from the first that has an input in its window to the last."""
    if op.transposed:
        end = (axis.windows - 1) * axis.stride + axis.kernel - axis.begin
        return range(min(end, axis.positions))
    return range(max(0, axis.begin - axis.kernel + 1), min(axis.begin + axis.positions, axis.windows))


def _start_kernel(job: Job[Convolve], template: str, tiles: Tiles, band: Band) -> Kernel:
    """With what `conv/winograd_tiles` needs."""
    op = job.op
    kernel = start_kernel(job, template)
    kernel.read("packed", packed_filter(job))
    kernel.set(rows=tiles.rows, columns=tiles.columns, first_image=band.image, first_tile=band.tile)
    kernel.set_divisors(groups=op.groups, **{f"tiles{axis}": n for axis, n in enumerate(tiles.counts)})
    return kernel


def _transform_inputs(job: Job[Convolve], tiles: Tiles, band: Band, points: Operand) -> Launch:
    op = job.op
    kernel = _start_kernel(job, "conv/winograd_inputs", tiles, band)
    kernel.work //= tiles.bands
    kernel.set(weight_peaks=packed_filter(job).view.size - op.groups * op.channels)
    kernel.write("points", points)
    # A workgroup has all the channels of its tiles, so narrow ones are needed to fill the device.
    is_wide = not op.channels_last and tiles.columns * op.groups >= 16 * 2 * CORES
    width = 16 if is_wide else 8
    kernel.set_divisors(strips=ceil_div(tiles.columns, width))
    return kernel.launch(
        ceil_div(tiles.columns, width) * op.groups,
        conv=common_constants(job),
        spans=tiles.spans,
        width=width,
        places=_places(tuple(span.points for span in tiles.spans)),
        blocks=_blocks(op, tiles),
        combinations=_combinations([transforms(span.cells, span.taps).inputs for span in tiles.spans]),
    )


def _seats(op: Convolve, tiles: Tiles, band: Band) -> tuple[int, Shape]:
    """Where a band's threads start on the first axis, and how many there are on each.

    A thread has one phase of a tile, but with channels first only one output of the last axis.
    """
    cells, _, phases = tiles.spans[0]
    first, seats = band.tile * phases, [count * span.phases for count, span in zip(tiles.counts, tiles.spans)]
    if op.channels_last:
        return first, tuple(seats)
    if len(seats) > 1:
        return first, (*seats[:-1], op.output_size[-1])
    crop = op.axes[0].begin % phases
    start, end = max(0, first * cells - crop), min((first + seats[0]) * cells - crop, op.output_size[0])
    return start, (end - start,)


def _transform_products(job: Job[Convolve], tiles: Tiles, band: Band, products: Operand) -> Launch:
    op, spans = job.op, tiles.spans
    kernel = _start_kernel(job, "conv/winograd_outputs", tiles, band)
    add_tail(kernel, job.tail, 1, is_sum=True)
    kernel.work = (kernel.work + _DIRECT_WORK * work_of(op)) // tiles.bands
    kernel.read("products", products)
    matrices = [transforms(span.cells, span.taps).outputs for span in spans]
    # With channels first a thread has one cell of the last axis, so that neighbours store side by side.
    spread = None if op.channels_last else matrices.pop()
    first_seat, seats = _seats(op, tiles, band)
    images = min(tiles.images, op.batch - band.image)
    kernel.set(images=images, first_seat=first_seat)
    kernel.set_divisors(filters=op.filters, **{f"seats{axis}": n for axis, n in enumerate(seats)})
    reached = [_reached(op, axis) for axis in op.axes]
    has_unreached = tuple(map(len, reached)) != op.output_size
    if has_unreached:
        for axis, outputs in enumerate(reached):
            kernel.set(**{f"first_reached{axis}": outputs.start, f"reached{axis}": len(outputs)})
    return kernel.launch(
        ceil_div(images * op.result_channels * prod(seats), THREADS),
        conv=common_constants(job),
        spans=spans,
        point_count=tiles.points,
        spread=spread,
        has_unreached=has_unreached,
        combinations=_combinations(matrices),
        cells=tuple(cell + (0,) * bool(spread) for cell in _places(tuple(map(len, matrices)))),
        taps=_places(tuple(span.taps for span in spans)),
    )


def build(job: Job[Convolve]) -> list[Launch]:
    op, packed, tiles = job.op, packed_filter(job), tiles_of(job.op, job.caps)
    assert tiles is not None
    batch = (op.groups, tiles.points)
    matrices = tiles.points + prod(span.taps for span in tiles.spans)
    strides = row_major_strides((op.groups, matrices, op.channels, tiles.rows))
    weights = packed._replace(view=View((*batch, op.channels, tiles.rows), strides))
    # Either way, what neighbouring threads of the transforms touch lies together.
    if op.channels_last:
        points = job.scratch(_FLOATS, *batch, tiles.columns, op.channels)
        left, right = points, weights
    else:
        points = job.scratch(_FLOATS, *batch, op.channels, tiles.columns)
        left, right = weights._replace(view=weights.view.permute((0, 1, 3, 2))), points
    products = job.scratch(_FLOATS, *left.view.shape[:-1], right.view.shape[-1])
    multiply = matmul.tiled(job.part(MatMul(products.view.shape, _FLOATS), (left, right), products))
    launches = []
    for band in starmap(Band, product(tiles.first_images, tiles.first_tiles)):
        launches += [
            _transform_inputs(job, tiles, band, points),
            *multiply,
            _transform_products(job, tiles, band, products),
        ]
    return launches
