"""`MaxUnpool` in one pass, electing in workgroup memory."""

from math import prod

from ..._core.capabilities import Capabilities
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import MAX_TRIPS, THREADS, Kernel
from . import one_pass
from .reach import input_count, reaches, start_kernel

#: More outputs to a thread take so much workgroup memory that too few workgroups run at once.
_OUTPUTS_EACH = 8
#: Smaller workgroups wait less at their barriers, but more of them scan each row that windows overlap on.
_FEW_THREADS = 128
#: Indices that a thread loads before it uses the first.
_LOADS_IN_FLIGHT = 3
#: The general passes win once a tile scans this many inputs for each output.
_MAX_SCAN = 8


def _overlap(op: MaxUnpool) -> int:
    """The inputs that a tile scans beyond its share: whole rows of an axis on which windows overlap."""
    axes = reaches(op)
    return max(
        (ceil_div(axis.extent, axis.stride) - 1) * prod(inner.windows for inner in axes[number + 1 :])
        for number, axis in enumerate(axes)
    )


def _threads(op: MaxUnpool) -> int:
    return _FEW_THREADS if _overlap(op) <= _FEW_THREADS else THREADS


def _most_trips(op: MaxUnpool) -> int:
    """A tile's scan can run over at each end by the rows of windows that touch one row of outputs."""
    _, outer, *inner = reaches(op)
    overrun = (ceil_div(outer.extent, outer.stride) + 1) * prod(axis.windows for axis in inner)
    longest_scan = 2 * overrun + _threads(op) * _OUTPUTS_EACH * prod(op.kernel)
    return ceil_div(min(longest_scan, input_count(op)), _threads(op) * _LOADS_IN_FLIGHT)


def applies(op: MaxUnpool, caps: Capabilities) -> bool:
    # An input that is entered for election loops too.
    return one_pass.applies(op, caps) and 4 * _LOADS_IN_FLIGHT * _most_trips(op) <= MAX_TRIPS


def wins(op: MaxUnpool, caps: Capabilities) -> bool:
    return _overlap(op) <= _MAX_SCAN * THREADS * _OUTPUTS_EACH


def build(job: Job[MaxUnpool]) -> list[Launch]:
    op, threads = job.op, _threads(job.op)
    tile, lanes = threads * _OUTPUTS_EACH, min(op.storage.per_vector, _OUTPUTS_EACH)

    def start() -> Kernel:
        kernel = start_kernel(job, "unpool/tiles")
        kernel.read("x", job.operands[0])
        kernel.write("y", job.result, lanes)
        kernel.set(size=size_of(op))
        return kernel

    groups = ceil_div(size_of(op), tile)
    return one_pass.launches(
        job,
        start,
        groups,
        _most_trips(op),
        THREADS=threads,
        tile=tile,
        lanes=lanes,
        in_flight=_LOADS_IN_FLIGHT,
    )
