"""Reductions, as trees: a short serial fold in each thread, then its team, then further passes."""

from math import prod

from .._core.storage import storage_of
from .._core.view import ceil_div, merge_axes
from .._graph.nodes import Leaf
from .._graph.primitives import Reduce
from .elementwise import SMALL_SIZE, vector_lanes
from .fused import add_head, add_tail, walk_of
from .job import Expression, Job, Launch, Op, Variant, size_of
from .kernel import MAX_TRIPS, THREADS, Kernel

#: Trips of a thread's serial fold. More would let float sums drift.
_TRIPS = 64
#: Partial results of one pass, past which the serial folds grow instead.
_MAX_PARTIALS = 2**22
#: Neighbouring outputs in a workgroup, where those are what lies together in memory.
_COLUMNS = 32
#: Independent accumulators of a thread, which keep that many loads in flight.
_LANES = 4


def fold(job: Job[Op], op: Reduce, head: Expression) -> list[Launch]:
    """The passes that fold `head` as `op` says, and end in the job's tail."""
    outputs = size_of(op)
    terms = prod(head.shape) // outputs
    is_large = terms * outputs > SMALL_SIZE
    by_columns = is_large and _outputs_lie_together(head, outputs)
    lanes = min(_LANES, vector_lanes(head)) if is_large and not by_columns else 1
    walk = walk_of(head, lanes, outer_size=outputs, overruns=True)
    rounds = _LANES // walk.chunk if is_large else 1
    per_trip = walk.chunk * rounds

    team = min(THREADS // _COLUMNS if by_columns else THREADS, _power_of_two_below(terms // (2 * per_trip)))
    if not is_large:
        team = 1 if terms <= _TRIPS else THREADS
    trips = min(max(_TRIPS, ceil_div(outputs * terms, _MAX_PARTIALS * team * per_trip)), MAX_TRIPS)
    span = team * per_trip * trips
    parts = ceil_div(terms, span)

    kernel = Kernel("reduce/fold", job.caps)
    add_head(kernel, head, walk)
    partials = job.scratch(storage_of(op.accumulator), outputs, parts) if parts > 1 else None
    add_tail(kernel, Expression.storing(partials) if partials else job.tail, 1)
    kernel.set(outputs=outputs, terms=terms, span=span)
    kernel.set_divisors(parts=parts)
    launch = kernel.launch(
        ceil_div(outputs, THREADS // team) * parts,
        function=op.function,
        accumulator=op.accumulator,
        identity=op.identity,
        term_dtype=head.results[0].dtype,
        result_dtype=op.accumulator if partials else op.storage.dtype,
        team=team,
        by_columns=by_columns,
        chunk=walk.chunk,
        rounds=rounds,
    )
    return [launch, *(fold(job, op, Expression.loading(partials)) if partials else [])]


def _power_of_two_below(n: int) -> int:
    return 1 << max(0, n.bit_length() - 1)


def _outputs_lie_together(head: Expression, outputs: int) -> bool:
    """Whether, in the largest operand, neighbouring outputs are closer than neighbouring terms."""
    views = [operand.view for _, operand in head.loads if operand.leaf is Leaf.STORED]
    if not views or outputs < _COLUMNS // 4:
        return False
    view = max(views, key=lambda view: prod(n for n, stride in zip(view.shape, view.strides) if stride))
    cut = next(axis for axis in range(len(view.shape) + 1) if prod(view.shape[:axis]) == outputs)
    _, (outer,) = merge_axes(view.shape[:cut], [view.strides[:cut]])
    _, (inner,) = merge_axes(view.shape[cut:], [view.strides[cut:]])
    return not inner or 0 < abs(outer[-1]) < abs(inner[-1])


def _reduce(job: Job[Reduce]) -> list[Launch]:
    assert job.head is not None
    return fold(job, job.op, job.head)


REDUCE_VARIANTS: tuple[Variant[Reduce], ...] = (
    Variant(
        "tree", "A team of threads folds each output, laid out so that neighbours load together.", _reduce
    ),
)
