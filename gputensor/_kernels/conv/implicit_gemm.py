"""Convolution as matrix products whose right operand is gathered from the image as it is needed.

Phases that read the same inputs share a product. Its rows are (filter, phase), its columns are the
cells of all images, and its depth is (channel, tap). With channels last, both pairs swap.
"""

from itertools import product
from math import gcd, prod

from ..._core import dtypes
from ..._core.capabilities import Capabilities
from ..._core.dtypes import accumulator
from ..._core.storage import storage_of
from ..._core.view import ceil_div, round_up
from ..._graph.spatial import Convolve, Packing
from ..fused import add_tail
from ..gemm import MAX_SCRATCH, Tiling, add_parts, choose_tiling
from ..job import Expression, Job, Launch, size_of
from ..kernel import MAX_TRIPS
from ..work import CORES
from .phases import (
    cells_of,
    common_constants,
    filter_bytes,
    image_bytes,
    most_depth,
    packed_filter,
    phases_of,
    rows_of,
    start_kernel,
    work_of,
)

#: A tile gathers each input again for every tap. From so many, other variants gain on it.
MANY_TAPS = 9
#: Up to here a float32 reciprocal divides exactly.
_MAX_DEPTH = 2**19


def _phase_groups(op: Convolve) -> int:
    return prod(axis.out_step // axis.together for axis in phases_of(op))


def tiling_of(op: Convolve, caps: Capabilities) -> Tiling:
    columns, products = op.batch * prod(cells_of(op)), op.groups * _phase_groups(op)
    itemsize = accumulator(op.storage.dtype).itemsize
    evenness = prod(axis.kernel / (axis.most_taps * axis.out_step) for axis in phases_of(op))
    packed = filter_bytes(op) // op.storage.itemsize * itemsize
    # The pool may round each buffer up by an eighth.
    room = MAX_SCRATCH * (image_bytes(op) + filter_bytes(op)) * 8 // 9 - packed
    return choose_tiling(rows_of(op), columns, most_depth(op), products, itemsize, caps, evenness, room)


def applies(op: Convolve, caps: Capabilities) -> bool:
    tile, parts, _ = tiling_of(op, caps)
    layout = packing(op, caps)
    packed_bytes = (
        prod(layout.padded) // layout.row * layout.padded_row * accumulator(op.storage.dtype).itemsize
    )
    depth = most_depth(op)
    return depth <= min(_MAX_DEPTH, MAX_TRIPS * tile.depth * parts) and packed_bytes <= caps.binding_bytes


def wins(op: Convolve, caps: Capabilities) -> bool:
    """Unless nearly all of each tile would be empty."""
    return rows_of(op) >= 2 and rows_of(op) * op.batch * prod(cells_of(op)) >= 16


def packing(op: Convolve, caps: Capabilities) -> Packing:
    """`(group, first taps, depth, row)`, where a tap splits into (later tap, first tap, phase)."""
    axes = phases_of(op)
    lead = (op.groups, op.channels, op.filters)
    parts = [(axis.most_taps, axis.first_taps // axis.together, axis.together) for axis in axes]
    taps, firsts, phases = (tuple(range(3 + part, 3 + 3 * len(axes), 3)) for part in range(3))
    return Packing(
        padded=(*lead, *map(prod, parts)),
        split=(*lead, *(n for part in parts for n in part)),
        order=(0, *firsts, *taps, 1, *phases, 2) if op.channels_last else (0, *firsts, 1, *taps, 2, *phases),
        row=rows_of(op),
        padded_row=round_up(rows_of(op), 4),
    )


def _store_runs(op: Convolve) -> tuple[int, int]:
    """How many neighbouring rows, times how many columns, lie together in the output."""
    if op.channels_last:
        return gcd(op.filters, 4), 1
    last, width = phases_of(op)[-1], op.output_size[-1]
    rows = gcd(last.together, width, 4)
    return rows, gcd(width // rows, 4 // rows) if rows == last.out_step else 1


def build(job: Job[Convolve]) -> list[Launch]:
    op = job.op
    axes, packed = phases_of(op), packed_filter(job)
    tile, parts, _ = tiling_of(op, job.caps)
    row_run, column_run = _store_runs(op)
    columns = op.batch * prod(cells_of(op))
    sum_dtype = accumulator(op.storage.dtype)
    partials = job.scratch(storage_of(sum_dtype), parts, size_of(op)) if parts > 1 else None

    has_halves = job.caps.float16 and job.operands[0].storage.dtype == dtypes.float16 == op.storage.dtype
    kernel = start_kernel(job, "conv/gemm", x_form="halves" if has_halves else "cells")
    kernel.read("packed", packed, 4)
    add_tail(
        kernel, Expression.storing(partials) if partials else job.tail, row_run * column_run, is_sum=True
    )
    row_tiles, column_tiles = ceil_div(rows_of(op), tile.rows), ceil_div(columns, tile.columns)
    kernel.set(rows=rows_of(op), columns=columns, padded_rows=round_up(rows_of(op), 4), groups=op.groups)
    # If phases differ in their work, a band of each is dealt to all cores before the next phase's.
    tap_counts = {prod(counts) for counts in product(*(axis.tap_counts for axis in axes))}
    bands = column_tiles if len(tap_counts) == 1 else ceil_div(column_tiles * row_tiles, CORES)
    band = ceil_div(column_tiles, bands)
    kernel.set_divisors(row_tiles=row_tiles, band=band, bands=bands)
    kernel.set_divisors(**{f"cells{axis}": cells for axis, cells in enumerate(cells_of(op))})
    if op.channels_last:
        kernel.set_divisors(channels=op.channels, filters=op.filters)
    if partials:
        kernel.set(size=size_of(op))
        kernel.set_divisors(parts=parts)

    kernel.work += work_of(op)
    launch = kernel.launch(
        row_tiles * _phase_groups(op) * band * bands * parts * op.groups,
        conv=common_constants(job, is_partial=parts > 1),
        tile=tile,
        is_split=parts > 1,
        has_halves=has_halves,
        row_run=row_run,
        column_run=column_run,
        has_fixed_taps=not op.channels_last and all(tile.depth % taps == 0 for taps in tap_counts - {0}),
        has_whole_steps=all(op.channels * taps % tile.depth == 0 for taps in tap_counts),
    )
    return [launch, *add_parts(job, partials)]
