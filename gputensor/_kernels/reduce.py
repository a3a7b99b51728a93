"""Reductions, as trees: a short serial fold in each thread, then its team, then further passes.

A head's axes are those of the outputs, then those of the terms. Threads are laid out *by rows*,
loading vectors of one output's terms, or *by columns*, loading one term of a vector of outputs.
"""

from collections.abc import Sequence
from math import prod
from typing import Literal, NamedTuple

from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import WORD_BYTES, Storage, storage_of
from .._core.view import View, ceil_div, merge_axes, round_up, row_major_strides
from .._graph.nodes import Leaf
from .._graph.primitives import Reduce
from .._graph.reductions import ArgReduce, Average, Variance
from .addressing import Walk
from .elementwise import SMALL_SIZE, vector_lanes
from .fused import add_head, add_tail, walk_of
from .job import Expression, Job, Launch, Op, Operand, Value, Variant, size_of
from .kernel import MAX_TRIPS, THREADS, Kernel

#: Trips of a thread's serial fold. Fewer would not pay for its team's tree; more would let float sums drift.
_FEWEST_TRIPS = 4
MOST_TRIPS = 64
#: With fewer threads than the first, a large GPU idles, so the terms are split to make the second.
ENOUGH_THREADS = 2**16
_PLENTY_OF_THREADS = 2**19
#: Partial results of one pass, past which the serial folds grow instead.
_MAX_PARTIALS = 2**22
#: By columns: the threads that load one stretch of memory, and the bytes of state that each may hold.
_COLUMN_THREADS = 32
_COLUMN_STATE_BYTES = 32
#: So few terms come from the cache, where short stretches are fast. Larger teams then save a pass.
_CACHED_SIZE = 2**18
_CACHED_COLUMN_THREADS = 4
#: A head with more ops than this hides the latency of its loads without being unrolled.
_CHEAP_OPS = 8


class Layout(NamedTuple):
    """How the threads of one pass share the terms."""

    by_columns: bool
    #: The most elements in a chunk, and the chunks that a thread loads before it uses any.
    lanes: int
    rounds: int
    #: The threads that work on one part of an output, and the terms in a part.
    team: int
    span: int


class Folding(NamedTuple):
    """What `reduce/state` renders: how terms become states, combine and become results."""

    function: str
    accumulator: DType
    identity: bytes
    term_dtype: DType
    result_dtype: DType
    state: Literal["value", "rank", "moments"] = "value"
    is_first_pass: bool = True
    is_last_pass: bool = True
    #: The parameter by which the total is divided, if any.
    divisor: str = ""


def fold(job: Job[Op], op: Reduce, head: Expression, *, merged: int = 1) -> list[Launch]:
    """The passes that fold `head` as `op` says, and end in the job's tail.

    After the first pass each term is the state of `merged` original ones, though the last may have fewer.
    """
    outputs = size_of(op)
    head = arranged(op, head, merged)
    layout = layout_for(op, head, outputs)
    if layout.span >= prod(head.shape) // outputs:
        return [_fold_pass(job, op, head, outputs, layout, merged, partials=None)]
    launch, partials = fold_parts(job, op, head, outputs, layout, merged)
    return [launch, *fold(job, op, Expression.loading(partials), merged=merged * layout.span)]


def arranged(op: Reduce, head: Expression, merged: int = 1) -> Expression:
    """The head as a pass of `op` wants it."""
    if isinstance(op, ArgReduce if merged == 1 else Variance):
        head = _with_positions(head, size_of(op))
    return _with_terms_in_memory_order(head, size_of(op))


