"""Kernels that only run a fused expression: `Map`, and `Assign`, which stores through a view."""

from math import lcm, prod

from .._core.view import ceil_div
from .._graph.nodes import Leaf
from .._graph.primitives import Assign, Map
from .fused import add_strided_tail, add_tail, walk_of, word_lanes
from .job import Expression, Job, Launch, Operand, Variant, size_of
from .kernel import THREADS, Kernel
from .patches import deal

#: Below this, a launch costs more than the work, and one kernel for all shapes saves compiles.
SMALL_SIZE = 2**14


def _loads(expression: Expression) -> list[Operand]:
    return [operand for _, operand in expression.loads if operand.leaf is Leaf.STORED]


def vector_lanes(expression: Expression) -> int:
    """Elements for a thread, such that the widest operand moves 16 bytes at a time."""
    operands = [operand for operand in _loads(expression) if any(operand.view.strides)] + list(
        expression.stores
    )
    return min((operand.storage.per_vector for operand in operands), default=4)


def _map(job: Job[Map], is_wide: bool) -> list[Launch]:
    tail = job.tail
    lanes = max(word_lanes(tail), vector_lanes(tail) if is_wide else 1)
    walk = walk_of(tail, lanes if is_wide else 1, overruns=True, odd_boxes=is_wide)
    stage_bytes = THREADS * lcm(lanes, walk.chunk) * sum(store.storage.itemsize for store in tail.stores)
    if stage_bytes > job.caps.workgroup_bytes and lanes % walk.chunk:
        walk = walk_of(tail, lanes, overruns=True)
    is_staged, lanes = lanes % walk.chunk != 0, lcm(lanes, walk.chunk)
    kernel = Kernel("elementwise/map", job.caps)
    add_tail(kernel, tail, lanes, walk, is_staged=is_staged)
    groups, patch = deal(kernel, _loads(tail) if is_wide and not is_staged else [], tail.stores[0], lanes)
    return [kernel.launch(groups, lanes=lanes, is_staged=is_staged, patch=patch)]


def _assign(job: Job[Assign], is_wide: bool) -> list[Launch]:
    tail = job.tail
    size = prod(tail.shape)
    lanes = vector_lanes(tail) if is_wide and size > 1 else 1
    walk = walk_of(tail, lanes)
    kernel = Kernel("elementwise/assign", job.caps)
    add_strided_tail(kernel, tail, walk)
    groups, patch = deal(kernel, _loads(tail) if is_wide else [], tail.stores[0], walk.chunk)
    rounds = min(4, lanes // walk.chunk)
    return [kernel.launch(ceil_div(groups, rounds), chunk=walk.chunk, rounds=rounds, patch=patch)]


_WIDE_NOTE = "A thread moves 16 bytes at a time, which a large array needs to reach the memory's rate."
_NARROW_NOTE = (
    "A thread moves one word. The kernel is the same for all sizes, so small arrays rarely compile."
)

MAP_VARIANTS: tuple[Variant[Map], ...] = (
    Variant("wide", _WIDE_NOTE, lambda job: _map(job, True), wins=lambda op, caps: size_of(op) > SMALL_SIZE),
    Variant("narrow", _NARROW_NOTE, lambda job: _map(job, False)),
)
ASSIGN_VARIANTS: tuple[Variant[Assign], ...] = (
    Variant(
        "wide", _WIDE_NOTE, lambda job: _assign(job, True), wins=lambda op, caps: size_of(op) > SMALL_SIZE
    ),
    Variant("narrow", _NARROW_NOTE, lambda job: _assign(job, False)),
)
