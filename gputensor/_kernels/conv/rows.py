"""Transposed convolution with channels last, where a thread has one place in a row of the output.

A pixel of a few channels fills no whole sector, so threads that own whole cells would all store in
pieces. Here neighbouring threads take neighbouring channels and then neighbouring pixels, each with the
taps of its own phase. Along the other axes a thread owns a block of cells, as in `blocks`.
"""

from itertools import product
from math import prod

from ..._core.capabilities import Capabilities
from ..._core.storage import SECTOR_BYTES
from ..._core.view import Shape, ceil_div, row_major_strides
from ..._graph.spatial import Convolve, Packing
from ..fused import add_tail
from ..job import Job, Launch
from ..kernel import MAX_TRIPS, THREADS
from . import blocks
from .phases import cells_of, common_constants, packed_filter, start_kernel, work_of

_MOST_SUMS = 32


def _block(op: Convolve) -> Shape:
    """The cells of a thread on the axes before the last. Several use each weight several times."""
    cells = [1] * (len(op.axes) - 1)
    if cells:
        phases = prod(axis.stride for axis in op.axes[:-1])
        most = min(_MOST_SUMS // phases, blocks.MAX_PRODUCTS // prod(op.kernel[:-1]), cells_of(op)[-2], 8)
        cells[-1] = max(1, most)
    return tuple(cells)


def applies(op: Convolve, caps: Capabilities) -> bool:
    trips = op.channels * (op.kernel[-1] + 2)
    return op.transposed and op.channels_last and trips <= MAX_TRIPS and blocks.applies(op, caps)


def wins(op: Convolve, caps: Capabilities) -> bool:
    is_ragged = op.result_channels * op.storage.itemsize % SECTOR_BYTES != 0
    return op.groups > 1 and op.channels * op.filters <= 2 and is_ragged and op.axes[-1].stride > 1


def packing(op: Convolve, caps: Capabilities) -> Packing:
    """`(channel, *kernel, group, filter)`."""
    shape = (op.groups, op.channels, op.filters, *op.kernel)
    return Packing(shape, shape, (1, *range(3, len(shape)), 0, 2), op.result_channels, op.result_channels)


def build(job: Job[Convolve]) -> list[Launch]:
    op, cells = job.op, _block(job.op)
    tap_strides = row_major_strides(op.kernel)
    outputs = list(product(*map(range, blocks.extents_of(op, cells))))
    reads: dict[Shape, int] = {}
    products = []
    for meeting in product(*blocks.meetings(op, cells)):
        taps, output, offset = (tuple(one[item] for one in meeting) for item in range(3))
        tap = sum(at * stride for at, stride in zip(taps, tap_strides))
        products.append((outputs.index(output), reads.setdefault((*offset, 0), len(reads)), tap))

    kernel = start_kernel(job, "conv/rows")
    kernel.read("packed", packed_filter(job))
    add_tail(kernel, job.tail, 1, is_sum=True)
    kernel.work += 2 * work_of(op)
    counts = [*(ceil_div(total, size) for total, size in zip(cells_of(op), cells)), op.output_size[-1]]
    kernel.set(batch=op.batch)
    kernel.set_divisors(all_filters=op.result_channels, filters=op.filters)
    kernel.set_divisors(**{f"count{axis}": count for axis, count in enumerate(counts)})
    launch = kernel.launch(
        ceil_div(op.batch * prod(counts) * op.result_channels, THREADS),
        conv=common_constants(job),
        cells=cells,
        taps=prod(op.kernel),
        reads=tuple(reads),
        products=tuple(products),
        outputs=tuple((*output, 0) for output in outputs),
    )
    return [launch]
