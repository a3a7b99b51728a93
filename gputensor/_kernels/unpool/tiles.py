"""`MaxUnpool` in one pass, electing in workgroup memory."""

from math import prod

from ..._core.capabilities import Capabilities
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import MAX_TRIPS, THREADS, Kernel
from . import one_pass
from .reach import input_count, reaches, start_kernel

#: Outputs of a workgroup. More take so much of its memory that too few run at once.
_TILE = 2048
#: Indices that a thread loads before it uses the first.
_LOADS_IN_FLIGHT = 3
#: The general passes win once a tile scans this many inputs for each output.
_MAX_SCAN = 8


def _most_trips(op: MaxUnpool) -> int:
    """A tile's scan can run over at each end by the rows of windows that touch one row of outputs."""
    _, outer, *inner = reaches(op)
    overrun = (ceil_div(outer.extent, outer.stride) + 1) * prod(axis.windows for axis in inner)
    longest_scan = 2 * overrun + _TILE * prod(op.kernel)
    return ceil_div(min(longest_scan, input_count(op)), THREADS * _LOADS_IN_FLIGHT)


def applies(op: MaxUnpool, caps: Capabilities) -> bool:
    # An input that is entered for election loops too.
    return one_pass.applies(op, caps) and 4 * _LOADS_IN_FLIGHT * _most_trips(op) <= MAX_TRIPS


def wins(op: MaxUnpool, caps: Capabilities) -> bool:
    """A tile scans whole rows of each axis on which windows overlap."""
    axes = reaches(op)
    scans = [
        (ceil_div(axis.extent, axis.stride) - 1) * prod(inner.windows for inner in axes[number + 1 :])
        for number, axis in enumerate(axes)
    ]
    return max(scans) <= _MAX_SCAN * _TILE


def build(job: Job[MaxUnpool]) -> list[Launch]:
    op = job.op
    lanes = min(op.storage.per_vector, _TILE // THREADS)

    def start() -> Kernel:
        kernel = start_kernel(job, "unpool/tiles")
        kernel.read("x", job.operands[0])
        kernel.write("y", job.result, lanes)
        kernel.set(size=size_of(op))
        return kernel

    groups = ceil_div(size_of(op), _TILE)
    return one_pass.launches(
        job, start, groups, _most_trips(op), tile=_TILE, lanes=lanes, in_flight=_LOADS_IN_FLIGHT
    )
