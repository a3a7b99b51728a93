"""Kernels for `MatMul`."""

from math import gcd, prod

from .._core import dtypes
from .._core.storage import storage_of
from .._core.view import ceil_div, merge_axes, round_up
from .._graph.primitives import MatMul
from .fused import add_tail
from .gemm import add_parts, choose_tiling
from .job import Expression, Job, Launch, Variant, size_of
from .kernel import Kernel
from .work import arithmetic


def tiled(job: Job[MatMul]) -> list[Launch]:
    op, (a, b) = job.op, job.operands
    *batch, rows, columns = op.shape
    depth, dtype = a.view.shape[-1], op.storage.dtype
    # Narrow integers wrap, so their low bits are those of a 32-bit sum.
    whole = dtypes.uint64 if dtype.itemsize == 8 else dtypes.uint32
    sum_dtype = dtypes.accumulator(dtype) if dtype.kind == "f" else whole
    tile, parts, _ = choose_tiling(rows, columns, depth, prod(batch), sum_dtype.itemsize, job.caps)
    partials = job.scratch(storage_of(sum_dtype), parts, size_of(op)) if parts > 1 else None
    column_run = gcd(columns, 4)

    kernel = Kernel("gemm/matmul", job.caps)
    sizes, batch_strides = merge_axes(tuple(batch), [a.view.strides[:-2], b.view.strides[:-2]])
    runs, by_depth = [], []
    for side, operand, view, strides in (
        ("a", a, a.view, batch_strides[0]),
        ("b", b, b.view.permute([*range(len(batch)), -1, -2]), batch_strides[1]),
    ):
        across, along = view.strides[-2:]
        is_aligned = across == 1 and gcd(view.offset, view.shape[-2], along, *strides, 4) == 4
        runs.append((side, 4 if is_aligned else 1, operand.storage.dtype))
        by_depth += [side] if 0 < abs(along) < abs(across) else []
        kernel.read(side, operand, runs[-1][1])
        kernel.set(**{f"{side}_offset": view.offset, f"{side}_across": across, f"{side}_depth": along})
        kernel.set(**{f"{side}_batch{axis}": stride for axis, stride in enumerate(strides)})
    add_tail(kernel, Expression.storing(partials) if partials else job.tail, column_run, is_sum=True)
    row_tiles, column_tiles = ceil_div(rows, tile.rows), ceil_div(columns, tile.columns)
    kernel.set(rows=rows, columns=columns, depth=depth, parts=parts)
    kernel.set(share=round_up(ceil_div(depth, parts), tile.depth))
    kernel.set_divisors(row_tiles=row_tiles, column_tiles=column_tiles)
    kernel.set_divisors(**{f"batch{axis}": size for axis, size in enumerate(sizes)})
    kernel.work += arithmetic(
        row_tiles * tile.rows * column_tiles * tile.columns * prod(batch) * depth, sum_dtype
    )
    launch = kernel.launch(
        row_tiles * column_tiles * prod(batch) * parts,
        tile=tile,
        sum_dtype=sum_dtype,
        result_dtype=sum_dtype if partials else dtype,
        runs=tuple(runs),
        by_depth=tuple(by_depth),
        column_run=column_run,
        batch_rank=len(sizes),
        has_whole_steps=depth % tile.depth == 0,
    )
    return [launch, *add_parts(job, partials)]


MATMUL_VARIANTS: tuple[Variant[MatMul], ...] = (
    Variant(
        "tiled", "Tiles of both operands pass through workgroup memory, and sums stay in registers.", tiled
    ),
)
