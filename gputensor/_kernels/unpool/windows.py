"""`MaxUnpool` in one pass, in registers: each output is compared with the few inputs that cover it."""

from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch
from ..kernel import THREADS, Kernel
from . import one_pass
from .reach import Reach, reaches, start_kernel

#: A thread's block doubles until it has this many outputs. Where windows overlap, they share its loads.
_OUTPUTS = 4
_OUTPUTS_WITH_OVERLAP = 9
_MAX_STRIDE = 4
#: Comparisons in a thread, past which the unrolled kernel is too long, and for each output, past
#: which an election is cheaper.
_MAX_COMPARISONS = 1024
_MAX_COMPARISONS_EACH = 10


class Span(NamedTuple):
    """A thread's block on one axis. Windows count from the last that starts at or before the block."""

    size: int
    stride: int
    before: int
    #: For each output of the block, the windows that can cover it.
    covers: tuple[range, ...]
    #: Whether a window can be past an end of the input.
    is_clamped: bool

    @property
    def windows(self) -> range:
        return range(self.covers[0].start, self.covers[-1].stop)


def _span(axis: Reach, size: int) -> Span:
    step = gcd(size, axis.stride)
    phases = (axis.before % step, axis.before % step + axis.stride - step)
    covers = tuple(
        range(ceil_div(phases[0] + at - axis.extent + 1, axis.stride), (phases[1] + at) // axis.stride + 1)
        for at in range(size)
    )
    last_start = (ceil_div(axis.positions, size) - 1) * size
    first = axis.before // axis.stride + covers[0].start
    end = (last_start + axis.before) // axis.stride + covers[-1].stop
    return Span(size, axis.stride, axis.before, covers, first < 0 or end > axis.windows)


def _spans(op: MaxUnpool) -> tuple[Span, ...]:
    """One store wide, and whole windows high."""
    *outer, last = reaches(op)
    width = gcd(last.positions, op.storage.per_vector)
    sizes = [axis.stride if axis.stride <= _MAX_STRIDE else 1 for axis in outer]
    enough = _OUTPUTS_WITH_OVERLAP if any(axis.extent > axis.stride for axis in reaches(op)) else _OUTPUTS
    for number in reversed(range(len(outer))):
        while prod(sizes) * width < enough and 2 * sizes[number] <= outer[number].positions:
            sizes[number] *= 2
    return tuple(map(_span, (*outer, last), (*sizes, width)))


def _comparisons(spans: tuple[Span, ...]) -> int:
    return prod(sum(map(len, span.covers)) for span in spans)


def applies(op: MaxUnpool, caps: Capabilities) -> bool:
    if not one_pass.applies(op, caps):
        return False
    spans = _spans(op)
    return max(_comparisons(spans), prod(span.size for span in spans)) <= _MAX_COMPARISONS


def wins(op: MaxUnpool, caps: Capabilities) -> bool:
    spans = _spans(op)
    # Stores of one element are slow, and those of less than a word need atomics.
    is_wide = spans[-1].size >= max(2, op.storage.per_word)
    return is_wide and _comparisons(spans) <= _MAX_COMPARISONS_EACH * prod(span.size for span in spans)


def build(job: Job[MaxUnpool]) -> list[Launch]:
    op = job.op
    axes, spans = reaches(op), _spans(op)
    last = spans[-1]
    is_aligned = not last.is_clamped and last.before == 0 and last.size == last.stride * len(last.windows)
    run = len(last.windows) if is_aligned and axes[-1].windows % len(last.windows) == 0 else 1
    blocks = [ceil_div(axis.positions, span.size) for axis, span in zip(axes, spans)]

    def start() -> Kernel:
        kernel = start_kernel(job, "unpool/windows", run)
        kernel.read("x", job.operands[0], run)
        kernel.write("y", job.result, last.size)
        kernel.set_divisors(**{f"blocks{number}": count for number, count in enumerate(blocks) if number})
        return kernel

    windows = list(product(*(span.windows for span in spans)))
    numbers = {window: number for number, window in enumerate(windows)}
    # For each store: where it is in the block, and for each of its lanes the inputs to compare, in order.
    stores = []
    for row in product(*(range(span.size) for span in spans[:-1])):
        covers = [span.covers[at] for span, at in zip(spans, row)]
        lanes = tuple(tuple(numbers[window] for window in product(*covers, cover)) for cover in last.covers)
        stores.append(((*row, 0), lanes))
    groups = ceil_div(prod(blocks), THREADS)
    return one_pass.launches(
        job, start, groups, 0, spans=spans, windows=tuple(windows), stores=tuple(stores), run=run
    )
