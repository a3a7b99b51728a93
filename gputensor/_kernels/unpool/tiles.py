"""`MaxUnpool` in one pass, electing in workgroup memory."""

from math import prod

from ..._core.capabilities import Capabilities
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import MAX_TRIPS, THREADS
from . import general
from .reach import input_count, launch, reaches, start_kernel

#: Outputs of a workgroup. More take so much of its memory that too few run at once.
_TILE = 2048
#: Indices that a thread loads before it uses the first.
_LOADS_IN_FLIGHT = 3
#: The general passes win once a tile scans this many inputs for each output.
_MAX_SCAN = 8


def applies(op: MaxUnpool) -> bool:
    longest_scan = 2 * input_count(op) // reaches(op)[0].windows + _TILE * prod(op.kernel)
    return min(longest_scan, input_count(op)) <= MAX_TRIPS * THREADS * _LOADS_IN_FLIGHT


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
    kernel = start_kernel(job, "unpool/tiles")
    kernel.read("x", job.operands[0])
    kernel.write("y", job.result, lanes)
    kernel.set(size=size_of(op))
    for number, axis in enumerate(reaches(op)):
        if number:
            kernel.set_divisors(**{f"positions{number}": axis.positions})
        kernel.set(**{f"windows{number}": axis.windows, f"before{number}": axis.before})
    first = launch(
        job,
        kernel,
        ceil_div(size_of(op), _TILE),
        axes=tuple((axis.stride, axis.extent) for axis in reaches(op)),
        tile=_TILE,
        lanes=lanes,
        in_flight=_LOADS_IN_FLIGHT,
    )
    return [first, *general.fallback(job, good_tally=input_count(op))]
