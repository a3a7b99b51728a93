"""`MaxUnpool` in one pass, in registers: each output is compared with the few inputs that cover it."""

from itertools import product
from math import gcd, prod
from typing import NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.view import ceil_div, row_major_strides
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch
from ..kernel import THREADS
from . import general
from .reach import Reach, launch, reaches, start_kernel

#: Outputs of a thread. With fewer, finding its place costs more than moving its bytes.
_OUTPUTS = 16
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
    extent: int
    #: For each output of the block, the windows that can cover it.
    covers: tuple[range, ...]
    #: Whether a window can be past an end of the input, or reach past an end of the output.
    is_clamped: bool
    is_clipped: bool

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
    is_clipped = axis.before > 0 or (axis.windows - 1) * axis.stride + axis.extent > axis.positions
    return Span(
        size, axis.stride, axis.before, axis.extent, covers, first < 0 or end > axis.windows, is_clipped
    )


def _spans(op: MaxUnpool) -> tuple[Span, ...]:
    """One store wide, and whole windows high."""
    *outer, last = reaches(op)
    width = gcd(last.positions, op.storage.per_vector)
    sizes = [axis.stride if axis.stride <= _MAX_STRIDE else 1 for axis in outer]
    for number in reversed(range(len(outer))):
        while 2 * prod(sizes) * width <= _OUTPUTS and 2 * sizes[number] <= outer[number].positions:
            sizes[number] *= 2
    return tuple(map(_span, (*outer, last), (*sizes, width)))


def _comparisons(spans: tuple[Span, ...]) -> int:
    return prod(sum(map(len, span.covers)) for span in spans)


def applies(op: MaxUnpool) -> bool:
    """A window outside the output would be read by no thread, and so never be checked."""
    axes, spans = reaches(op), _spans(op)
    all_meet = all(a.before < a.extent and (a.windows - 1) * a.stride - a.before < a.positions for a in axes)
    return all_meet and max(_comparisons(spans), prod(span.size for span in spans)) <= _MAX_COMPARISONS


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

    kernel = start_kernel(job, "unpool/windows", run)
    kernel.read("x", job.operands[0], run)
    kernel.write("y", job.result, last.size)
    blocks = [ceil_div(axis.positions, span.size) for axis, span in zip(axes, spans)]
    strides = row_major_strides([axis.positions for axis in axes])
    for number, axis in enumerate(axes):
        kernel.set(**{f"windows{number}": axis.windows, f"positions{number}": axis.positions})
        if number:
            kernel.set_divisors(**{f"blocks{number}": blocks[number]})
        if number < len(axes) - 1:
            kernel.set_divisors(**{f"stride{number}": strides[number]})

    windows = list(product(*(span.windows for span in spans)))
    numbers = {window: number for number, window in enumerate(windows)}
    # For each store: where it is in the block, and for each of its lanes the inputs to compare, in order.
    stores = []
    for row in product(*(range(span.size) for span in spans[:-1])):
        covers = [span.covers[at] for span, at in zip(spans, row)]
        lanes = tuple(tuple(numbers[window] for window in product(*covers, cover)) for cover in last.covers)
        stores.append(((*row, 0), lanes))
    groups = ceil_div(prod(blocks), THREADS)
    first = launch(job, kernel, groups, spans=spans, windows=tuple(windows), stores=tuple(stores), run=run)
    return [first, *general.fallback(job, good_tally=0)]
