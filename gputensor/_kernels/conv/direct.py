"""Blocks that read their inputs straight from memory, and share them only through the cache."""

from math import gcd, prod

from ..._core.capabilities import Capabilities
from ..._core.view import Shape, ceil_div
from ..._graph.spatial import Convolve, Packing
from ..job import Job, Launch
from . import blocks, implicit_gemm
from .phases import cells_of, most_depth, packed_filter, phases_of, start_kernel

#: Threads that fill a large device.
_ENOUGH_THREADS = 2**16
_MAX_TEAM = 32
#: Fewer trips for each member would not pay for adding up the team's sums.
_FEWEST_TRIPS = 2
#: Up to this depth a matrix tile barely gets going before it has to store.
_SHALLOW = 32


def _block(op: Convolve) -> Shape:
    """More cells use each weight and input more often, but a thread's stores are best one vector wide."""
    axes, cells, filters = phases_of(op), cells_of(op), blocks.set_filters(op)
    threads = op.batch * prod(cells) * blocks.set_count(op)
    most_sums = 48 if op.channels >= blocks.FEW_CHANNELS else 32 if blocks.slides(op) else 16
    block = [1] * len(axes)
    for axis in [-1, -1, *([-2, -2] if len(axes) > 1 else [])]:
        grown = 2 * prod(block)
        fits = grown * filters * blocks.phase_count(op) <= most_sums
        fits &= 2 * grown * filters * prod(op.kernel) <= blocks.MAX_PRODUCTS
        fits &= axis != -1 or 2 * block[-1] * axes[-1].out_step <= 4
        if fits and threads // grown >= _ENOUGH_THREADS and block[axis] < cells[axis]:
            block[axis] *= 2
    return tuple(block)


def _team(op: Convolve, channel_run: int) -> int:
    """Threads that share a block's channels, where there are too few blocks to fill the device."""
    threads = op.batch * prod(cells_of(op)) * blocks.set_count(op)
    most = min(_MAX_TEAM, _ENOUGH_THREADS // threads, op.channels // (_FEWEST_TRIPS * channel_run))
    return 1 << max(0, most.bit_length() - 1)


def _crosses_groups(op: Convolve) -> bool:
    """Whether neighbouring threads take neighbouring groups, as those lie together in memory."""
    return op.channels_last and op.groups > 1


def wins(op: Convolve, caps: Capabilities) -> bool:
    is_shallow = blocks.slides(op) and op.channels < blocks.FEW_CHANNELS and most_depth(op) <= _SHALLOW
    # Teams add up their sums in the workgroup, where a split product needs scratch and a second pass.
    saves_a_pass = blocks.is_small(op) and implicit_gemm.tiling_of(op, caps).parts > 1
    return blocks.beats_gemm(op) or is_shallow or saves_a_pass


def packing(op: Convolve, caps: Capabilities) -> Packing:
    return blocks.packing(op, sets_last=_crosses_groups(op))


def build(job: Job[Convolve]) -> list[Launch]:
    op, packed = job.op, packed_filter(job)
    cells, row = _block(op), packing(op, job.caps).padded_row
    if op.channels_last:
        most = blocks.MAX_PRODUCTS // (prod(cells) * row)
        pixel_run, channel_run = 1, gcd(op.channels, 4 if most >= 4 else 2 if most >= 2 else 1)
    else:
        pixel_run, channel_run = gcd(op.input_size[-1], cells[-1] * phases_of(op)[-1].in_step, 4), 1
    reads, products = blocks.unroll(op, cells, row, pixel_run=pixel_run, channel_run=channel_run)

    kernel = start_kernel(job, "conv/direct", pixel_run * channel_run)
    kernel.read("packed", packed, 1 if _crosses_groups(op) else 4)
    counts = [ceil_div(total, size) for total, size in zip(cells_of(op), cells)]
    kernel.set_divisors(**{f"count{axis}": count for axis, count in enumerate(counts)})
    team = _team(op, channel_run)
    launch = blocks.launch(
        job,
        kernel,
        ceil_div(op.batch * prod(counts) * blocks.set_count(op) * team, blocks.THREADS),
        cells,
        team,
        reads=reads,
        products=products,
        row=row,
        run=pixel_run * channel_run,
        channel_run=channel_run,
        crosses_groups=_crosses_groups(op),
    )
    return [launch]
