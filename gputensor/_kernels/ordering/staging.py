"""Running a fused expression as a kernel of its own, for a job that cannot take it in."""

from ..._core.storage import storage_of
from ..._graph.nodes import Leaf
from ..._graph.primitives import Map
from ..elementwise import MAP_VARIANTS
from ..job import Expression, Job, Launch, Op, choose


def evaluate(job: Job[Op], expression: Expression) -> list[Launch]:
    """The launches that compute the expression into its stores."""
    storage = expression.stores[0].storage
    op = Map(expression.shape, storage, "copy", (storage.dtype,))
    return choose(MAP_VARIANTS, op, job.caps).build(Job(op, job.caps, (), expression))


def with_spare_binding(job: Job[Op]) -> tuple[list[Launch], Expression, Expression, list[Launch]]:
    """What to run first, a head, a tail and what to run last, such that one more buffer can be bound.

    The planner may fuse until every binding is taken. Then the head or the tail goes through a buffer.
    """
    head, tail = job.head, job.tail
    assert head is not None
    if _bindings(head) + _bindings(tail) < job.caps.storage_bindings:
        return [], head, tail, []
    if _bindings(head) > 1:
        terms = job.scratch(storage_of(head.results[0].dtype), *head.shape)
        return evaluate(job, head._replace(stores=(terms,))), Expression.loading(terms), tail, []
    assert tail.own is not None
    results = job.scratch(job.op.storage, *tail.shape)
    rest = tail._replace(loads=((tail.own, results), *tail.loads), own=None)
    return [], head, Expression.storing(results), evaluate(job, rest)


def _bindings(expression: Expression) -> int:
    loaded = {operand.slot for _, operand in expression.loads if operand.leaf is Leaf.STORED}
    return len(loaded) + len(expression.stores)
