"""Kernels that only run a fused expression: `Map`, and `Assign`, which stores through a view."""

from math import lcm, prod

from .._core.capabilities import Capabilities
from .._core.view import ceil_div, round_up
from .._graph.nodes import Leaf
from .._graph.primitives import Assign, Map, copying
from .fused import add_strided_tail, add_tail, walk_of, widened, word_lanes
from .job import Expression, Job, Launch, Operand, Variant, choose, size_of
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


def _with_whole_words(tail: Expression, lanes: int) -> Expression:
    """Widen the rows of a packed target to whole runs, which keep their old values at the ends.

    Threads then own their words, and need no atomics.
    """
    (target,), length = tail.stores, tail.shape[-1]
    *outer, step = target.view.strides
    lead = target.view.offset % lanes
    is_ragged = step == 1 and (lead or length % lanes) and all(stride % lanes == 0 for stride in outer)
    if not is_ragged or target.storage.per_word == 1 or lanes % target.storage.per_word or length < 4 * lanes:
        return tail
    wide = widened(tail, target, [(len(outer), lead, round_up(lead + length, lanes))])
    # One row may end in the run where the next starts.
    return tail if wide.stores[0].view.repeats_elements else wide


def _assign(job: Job[Assign], is_wide: bool) -> list[Launch]:
    lanes = vector_lanes(job.tail) if is_wide and prod(job.tail.shape) > 1 else 1
    tail = _with_whole_words(job.tail, lanes) if lanes > 1 else job.tail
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


def evaluate(expression: Expression, caps: Capabilities) -> list[Launch]:
    """Compute an expression into its stores with a kernel of its own, for a job that cannot take it in."""
    op = copying(expression.shape, expression.stores[0].storage)
    return choose(MAP_VARIANTS, op, caps).build(Job(op, caps, (), expression))
