"""Kernels for `Sort`. They order unsigned keys made from the elements' bits, and move the bits unchanged."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from ..._core import dtypes
from ..._core.capabilities import Capabilities, fits
from ..._core.storage import WORD_BYTES, Storage, storage_of
from ..._core.view import ceil_div
from ..._graph.ordering import Scan, Sort
from ..._graph.primitives import Reduce
from ..elementwise import evaluate
from ..job import Expression, Job, Launch, Operand, Value, Variant, size_of
from ..kernel import THREADS, Kernel
from ..reduce import fold
from ..work import COSTLY_OP
from .scan import scan

_WORD = storage_of(dtypes.uint32)
#: Elements for a thread of the merge sort, best first. The last makes room for rows twice as long.
_MERGE_ITEMS = (8, 4, 16)
#: A pass sorts by one byte, with a thread for each value of it.
_DIGITS = 256
#: The most that a thread can count in four bits. A tile and its offsets then take just 16 KiB.
_RADIX_ITEMS = 15
#: With fewer elements, the dispatches that find their range cost more than the passes that it saves.
_FEWEST_FOR_RANGE = 2**21

#: Gives the launches that sort `source` into `values` and `positions`.
_Sorter = Callable[[Job[Sort], Operand, Operand | None, Operand | None], list[Launch]]


def _sort(job: Job[Sort], sorter: _Sorter) -> list[Launch]:
    op = job.op
    result = _as_held(job.result)
    if op.gives == "positions":
        return sorter(job, _as_held(job.operands[0]), None, result)
    sibling = job.siblings[0] if job.siblings else None
    positions = _as_held(sibling) if sibling else None
    if _unpacked(job, result.storage) is result.storage:
        return sorter(job, _as_held(job.operands[0]), result, positions)
    words = job.scratch(_WORD, *op.shape)
    value = Value("a0", op.storage.dtype)
    packing = Expression(op.shape, ((value, words),), (), (value,), (result,))
    return sorter(job, job.operands[0], words, positions) + evaluate(packing, job.caps)


def _unpacked(job: Job[Sort], storage: Storage) -> Storage:
    """Scattered stores to a packed array are all atomic, so elements take a word each if there is room."""
    return _WORD if storage.per_word > 1 and fits(size_of(job.op), _WORD, job.caps) else storage


def _as_held(operand: Operand) -> Operand:
    """One-word int64 sorts as the uint32 that it is held in."""
    return operand._replace(storage=storage_of(operand.storage.host))


def _start_kernel(template: str, job: Job[Sort], source: Operand, **results: Operand | None) -> Kernel:
    kernel = Kernel(template, job.caps)
    kernel.read("source", source)
    for name, operand in results.items():
        if operand:
            kernel.write(name, operand)
    kernel.work += size_of(job.op) * 2 * COSTLY_OP
    kernel.set(length=job.op.shape[-1], rows=_rows(job.op))
    return kernel


def _rows(op: Sort) -> int:
    return size_of(op) // op.shape[-1]


def _key_constants(op: Sort) -> dict[str, Hashable]:
    return {"dtype": op.source.host, "key": "reverse_key" if op.descending else "order_key"}


def _merge_items(op: Sort, caps: Capabilities) -> int | None:
    """None if no tile can hold a row."""
    bytes_each = WORD_BYTES + (op.source.itemsize if op.source.per_word == 1 else 0)
    for items in _MERGE_ITEMS:
        if op.shape[-1] <= THREADS * items <= caps.workgroup_bytes // bytes_each:
            return items
    return None


def _merge(
    job: Job[Sort], source: Operand, values: Operand | None, positions: Operand | None
) -> list[Launch]:
    op, items = job.op, _merge_items(job.op, job.caps)
    assert items is not None
    row_bits = (max(op.shape[-1], items) - 1).bit_length()
    kernel = _start_kernel("ordering/merge_sort", job, source, values=values, positions=positions)
    kernel.set(row_bits=row_bits)
    launch = kernel.launch(
        ceil_div(_rows(op) << row_bits, THREADS * items),
        items=items,
        gives_values=values is not None,
        gives_positions=positions is not None,
        **_key_constants(op),
    )
    return [launch]


def _radix(
    job: Job[Sort], source: Operand, values: Operand | None, positions: Operand | None
) -> list[Launch]:
    """From the lowest byte up: count each tile's digits, scan each digit's counts, and move the elements."""
    op, rows = job.op, _rows(job.op)
    passes, tiles = source.storage.itemsize, ceil_div(op.shape[-1], THREADS * _RADIX_ITEMS)
    counts, ends = (job.scratch(_WORD, rows * _DIGITS, tiles) for _ in range(2))
    add_up = Scan(counts.view.shape, _WORD, "add", dtypes.uint32, bytes(WORD_BYTES), axis=1)
    value_targets = _alternating(job, values, _unpacked(job, source.storage), passes)
    position_targets = _alternating(job, positions, _WORD, passes) if positions else [None] * passes
    launches, extremes = _extremes(job, source)
    constants = {"items": _RADIX_ITEMS, "has_range": bool(extremes), **_key_constants(op)}

    earlier_positions = None
    for number, (to_values, to_positions) in enumerate(zip(value_targets, position_targets)):
        count = _start_kernel("ordering/radix_count", job, source, counts=counts)
        move = _start_kernel("ordering/radix_move", job, source, values=to_values, positions=to_positions)
        move.read("ends", ends)
        if earlier_positions:
            move.read("earlier_positions", earlier_positions)
        for kernel in (count, move):
            for name, extreme in extremes.items():
                kernel.read(name, extreme)
            kernel.set(byte=number)
            kernel.set_divisors(tiles=tiles)
        launches += [
            count.launch(rows * tiles, **constants),
            *scan(job, add_up, Expression.loading(counts), Expression.storing(ends)),
            move.launch(
                rows * tiles,
                gives_values=to_values is not None,
                gives_positions=to_positions is not None,
                is_first_pass=number == 0 and to_positions is not None,
                **constants,
            ),
        ]
        source, earlier_positions = to_values or source, to_positions
    return launches


def _extremes(job: Job[Sort], source: Operand) -> tuple[list[Launch], dict[str, Operand]]:
    """The least and the greatest of many wide integers, which often span only a few of their bytes."""
    dtype = source.storage.dtype
    if dtype.kind not in "iu" or dtype.itemsize < WORD_BYTES or source.view.size < _FEWEST_FOR_RANGE:
        return [], {}
    launches, extremes = [], {}
    for function, identity in (("minimum", np.iinfo(dtype).max), ("maximum", np.iinfo(dtype).min)):
        extremes[function] = job.scratch(source.storage)
        op = Reduce((), source.storage, function, dtype, np.array(identity, dtype).tobytes())
        launches += fold(
            replace(job, tail=Expression.storing(extremes[function])), op, Expression.loading(source)
        )
    return launches, extremes


def _alternating(job: Job[Sort], last: Operand | None, storage: Storage, passes: int) -> list[Operand | None]:
    """Where each pass stores: two buffers in turn, of which one is `last` if that is wanted at all."""
    targets = [last]
    while len(targets) < passes:
        reused = targets[-2] if len(targets) > 1 else None
        targets.append(reused or job.scratch(storage, *job.op.shape))
    return targets[::-1]


SORT_VARIANTS: tuple[Variant[Sort], ...] = (
    Variant(
        "merge",
        "Rows that fit in a workgroup's memory are sorted there, with one read and one write of each.",
        lambda job: _sort(job, _merge),
        applies=lambda op, caps: _merge_items(op, caps) is not None,
    ),
    Variant(
        "radix",
        "Long rows take one pass for each byte of the key, so the time is linear in their length.",
        lambda job: _sort(job, _radix),
    ),
)
