"""Kernels for `CountByTiles` and `Compact`. The host reads the last count between the two."""

from ..._core.view import ceil_div
from ..._graph.ordering import MASK_TILE, Compact, CountByTiles, Scan
from ..elementwise import SMALL_SIZE, vector_lanes
from ..job import Expression, Job, Launch, Variant
from ..kernel import THREADS, Kernel
from ..reduce import Layout, fold_parts
from .scan import scan

_ITEMS = MASK_TILE // THREADS


def _count(job: Job[CountByTiles]) -> list[Launch]:
    op, head = job.op, job.head
    assert head is not None
    lanes = min(_ITEMS, vector_lanes(head)) if head.shape[0] > SMALL_SIZE else 1
    launch, counts = fold_parts(job, op, head, 1, Layout(False, lanes, 4, THREADS // 4, op.tile))
    add_up = Scan(counts.view.shape, op.storage, op.function, op.accumulator, op.identity, axis=1)
    return [launch, *scan(job, add_up, Expression.loading(counts), job.tail)]


def _compact(job: Job[Compact]) -> list[Launch]:
    mask, ends = job.operands
    wanted = [(axis, result) for axis, result in enumerate((job.result, *job.siblings)) if result]
    most = job.caps.storage_bindings - len(job.operands)
    launches = []
    for first in range(0, len(wanted), most):
        results = dict(wanted[first : first + most])
        kernel = Kernel("ordering/compact", job.caps)
        kernel.read("mask", mask, _ITEMS)
        kernel.read("ends", ends)
        for axis, result in results.items():
            kernel.write(f"axis{axis}", result)
        kernel.set(size=mask.view.size)
        kernel.set_divisors(**{f"size{axis}": n for axis, n in enumerate(mask.view.shape) if axis})
        tiles = ceil_div(mask.view.size, MASK_TILE)
        launches.append(kernel.launch(tiles, items=_ITEMS, rank=job.op.rank, axes=tuple(results)))
    return launches


COUNT_VARIANTS: tuple[Variant[CountByTiles], ...] = (
    Variant("by_tiles", "A team counts each tile, and the counts are scanned.", _count),
)
COMPACT_VARIANTS: tuple[Variant[Compact], ...] = (
    Variant(
        "by_tiles", "A workgroup lists the true elements of a tile, after those of earlier tiles.", _compact
    ),
)
