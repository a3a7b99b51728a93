"""Kernels for `Gather`."""

from ..._core.view import ceil_div
from ..._graph.indexed import Gather
from ..elementwise import SMALL_SIZE, vector_lanes
from ..fused import add_tail, word_lanes
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel
from .places import add_places, over_region, row_run

#: Places that a thread looks up for the sake of a wide store. More only make a longer kernel.
_MAX_PLACES = 4


def _gather(job: Job[Gather], is_wide: bool) -> list[Launch]:
    op, (x, *indices) = job.op, job.operands
    run, lanes = 1, word_lanes(job.tail)
    if is_wide:
        widest = max(lanes, vector_lanes(job.tail))
        run = min(widest, row_run(op.region, x, indices))
        lanes = max(lanes, min(widest, run * _MAX_PLACES))
    kernel = Kernel("indexed/gather", job.caps)
    kernel.read("x", x, run)
    offset = over_region(x.view, len(op.region))
    places = add_places(kernel, op.region, x.view, indices, op.is_checked, offset=offset)
    add_tail(kernel, job.tail, lanes)
    kernel.set(size=size_of(op))
    return [kernel.launch(ceil_div(size_of(op), THREADS * lanes), places=places, lanes=lanes, run=run)]


GATHER_VARIANTS: tuple[Variant[Gather], ...] = (
    Variant(
        "wide",
        "A thread stores 16 bytes, and loads them at once if they are aligned in one row.",
        lambda job: _gather(job, True),
        wins=lambda op, caps: size_of(op) > SMALL_SIZE,
    ),
    Variant("narrow", "A thread stores one word, whatever the alignment.", lambda job: _gather(job, False)),
)
