"""The kernel for `Search`."""

import numpy as np

from ..._core.view import ceil_div
from ..._graph.ordering import Search
from ..elementwise import SMALL_SIZE
from ..fused import add_tail, word_lanes
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel

#: Searches that a thread has under way at once, where there are enough to fill the device regardless.
_LANES = 4


def _search(job: Job[Search]) -> list[Launch]:
    table, values = job.operands
    dtype, size = table.storage.dtype, size_of(job.op)
    lanes = _LANES if size > SMALL_SIZE else word_lanes(job.tail)
    kernel = Kernel("ordering/search", job.caps)
    kernel.read("table", table)
    kernel.read("values", values, lanes)
    add_tail(kernel, job.tail, lanes)
    runs = ceil_div(size, lanes)
    kernel.set(runs=runs, length=table.view.size)
    nan = np.array(np.nan, dtype).tobytes() if dtype.kind == "f" else None
    return [kernel.launch(ceil_div(runs, THREADS), dtype=dtype, finds=job.op.finds, lanes=lanes, nan=nan)]


SEARCH_VARIANTS: tuple[Variant[Search], ...] = (
    Variant("binary", "Each value is found by bisection, whose first steps stay in the cache.", _search),
)
