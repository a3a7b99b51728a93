"""Kernels for `MaxPool`."""

from math import prod

from .._core.view import ceil_div
from .._graph.spatial import MaxPool
from .fused import add_tail, word_lanes
from .job import Job, Launch, Variant, size_of
from .kernel import MAX_TRIPS, THREADS, Kernel
from .work import CHEAP_OP

#: Windows with more taps are looped over, not unrolled.
_MAX_UNROLLED_TAPS = 32


def _pool(job: Job[MaxPool], team: int) -> list[Launch]:
    op = job.op
    kernel = Kernel("pool/max", job.caps)
    lanes = word_lanes(job.tail) if team == 1 else 1
    kernel.read("x", job.operands[0])
    add_tail(kernel, job.tail, lanes)
    indices = job.siblings[0] if job.siblings else None
    if indices:
        kernel.write("indices", indices, lanes)
    runs = ceil_div(size_of(op), lanes)
    kernel.set(runs=runs, plane=prod(op.positions))
    if op.channels_last:
        kernel.set_divisors(channels=op.result_channels)
    for number, axis in enumerate(op.axes):
        kernel.set_divisors(**{f"windows{number}": axis.windows})
        kernel.set(**{f"positions{number}": axis.positions, f"begin{number}": axis.begin})
    kernel.work += size_of(op) * prod(op.kernel) * (2 + len(op.axes)) * CHEAP_OP
    launch = kernel.launch(
        ceil_div(runs * team, THREADS),
        dtype=op.storage.dtype,
        axes=tuple((a.kernel, a.stride, a.dilation, a.reaches_padding) for a in op.axes),
        taps=prod(op.kernel),
        is_unrolled=team == 1 and prod(op.kernel) <= _MAX_UNROLLED_TAPS,
        channels_last=op.channels_last,
        index_scope=op.index_scope if indices else None,
        lanes=lanes,
        team=team,
        taps_in_a_trip=ceil_div(prod(op.kernel), team * MAX_TRIPS),
    )
    return [launch]


POOL_VARIANTS: tuple[Variant[MaxPool], ...] = (
    Variant(
        "window_per_thread",
        "Small windows: neighbouring threads read neighbouring windows, and share nothing.",
        lambda job: _pool(job, 1),
        applies=lambda op, caps: 4 * prod(op.kernel) <= MAX_TRIPS,
        wins=lambda op, caps: prod(op.kernel) < THREADS,
    ),
    Variant(
        "window_per_workgroup",
        "Large windows, as in global pooling: there are too few of them to fill the device.",
        lambda job: _pool(job, THREADS),
    ),
)
