"""`MaxUnpool` for any indices, in two passes."""

from ..._core import dtypes
from ..._core.storage import WORD_BYTES, storage_of
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import THREADS, Kernel
from .reach import input_count, launch, reaches, start_kernel

#: Workgroups of a pass that is usually skipped. A full grid would cost five times as much to skip.
_FALLBACK_GROUPS = 512


def fallback(job: Job[MaxUnpool], good_tally: int) -> list[Launch]:
    """The passes that follow a one-pass kernel, and are skipped if it left this tally."""
    return build(job, good_tally) if job.op.is_checked else []


def build(job: Job[MaxUnpool], good_tally: int | None = None) -> list[Launch]:
    op = job.op
    size, lanes, is_fallback = size_of(op), op.storage.per_vector, good_tally is not None
    # Winners are wider than a packed output, so they may have to be elected a slice at a time.
    slice_size = job.caps.binding_bytes // WORD_BYTES
    winners = job.scratch(storage_of(dtypes.uint32), min(size, slice_size))
    most_groups = _FALLBACK_GROUPS if is_fallback else 2**20
    launches = []
    for first in range(0, size, slice_size):
        count = min(slice_size, size - first)
        elect, gather = start_kernel(job, "unpool/elect"), start_kernel(job, "unpool/gather")
        for kernel in (elect, gather):
            kernel.set(first=first, count=count, good_tally=good_tally or 0)

        elect.write("winners", winners, form="atomic")
        axes = _set_plane_windows(elect, op) if op.refuses_plane_pattern else ()
        groups = min(ceil_div(input_count(op), THREADS), most_groups)
        launches.append(launch(job, elect, groups, is_fallback=is_fallback, axes=axes))

        gather.read("winners", winners)
        gather.read("x", job.operands[0])
        gather.write("y", job.result, lanes)
        groups = min(ceil_div(count, THREADS * lanes), most_groups)
        launches.append(launch(job, gather, groups, is_fallback=is_fallback, lanes=lanes))
    return launches


def _set_plane_windows(kernel: Kernel, op: MaxUnpool) -> tuple[tuple[int, int], ...]:
    """The parameters that tell whether an index is in its own window. Returns strides and extents."""
    spatial = reaches(op)[1 : 1 + len(op.axes)]
    kernel.set_divisors(inner=op.result_channels if op.channels_last else 1)
    for number, reach in enumerate(spatial):
        kernel.set_divisors(**{f"windows{number}": reach.windows, f"positions{number}": reach.positions})
        kernel.set(**{f"before{number}": reach.before})
    return tuple((reach.stride, reach.extent) for reach in spatial)
