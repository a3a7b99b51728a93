"""Convolution in registers, for layers too thin to fill a matrix tile.

A thread owns a block of cells with all their phases, for a few filters. It loops over channels;
everything else is unrolled from the lists made here.
"""

from functools import lru_cache
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.dtypes import accumulator
from ..._core.view import MEMO_SIZE, Shape, ceil_div, round_up, row_major_strides
from ..._graph.spatial import Convolve, Packing
from ..fused import add_tail
from ..job import Job, Launch
from ..kernel import MAX_TRIPS, THREADS
from .phases import cells_of, common_constants, operand_named, phases_of, start_kernel

_MAX_SUMS = 81
#: Multiply-adds for one channel, past which the unrolled kernel takes too long to compile.
_MAX_PRODUCTS = 1024
#: Threads that fill a large device.
_ENOUGH_THREADS = 2**16


class Block(NamedTuple):
    """A thread's share of the work."""

    cells: Shape
    filters: int
    #: Channels in one trip of the loop.
    channels: int


class Read(NamedTuple):
    """An aligned run of `x`, relative to the block's corner and the trip's first channel."""

    channel: int
    offsets: Shape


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


def _phase_count(op: Convolve) -> int:
    return prod(axis.out_step for axis in phases_of(op))


def _lanes_cross_groups(op: Convolve) -> bool:
    """With channels last, neighbouring threads load together only if they take neighbouring groups."""
    return op.channels_last and op.groups > 1


