"""Kernels for `Search`."""

import numpy as np

from ..._core.dtypes import DType
from ..._core.storage import WORD_BYTES
from ..._core.view import ceil_div
from ..._graph.ordering import Search
from ..elementwise import SMALL_SIZE
from ..fused import add_tail, word_lanes
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel
from ..work import SCATTERED

#: Searches that a thread has under way at once, where there are enough to fill the device regardless.
_LANES = 4
_TREE_BYTES = 16 * 2**10
#: A workgroup uses its tree for more rounds, as long as that leaves so many workgroups.
_GROUPS = 1024
_MOST_ROUNDS = 32


def nan_bytes(dtype: DType) -> bytes | None:
    return np.array(np.nan, dtype).tobytes() if dtype.kind == "f" else None


def _search(job: Job[Search], has_tree: bool) -> list[Launch]:
    table, values = job.operands
    dtype, size = table.storage.dtype, size_of(job.op)
    lanes = _LANES if size > SMALL_SIZE else word_lanes(job.tail)
    runs, rounds, nodes = ceil_div(size, lanes), 1, 0
    kernel = Kernel("ordering/search", job.caps)
    kernel.read("table", table)
    kernel.read("values", values, lanes)
    add_tail(kernel, job.tail, lanes)
    if has_tree:
        nodes = _TREE_BYTES // max(WORD_BYTES, dtype.itemsize)
        rounds = min(_MOST_ROUNDS, ceil_div(runs, THREADS * _GROUPS))
        # Copying a node should cost less than the searches through it save.
        worthwhile = min(nodes, rounds * THREADS)
        kernel.set(levels=min(table.view.size.bit_length(), worthwhile.bit_length() - 1))
    kernel.set(runs=runs, rounds=rounds, length=table.view.size)
    kernel.work += size * table.view.size.bit_length() * SCATTERED // 4  # The cache has the first steps.
    constants = {"finds": job.op.finds, "lanes": lanes, "nodes": nodes, "nan": nan_bytes(dtype)}
    return [kernel.launch(ceil_div(runs, THREADS * rounds), dtype=dtype, **constants)]


SEARCH_VARIANTS: tuple[Variant[Search], ...] = (
    Variant(
        "tree",
        "The first steps read workgroup memory, where scattered loads cost a tenth of those from the cache.",
        lambda job: _search(job, True),
        wins=lambda op, caps: size_of(op) > _GROUPS * THREADS,
    ),
    Variant("binary", "Each value is found by bisection.", lambda job: _search(job, False)),
)
