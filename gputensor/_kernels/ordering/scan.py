"""Kernels for `Scan`.

No workgroup may wait for another, so a long axis takes three steps: fold each part, scan those
folds, and scan each part from the fold of all before it.
"""

from math import gcd, prod

from ..._core.view import round_up
from ..._graph.ordering import Scan
from ..._graph.primitives import Reduce
from ..elementwise import SMALL_SIZE, vector_lanes
from ..fused import add_tail
from ..job import Expression, Job, Launch, Op, Operand, Variant
from ..kernel import THREADS, Kernel
from ..reduce import MOST_TRIPS, Folding, Layout, add_terms, fold_parts, span_for, team_for, walk_over_terms

#: From this many elements after the axis, a row of them fills a line of the cache.
_FEWEST_COLUMNS = 8
#: Terms that a thread loads together, unless one vector has more.
_ITEMS = 4


def scan(job: Job[Op], op: Scan, head: Expression, tail: Expression) -> list[Launch]:
    """The passes that scan `head` as `op` says, and end in `tail`."""
    terms, inner = op.shape[op.axis], prod(op.shape[op.axis + 1 :])
    outputs = prod(op.shape) // terms
    layout = _layout_for(head, tail, outputs, terms, inner)
    kernel = Kernel("ordering/scan_columns" if layout.by_columns else "ordering/scan_rows", job.caps)
    chunk, groups = add_terms(kernel, head, outputs, layout)
    kernel.set_divisors(inner=inner)

    launches: list[Launch] = []
    if layout.span < terms:
        launches, carries = _carries(job, op, head, outputs, layout)
        kernel.read("carries", carries, chunk if layout.by_columns else 1)
    if layout.by_columns:
        run = chunk
    else:  # A single row may end in a whole vector, as buffers are padded.
        run = 1 if inner > 1 else layout.lanes if outputs == 1 else gcd(layout.lanes, terms)
    add_tail(kernel, tail, run)
    launch = kernel.launch(
        groups,
        folding=Folding(op.function, op.accumulator, op.identity, head.results[0].dtype, op.storage.dtype),
        has_carries=bool(launches),
        team=layout.team,
        rounds=layout.rounds,
        chunk=chunk,
        items=chunk * layout.rounds,
        run=run,
    )
    return [*launches, launch]


def _layout_for(head: Expression, tail: Expression, outputs: int, terms: int, inner: int) -> Layout:
    if outputs * terms <= SMALL_SIZE:
        team = 1 if terms <= MOST_TRIPS else THREADS
        return Layout(False, 1, 1 if team == 1 else _ITEMS, team, terms)
    lanes = min(vector_lanes(head), vector_lanes(tail))
    if inner >= _FEWEST_COLUMNS:
        lanes = gcd(lanes, inner, _ITEMS)
        runs = outputs // walk_over_terms(head, outputs, True, lanes)[1].chunk
        return Layout(True, lanes, _ITEMS, 1, span_for(outputs, terms, runs, _ITEMS))
    chunk = walk_over_terms(head, outputs, False, lanes)[1].chunk
    # One vector for a thread lets a team's store fill whole lines.
    items = lanes if chunk == lanes > 1 else max(lanes, _ITEMS)
    team = team_for(outputs, round_up(2 * terms, items), items)
    return Layout(False, lanes, items // chunk, team, span_for(outputs, terms, outputs * team, team * items))


def _carries(
    job: Job[Op], op: Reduce, head: Expression, outputs: int, layout: Layout
) -> tuple[list[Launch], Operand]:
    """The fold of each output to the end of each part, laid out as `fold_parts` lays out its results."""
    launch, partials = fold_parts(job, op, head, outputs, layout)
    shape = partials.view.shape[::-1] if layout.by_columns else partials.view.shape
    carries = job.scratch(partials.storage, *shape)
    again = Scan(
        shape, carries.storage, op.function, op.accumulator, op.identity, 0 if layout.by_columns else 1
    )
    return [launch, *scan(job, again, Expression.loading(partials), Expression.storing(carries))], carries


def _scan(job: Job[Scan]) -> list[Launch]:
    assert job.head is not None
    return scan(job, job.op, job.head, job.tail)


SCAN_VARIANTS: tuple[Variant[Scan], ...] = (
    Variant("by_parts", "Teams scan parts of the axis, each from the fold of the parts before it.", _scan),
)
