"""Convolution in registers, for layers too thin to fill a matrix tile.

A thread owns a block of cells with all their phases, for one *set* of filters: a few of one group.
It loops over channels; everything else is unrolled from the lists made here.
"""

from collections.abc import Hashable
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.view import Shape, ceil_div, round_up, row_major_strides
from ..._graph.spatial import Convolve, Packing
from ..fused import add_tail
from ..gemm import MAX_SERIAL_DEPTH
from ..job import Job, Launch
from ..kernel import MAX_TRIPS, Kernel
from .phases import common_constants, most_depth, phases_of, rows_of, work_of

THREADS = 128
#: Multiply-adds in one trip, past which the unrolled kernel takes too long to compile.
MAX_PRODUCTS = 1024
_MAX_SUMS = 81
#: Stores of a thread that the workgroup deals out at once.
_MOST_DEALT = 4
#: With fewer, a block spends about as long on its stores as on its products.
FEW_CHANNELS = 4
#: The most multiply-adds of a small layer, and the most weights in one of its filters.
_SMALL_WORK = 2**25
_SMALL_FILTER = 2**13


class Product(NamedTuple):
    """`sums[total] += reads[read][lane] * weights[weight]`, with weights counted from the trip's first."""

    total: int
    read: int
    lane: int
    weight: int


class Store(NamedTuple):
    """Sums that lie together in the output, and where the first goes, relative to the block's corner."""

    offsets: Shape
    filter: int
    totals: tuple[int, ...]


def phase_count(op: Convolve) -> int:
    return prod(axis.out_step for axis in phases_of(op))


def slides(op: Convolve) -> bool:
    """Whether the window moves a pixel at a time along rows in memory, so that cells share most inputs."""
    return not op.channels_last and all(axis.stride == axis.dilation == 1 for axis in op.axes)


def is_small(op: Convolve) -> bool:
    """Whether the layer takes about as long as a dispatch does, in teams that share its channels."""
    return work_of(op) <= _SMALL_WORK and op.channels * prod(op.kernel) <= _SMALL_FILTER


def set_filters(op: Convolve) -> int:
    """More filters use each input more often, and fewer leave registers for more cells."""
    most = 8
    if slides(op) and op.channels < FEW_CHANNELS:
        most = 4
    elif slides(op) and 8 * 12 * prod(op.kernel) <= MAX_PRODUCTS and not is_small(op):
        most = 12
    most = max(1, min(most, 48 // phase_count(op), MAX_PRODUCTS // prod(op.kernel)))
    return ceil_div(op.filters, ceil_div(op.filters, most))


def set_count(op: Convolve) -> int:
    return op.groups * ceil_div(op.filters, set_filters(op))


def padded_row(op: Convolve) -> int:
    """The weights of one channel in one set, in whole quads."""
    return round_up(prod(op.kernel) * set_filters(op), 4)


def applies(op: Convolve, caps: Capabilities) -> bool:
    is_short = phase_count(op) <= _MAX_SUMS and prod(op.kernel) <= MAX_PRODUCTS
    packed_bytes = set_count(op) * op.channels * padded_row(op) * 8
    return is_short and 2 * op.channels <= MAX_TRIPS and packed_bytes <= caps.binding_bytes


def beats_gemm(op: Convolve) -> bool:
    depth = most_depth(op)
    return (op.filters <= 8 or rows_of(op) <= 16 or depth <= 16) and depth <= MAX_SERIAL_DEPTH


def packing(op: Convolve, *, sets_last: bool = False) -> Packing:
    """`(set, channel, taps, filter)`, or with the set moved to the end."""
    filters = set_filters(op)
    blocks, row = ceil_div(op.filters, filters), prod(op.kernel) * filters
    within_set = (1, *range(4, 4 + len(op.axes)), 3)
    return Packing(
        padded=(op.groups, op.channels, blocks * filters, *op.kernel),
        split=(op.groups, op.channels, blocks, filters, *op.kernel),
        order=(*within_set, 0, 2) if sets_last else (0, 2, *within_set),
        row=row,
        padded_row=row if sets_last else padded_row(op),
    )


def meetings(op: Convolve, cells: Shape) -> list[list[tuple[int, int, int]]]:
    """For each axis, the tap, the output and the input of every product in a block."""
    found = []
    for axis, count in zip(op.axes, cells):
        reach = [(tap, tap * axis.dilation - axis.begin) for tap in range(axis.kernel)]
        found.append(
            [
                (tap, cell * axis.stride + at % axis.stride, cell - at // axis.stride)
                if op.transposed
                else (tap, cell, cell * axis.stride + at)
                for tap, at in reach
                for cell in range(count)
            ]
        )
    return found


def extents_of(op: Convolve, cells: Shape) -> Shape:
    """The outputs of a block along each axis."""
    return tuple(count * axis.out_step for count, axis in zip(cells, phases_of(op)))


def unroll(
    op: Convolve, cells: Shape, row: int, *, pixel_run: int = 1, channel_run: int = 1
) -> tuple[tuple[Shape, ...], tuple[Product, ...]]:
    """The reads and products of one trip, over `channel_run` channels.

    A read is an aligned run of those, or of pixels on the last axis, at an offset from the block's corner.
    """
    filters = set_filters(op)
    tap_strides, total_strides = row_major_strides(op.kernel), row_major_strides(extents_of(op, cells))
    reads: dict[Shape, int] = {}
    products = []
    for channel, meeting in product(range(channel_run), product(*meetings(op, cells))):
        taps, outputs, offsets = zip(*meeting)
        lane = offsets[-1] % pixel_run
        number = reads.setdefault((*offsets[:-1], offsets[-1] - lane), len(reads))
        total = sum(at * stride for at, stride in zip(outputs, total_strides)) * filters
        weight = channel * row + sum(at * stride for at, stride in zip(taps, tap_strides)) * filters
        products += [Product(total + f, number, lane + channel, weight + f) for f in range(filters)]
    return tuple(reads), tuple(products)


def _stores(op: Convolve, cells: Shape) -> tuple[tuple[Store, ...], int]:
    """A thread's stores in the order of memory, and how many at a time are neighbours there."""
    extents, filters = extents_of(op, cells), set_filters(op)
    sums = [(at, f) for at in product(*map(range, extents)) for f in range(filters)]
    order = list(range(len(sums)))
    if not op.channels_last:
        order.sort(key=lambda total: sums[total][1])
        strip, row = extents[-1], op.output_size[-1]
    elif filters == op.result_channels:
        strip, row = extents[-1] * filters, op.output_size[-1] * filters
    else:
        strip, row = filters, op.filters
    run = gcd(strip, row, 4)
    stores = [
        Store(*sums[order[first]], tuple(order[first : first + run])) for first in range(0, len(order), run)
    ]
    return tuple(stores), strip // run


def launch(
    job: Job[Convolve], kernel: Kernel, groups: int, cells: Shape, team: int = 1, **constants: Hashable
) -> Launch:
    """Add what `conv/block` needs. The members of a team take turns at the channels of one block."""
    op = job.op
    stores, neighbours = _stores(op, cells)
    add_tail(kernel, job.tail, len(stores[0].totals), is_sum=True)
    kernel.work += work_of(op)
    kernel.set(batch=op.batch)
    kernel.set_divisors(sets=set_count(op), group_sets=set_count(op) // op.groups)
    return kernel.launch(
        groups,
        THREADS=THREADS,
        conv=common_constants(job),
        cells=cells,
        filters=set_filters(op),
        team=team,
        stores=stores,
        dealt=min(max(team, neighbours), _MOST_DEALT),
        **constants,
    )