def fold_parts(
    job: Job[Op], op: Reduce, head: Expression, outputs: int, layout: Layout, merged: int = 1
) -> tuple[Launch, Operand]:
    """One pass, and its results: for each output, the fold of each span of its terms."""
    parts = ceil_div(prod(head.shape) // outputs, layout.span)
    shape, axes = ((parts, outputs), (1, 0)) if layout.by_columns else ((outputs, parts), (0, 1))
    partials = job.scratch(state_storage(op), *shape)
    launch = _fold_pass(job, op, head, outputs, layout, merged, partials)
    return launch, partials._replace(view=partials.view.permute(axes))


def _fold_pass(
    job: Job[Op],
    op: Reduce,
    head: Expression,
    outputs: int,
    layout: Layout,
    merged: int,
    partials: Operand | None,
) -> Launch:
    kernel = Kernel("reduce/fold", job.caps)
    chunk, groups = add_terms(kernel, head, outputs, layout)
    add_tail(
        kernel, Expression.storing(partials) if partials else job.tail, chunk if layout.by_columns else 1
    )
    folding = add_folding(kernel, op, head, merged, partials)
    return kernel.launch(
        groups,
        folding=folding,
        by_columns=layout.by_columns,
        team=layout.team,
        rounds=layout.rounds,
        chunk=chunk,
    )


def add_folding(
    kernel: Kernel, op: Reduce, head: Expression, merged: int, partials: Operand | None, scope: str = ""
) -> Folding:
    """Set what `reduce/state` needs. `scope` tells several folds of one kernel apart."""
    divisor = ""
    if isinstance(op, Average) and not partials:
        divisor = f"{scope}divisor"
        kernel.set_real(divisor, op.divisor, op.accumulator)
    if isinstance(op, Variance) and merged > 1:
        kernel.set(merged=merged, original_terms=op.terms)
    return Folding(
        op.function,
        op.accumulator,
        op.identity,
        term_dtype=head.results[0].dtype,
        result_dtype=(partials or op).storage.dtype,
        state="rank" if isinstance(op, ArgReduce) else "moments" if isinstance(op, Variance) else "value",
        is_first_pass=merged == 1,
        is_last_pass=not partials,
        divisor=divisor,
    )


def add_terms(
    kernel: Kernel, head: Expression, outputs: int, layout: Layout, name: str = "head"
) -> tuple[int, int]:
    """Bind the head and set what `reduce/share` needs. Returns the chunk and the number of workgroups."""
    terms = prod(head.shape) // outputs
    head, walk = walk_over_terms(head, outputs, layout.by_columns, layout.lanes)
    add_head(kernel, head, walk, name)
    teams, parts = THREADS // layout.team, ceil_div(terms, layout.span)
    runs = outputs // walk.chunk if layout.by_columns else outputs
    if layout.by_columns and layout.team > 1:
        runs = round_up(runs, teams)  # Else two workgroups would load each line of a narrow array.
    kernel.set(outputs=outputs, terms=terms, span=layout.span, parts=parts)
    kernel.set_divisors(runs=runs)
    return walk.chunk, ceil_div(runs * parts, teams)


def walk_over_terms(head: Expression, outputs: int, by_columns: bool, lanes: int) -> tuple[Expression, Walk]:
    """By rows this gives `head_chunk(output, term)`, and by columns `head_chunk(term, output)`."""
    if not by_columns:
        return head, walk_of(head, lanes, outer_size=outputs, overruns=True)
    cut = first_term_axis(head, outputs)
    head = _permuted(head, [*range(cut, len(head.shape)), *range(cut)])
    return head, walk_of(head, lanes, outer_size=prod(head.shape) // outputs)


def layout_for(op: Reduce, head: Expression, outputs: int) -> Layout:
    terms = prod(head.shape) // outputs
    if terms * outputs <= SMALL_SIZE:
        return Layout(False, 1, 1, 1, terms) if terms <= MOST_TRIPS else Layout(False, 1, 4, THREADS, terms)
    columns = _neighbouring_outputs(head, outputs)
    by_columns = columns > 1
    lanes = vector_lanes(head)
    if by_columns:
        lanes = min(lanes, _COLUMN_STATE_BYTES // max(WORD_BYTES, state_storage(op).itemsize))
    else:
        lanes = min(lanes, _power_below(terms, 2))
    chunk = walk_over_terms(head, outputs, by_columns, lanes)[1].chunk
    rounds = min(4, max(1, (16 if by_columns else 8) // chunk)) if len(head.terms) <= _CHEAP_OPS else 1

    if by_columns:
        runs, per_trip = outputs // chunk, min(rounds, terms)
        width = min(_COLUMN_THREADS, _power_below(2 * ceil_div(columns, chunk) - 1, 2))
        if outputs * terms <= _CACHED_SIZE:
            width = min(width, _CACHED_COLUMN_THREADS)
        team = min(THREADS // width, team_for(runs, terms, per_trip))
        rounds = per_trip
    else:
        rounds = min(rounds, ceil_div(terms, chunk))
        runs, per_trip = outputs, chunk * rounds
        # Alone on a long row, each thread of a warp would load from another line of the cache.
        team = max(team_for(runs, terms, per_trip), min(16, _power_below(terms // lanes // 2, 4)))
    return Layout(by_columns, lanes, rounds, team, span_for(outputs, terms, runs * team, team * per_trip))


def team_for(runs: int, terms: int, per_trip: int) -> int:
    """Threads for each of `runs` folds: as many as have several trips each, or more to fill the device."""
    trips = ceil_div(terms, per_trip)
    wanted = max(trips // _FEWEST_TRIPS, min(trips, _PLENTY_OF_THREADS // runs))
    return min(THREADS, _power_below(wanted, 4))  # Powers of 4, because each size is a kernel to compile.


def span_for(outputs: int, terms: int, threads: int, per_trip: int) -> int:
    """The terms in one part of an output, if a part takes `threads` in all and a team `per_trip` terms."""
    trips = ceil_div(terms, per_trip)
    if threads < ENOUGH_THREADS and trips > 4 * _FEWEST_TRIPS:
        trips = max(_FEWEST_TRIPS, trips * threads // _PLENTY_OF_THREADS)
    most = min(MAX_TRIPS, max(MOST_TRIPS, ceil_div(outputs * terms, _MAX_PARTIALS * per_trip)))
    parts = ceil_div(terms, min(trips, most) * per_trip)
    return round_up(ceil_div(terms, parts), per_trip)


def _power_below(n: int, base: int) -> int:
    """The largest power of `base` that is at most `n`, or 1."""
    power = 1
    while power * base <= n:
        power *= base
    return power


def state_storage(op: Reduce) -> Storage:
    if isinstance(op, ArgReduce | Variance):
        # A position and a key, or a mean and a sum of squares. Any dtype of that size moves their bits.
        return storage_of(dtypes.uint64 if op.accumulator.itemsize <= WORD_BYTES else dtypes.complex128)
    return storage_of(op.accumulator)


def first_term_axis(head: Expression, outputs: int) -> int:
    return next(axis for axis in range(len(head.shape) + 1) if prod(head.shape[:axis]) == outputs)


def _permuted(head: Expression, axes: Sequence[int]) -> Expression:
    loads = tuple((value, operand._replace(view=operand.view.permute(axes))) for value, operand in head.loads)
    return head._replace(shape=tuple(head.shape[axis] for axis in axes), loads=loads)


def _largest_view(head: Expression) -> View | None:
    views = [operand.view for _, operand in head.loads if operand.leaf is Leaf.STORED]
    return max(views, key=lambda view: view.unrepeated_size, default=None)


def _with_terms_in_memory_order(head: Expression, outputs: int) -> Expression:
    view, cut = _largest_view(head), first_term_axis(head, outputs)
    if view is None:
        return head
    inner = sorted(range(cut, len(head.shape)), key=lambda axis: -abs(view.strides[axis]))
    return _permuted(head, [*range(cut), *inner])


def _with_positions(head: Expression, outputs: int) -> Expression:
    """The head with a second result: each term's number, which so survives any reordering."""
    cut = first_term_axis(head, outputs)
    view = View(head.shape, (0,) * cut + row_major_strides(head.shape[cut:]))
    value = Value("position", dtypes.uint32)
    load = (value, Operand(-1, view, storage_of(dtypes.uint32), Leaf.POSITIONS))
    return head._replace(loads=(*head.loads, load), results=(*head.results, value))


def _neighbouring_outputs(head: Expression, outputs: int) -> int:
    """How many outputs lie closer together, in the largest operand, than the terms of one do."""
    view, cut = _largest_view(head), first_term_axis(head, outputs)
    if view is None or outputs == 1:
        return 1
    shape, (outer,) = merge_axes(view.shape[:cut], [view.strides[:cut]])
    _, (inner,) = merge_axes(view.shape[cut:], [view.strides[cut:]])
    return shape[-1] if not inner or 0 < abs(outer[-1]) < abs(inner[-1]) else 1


def _reduce(job: Job[Reduce]) -> list[Launch]:
    assert job.head is not None
    return fold(job, job.op, job.head)


REDUCE_VARIANTS: tuple[Variant[Reduce], ...] = (
    Variant(
        "tree", "A team of threads folds each output, laid out so that neighbours load together.", _reduce
    ),
)
