"""`MaxUnpool` for any indices, in two passes."""

from ..._core.storage import WORD_BYTES
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import THREADS
from ..work import SCATTERED
from .reach import WINNERS, input_count, join_election, judges, launch, start_kernel


def build(job: Job[MaxUnpool]) -> list[Launch]:
    op = job.op
    size, lanes = size_of(op), op.storage.per_vector
    # Winners are wider than a packed output, so they may have to be elected a slice at a time.
    slice_size = job.caps.binding_bytes // WORD_BYTES
    winners = job.scratch(WINNERS, min(size, slice_size))
    launches = []
    for first in range(0, size, slice_size):
        count = min(slice_size, size - first)
        elect, gather = start_kernel(job, "unpool/elect"), start_kernel(job, "unpool/gather")
        elect.work += input_count(op) * SCATTERED
        gather.work += count * SCATTERED
        join_election(op, elect, winners, first, count, is_second=False)
        launches.append(launch(job, elect, ceil_div(input_count(op), THREADS), is_second=False))

        join_election(op, gather, winners, first, count, is_second=True)
        gather.read("x", job.operands[0])
        gather.write("y", job.result, lanes)
        groups = max(ceil_div(count, THREADS * lanes), judges(op))
        launches.append(launch(job, gather, groups, is_second=True, lanes=lanes))
    return launches
