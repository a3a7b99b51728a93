"""Reductions of the same rows, and a map that uses their results, as one kernel: a softmax, a layer norm.

The job is the last of a *chain*, and has the others as its `earlier`.
"""

from collections.abc import Sequence
from math import gcd, prod
from typing import Any, NamedTuple

from .._core.view import View, ceil_div, merge_axes
from .._graph.nodes import Leaf
from .._graph.primitives import Reduce
from .._graph.reductions import Variance
from .elementwise import vector_lanes
from .fused import add_head, add_tail, walk_of, word_lanes
from .job import Expression, Job, Launch, Value, Variant, size_of
from .kernel import THREADS, Kernel
from .reduce import ENOUGH_THREADS, Folding, add_folding, add_terms, arranged, layout_for, state_storage
from .work import evaluation

_MOST_STAGES = 4
#: With so few terms for each thread, the rows that a card works on at once stay in its cache.
_TERMS_PER_THREAD = 16
#: Longer rows are better off in separate kernels, unless there are enough of them to fill the card.
_MOST_TERMS_PER_THREAD = 64
#: Or unless the map takes one workgroup no longer than a dispatch would. See `work`.
_LITTLE_WORK = 2**21


class Stage(NamedTuple):
    """One reduction, as `reduce/rows` renders it."""

    scope: str
    folding: Folding
    rounds: int
    chunk: int
    #: Those results of its tail that also go to a buffer.
    stored: tuple[int, ...]


class Use(NamedTuple):
    """An expression's value that is a result of an earlier stage."""

    expression: str
    value: Value
    scope: str
    result: int


def can_chain(jobs: Sequence[Job[Any]]) -> bool:
    """Whether one kernel can run these reductions and then the last job, and would be the faster for it."""
    stages = [job for job in jobs if job.head]
    rows, made = size_of(stages[0].op), {store.slot for job in stages for store in job.tail.stores}
    size = prod(_over_rows(stages[0]).shape)
    if len(stages) > _MOST_STAGES or any(size_of(job.op) != rows for job in stages):
        return False
    if any(prod(_over_rows(job).shape) != size for job in jobs):
        return False
    terms, expressions = size // rows, [one for job in jobs for one in (job.head, job.tail) if one]
    loads = [(one, load) for one in expressions for _, load in one.loads if load.leaf is Leaf.STORED]
    if not all(_has_one_value_a_row(load.view, rows) for _, load in loads if load.slot in made):
        return False

    bindings = len({(id(one), load.slot) for one, load in loads if load.slot not in made})
    bindings += sum(len(job.tail.stores) for job in jobs)
    caps, last = jobs[-1].caps, jobs[-1]
    if bindings > caps.storage_bindings or THREADS * sum(map(_state_bytes, stages)) > caps.workgroup_bytes:
        return False
    if not last.head and (terms % word_lanes(last.tail) or not _reads_along_rows(last.tail)):
        return False
    if any(layout_for(job.op, arranged(job.op, _over_rows(job)), rows).by_columns for job in stages):
        return False
    team = _team_for(rows, terms)
    can_be_long = rows * team >= ENOUGH_THREADS or evaluation(last.tail) <= _LITTLE_WORK
    return terms <= team * (_MOST_TERMS_PER_THREAD if can_be_long else _TERMS_PER_THREAD)


def _over_rows(job: Job[Any]) -> Expression:
    return job.head or job.tail


def _has_one_value_a_row(view: View, rows: int) -> bool:
    shape, (strides,) = merge_axes(view.shape, [view.strides])
    expected = [(n, stride) for n, stride in ((rows, 1), (view.size // rows, 0)) if n > 1]
    return view.offset == 0 and list(zip(shape, strides)) == expected


def _reads_along_rows(tail: Expression) -> bool:
    """Otherwise a map of its own would do better, by patches."""
    views = [load.view for _, load in tail.loads if load.leaf is Leaf.STORED]
    return all(abs(view.strides[-1]) <= 1 for view in views if view.shape and not view.repeats_elements)


def _state_bytes(job: Job[Reduce]) -> int:
    """In workgroup memory, where a variance also has its count, and is padded to four parts."""
    return max(4, state_storage(job.op).itemsize) * (2 if isinstance(job.op, Variance) else 1)


def _team_for(rows: int, terms: int) -> int:
    """A power of 4, because each size is a kernel to compile. Few rows get more threads each."""
    team = 1
    while team < THREADS and terms > team * (_TERMS_PER_THREAD if rows * team >= ENOUGH_THREADS else 4):
        team *= 4
    return team


def _build(job: Job[Any]) -> list[Launch]:
    kernel = Kernel("reduce/rows", job.caps)
    reductions = [one for one in (*job.earlier, job) if one.head]
    rows = size_of(reductions[0].op)
    terms = prod(_over_rows(job).shape) // rows
    team = _team_for(rows, terms)
    at_hand: dict[int, tuple[str, int]] = {}
    stages: list[Stage] = []
    uses: list[Use] = []

    def given_row_values(expression: Expression, name: str) -> Expression:
        given = {value: at_hand[load.slot] for value, load in expression.loads if load.slot in at_hand}
        uses.extend(Use(name, value, *source) for value, source in given.items())
        loads = tuple((value, load) for value, load in expression.loads if value not in given)
        return expression._replace(loads=loads, given=tuple(given))

    for number, one in enumerate(reductions):
        scope = f"stage{number}_"
        head = arranged(one.op, given_row_values(_over_rows(one), f"{scope}head"))
        layout = layout_for(one.op, head, rows)._replace(by_columns=False, team=team, span=terms)
        chunk, groups = add_terms(kernel, head, rows, layout, f"{scope}head")
        tail = given_row_values(one.tail, f"{scope}tail")
        add_head(kernel, tail, walk_of(tail, 1), f"{scope}tail")
        stored = tuple(n for n, store in enumerate(tail.stores) if store.slot not in job.unstored)
        for result in stored:
            kernel.write(f"{scope}out{result}", tail.stores[result])
        at_hand |= {store.slot: (scope, result) for result, store in enumerate(tail.stores)}
        rounds = min(layout.rounds, ceil_div(terms, team * chunk))
        stages.append(Stage(scope, add_folding(kernel, one.op, head, 1, None, scope), rounds, chunk, stored))

    lanes = 0
    if not job.head:
        tail = given_row_values(job.tail, "tail")
        lanes = gcd(terms, max(word_lanes(tail), vector_lanes(tail)))
        add_tail(kernel, tail, lanes)
    return [kernel.launch(groups, stages=tuple(stages), uses=tuple(uses), team=team, lanes=lanes)]


ROW_CHAIN: Variant[Any] = Variant(
    "row chain", "A team of threads takes a row through all its reductions, so memory is read once.", _build
)