@lru_cache(MEMO_SIZE)
def block_of(op: Convolve) -> Block:
    axes, cells, taps = phases_of(op), cells_of(op), prod(op.kernel)
    most_filters = max(1, min(8, 48 // _phase_count(op), _MAX_PRODUCTS // taps))
    filters = ceil_div(op.filters, ceil_div(op.filters, most_filters))
    threads = op.batch * prod(cells) * op.groups * ceil_div(op.filters, filters)

    # More cells reuse each weight more often, which pays only if there are channels to loop over.
    most_sums = 48 if op.channels >= 4 else 16
    block = [1] * len(axes)
    for axis in [-1, -1, *([-2, -2] if len(axes) > 1 else [])]:
        grown = 2 * prod(block)
        fits = (
            grown * filters * _phase_count(op) <= most_sums and grown * filters * taps <= _MAX_PRODUCTS // 2
        )
        # A thread's stores are best no wider than a vector, unless the loop outweighs them.
        is_too_wide = axis == -1 and op.channels < 4 and 2 * block[-1] * axes[-1].out_step > 4
        if fits and not is_too_wide and threads // grown >= _ENOUGH_THREADS and block[axis] < cells[axis]:
            block[axis] *= 2
    products = prod(block) * filters * taps
    channels = gcd(
        op.channels, 4 if products <= _MAX_PRODUCTS // 4 else 2 if products <= _MAX_PRODUCTS // 2 else 1
    )
    return Block(tuple(block), filters, channels)


def applies(op: Convolve, caps: Capabilities) -> bool:
    if _phase_count(op) > _MAX_SUMS or prod(op.kernel) > _MAX_PRODUCTS or op.channels > MAX_TRIPS:
        return False
    layout = packing(op, caps)
    return prod(layout.padded) // layout.row * layout.padded_row * 8 <= caps.binding_bytes


def wins(op: Convolve, caps: Capabilities) -> bool:
    rows = op.filters * prod(axis.together for axis in phases_of(op))
    depth = op.channels * prod(axis.most_taps for axis in phases_of(op))
    return op.filters <= 8 or rows <= 16 or depth <= 16


def packing(op: Convolve, caps: Capabilities) -> Packing:
    """`(group, block of filters, channel)`, then a row of `(taps, filter)`."""
    filters = block_of(op).filters
    blocks = ceil_div(op.filters, filters)
    row = prod(op.kernel) * filters
    return Packing(
        padded=(op.groups, op.channels, blocks * filters, *op.kernel),
        split=(op.groups, op.channels, blocks, filters, *op.kernel),
        order=(0, 2, 1, *range(4, 4 + len(op.axes)), 3),
        row=row,
        padded_row=round_up(row, 4),
    )


def _extents(op: Convolve, block: Block) -> Shape:
    """The outputs of a block along each axis."""
    return tuple(cells * axis.out_step for cells, axis in zip(block.cells, phases_of(op)))


def _load_run(op: Convolve, block: Block, per_vector: int) -> int:
    if op.channels_last:
        return gcd(block.channels, per_vector)
    return gcd(op.input_size[-1], block.cells[-1] * phases_of(op)[-1].in_step, per_vector)


def _unroll(op: Convolve, block: Block, run: int, row: int) -> tuple[tuple[Read, ...], tuple[Product, ...]]:
    # For each axis: (tap, output, input) of every product in the block.
    meetings = []
    for axis, cells in zip(op.axes, block.cells):
        reach = [(tap, tap * axis.dilation - axis.begin) for tap in range(axis.kernel)]
        meetings.append(
            [
                (tap, cell * axis.stride + at % axis.stride, cell - at // axis.stride)
                if op.transposed
                else (tap, cell, cell * axis.stride + at)
                for tap, at in reach
                for cell in range(cells)
            ]
        )
    tap_strides, total_strides = row_major_strides(op.kernel), row_major_strides(_extents(op, block))

    reads: dict[Read, int] = {}
    products = []
    for channel, meeting in product(range(block.channels), product(*meetings)):
        taps, outputs, offsets = zip(*meeting)
        if op.channels_last:
            lane = channel % run
            read = Read(channel - lane, offsets)
        else:
            lane = offsets[-1] % run
            read = Read(channel, (*offsets[:-1], offsets[-1] - lane))
        number = reads.setdefault(read, len(reads))
        total = sum(at * stride for at, stride in zip(outputs, total_strides)) * block.filters
        weight = channel * row + sum(at * stride for at, stride in zip(taps, tap_strides)) * block.filters
        products += [Product(total + f, number, lane, weight + f) for f in range(block.filters)]
    return tuple(reads), tuple(products)


def _stores(op: Convolve, block: Block) -> tuple[Store, ...]:
    extents = _extents(op, block)
    sums = [(at, f) for at in product(*map(range, extents)) for f in range(block.filters)]
    order = list(range(len(sums)))
    if not op.channels_last:
        order.sort(key=lambda total: sums[total][1])
        run = gcd(extents[-1], op.output_size[-1])
    elif block.filters == op.result_channels:
        run = gcd(extents[-1], op.output_size[-1]) * block.filters
    else:
        run = gcd(block.filters, op.filters)
    run = gcd(run, op.storage.per_vector)
    return tuple(
        Store(*sums[order[first]], tuple(order[first : first + run])) for first in range(0, len(order), run)
    )


def build(job: Job[Convolve]) -> list[Launch]:
    op = job.op
    block, packed = block_of(op), operand_named(job, "packed")
    assert packed is not None
    run = _load_run(op, block, job.operands[0].storage.per_vector)
    row = packing(op, job.caps).padded_row
    reads, products = _unroll(op, block, run, row)
    stores = _stores(op, block)

    counts = [ceil_div(cells, size) for cells, size in zip(cells_of(op), block.cells)]
    sites, blocks = op.batch * prod(counts), ceil_div(op.filters, block.filters)
    # If a whole workgroup uses one set of weights, they can come through the constant cache.
    shares_weights = not _lanes_cross_groups(op) and (op.groups * blocks == 1 or sites >= 4 * THREADS)
    packed_bytes = packed.view.size * accumulator(op.storage.dtype).itemsize

    kernel = start_kernel(job, "conv/direct", run)
    kernel.read("packed", packed, 4, uniform=shares_weights and packed_bytes <= job.caps.uniform_bytes)
    add_tail(kernel, job.tail, len(stores[0].totals), is_sum=True)
    kernel.set(batch=op.batch)
    kernel.set_divisors(sets=op.groups * blocks, blocks=blocks)
    kernel.set_divisors(**{f"count{axis}": count for axis, count in enumerate(counts)})
    sets = op.groups * blocks
    launch = kernel.launch(
        ceil_div(sites, THREADS) * sets if shares_weights else ceil_div(sites * sets, THREADS),
        conv=common_constants(job),
        block=block,
        reads=reads,
        products=products,
        stores=stores,
        row=row,
        run=run,
        shares_weights=shares_weights,
    )
    return [launch]
