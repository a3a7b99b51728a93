"""Running a fused expression as a kernel of its own, for a job that cannot take it in."""

from ..._graph.primitives import Map
from ..elementwise import MAP_VARIANTS
from ..job import Expression, Job, Launch, Op, choose


def evaluate(job: Job[Op], expression: Expression) -> list[Launch]:
    """The launches that compute the expression into its stores."""
    storage = expression.stores[0].storage
    op = Map(expression.shape, storage, "copy", (storage.dtype,))
    return choose(MAP_VARIANTS, op, job.caps).build(Job(op, job.caps, (), expression))
