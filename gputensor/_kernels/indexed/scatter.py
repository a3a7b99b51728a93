"""Kernels for `Scatter`.

A *candidate* is one combination of indices, with all the values that go where it points. Its *key*
numbers that place. Candidates with one key are rivals, and an election finds the last of them.
Its table grows with the number of candidates, not with the target: where keys are many, it is a
hash table. If that would not fit a buffer, batches of candidates are written one after another.
A table too large for the cache is slow, so then the candidates are first screened for any rivals at all.

WGSL has no store of a byte, so writing one takes two atomics. Where many bytes are screened, each is
therefore *staged* in its own mark. If there were no rivals, one dense pass then merges the marks in.
"""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple

from ..._core import dtypes
from ..._core.storage import VECTOR_BYTES, WORD_BYTES, storage_of
from ..._core.view import Shape, View, ceil_div, dense, round_up
from ..._graph.indexed import MAX_INDEX_ARRAYS, Scatter
from ..elementwise import SMALL_SIZE
from ..job import Job, Launch, Operand, Variant, size_of
from ..kernel import THREADS, Kernel
from .clear import clear
from .places import add_places, over_region, row_run

#: A hash table is at most half full, and a seat in it is a key and a winner.
_WORDS_PER_CANDIDATE = 4
_CACHED_WORDS = 2**21
#: A staged mark is one more than its byte.
_STAGED_BITS = 9
#: Staging visits the whole target, which pays if that has no more than so many elements for each candidate.
_SPARSEST_STAGED = 4
#: The turns that a workgroup takes in a pass that is likely to be skipped. A small grid is skipped sooner.
_SCREENED_ROUNDS = 16


class _Election(NamedTuple):
    table: Operand
    is_hashed: bool
    #: The candidates that stand.
    batch: range
    #: If there was a screening, its first word says whether the election is needed.
    marks: Operand | None
    #: Whether the marks hold the values, so that only an election leaves anything to write.
    is_staged: bool


def _indices(job: Job[Scatter]) -> tuple[Operand, ...]:
    return job.operands[2 : len(job.operands) - job.op.is_guarded]


def _candidates(job: Job[Scatter]) -> Shape:
    """The region, with size 1 along the axes where no index changes."""
    return tuple(map(max, zip(*(index.view.shape for index in _indices(job)))))


def _first_keys(job: Job[Scatter]) -> View:
    """What tells the places of two candidates apart even if their indices are equal."""
    return dense(tuple(map(min, _candidates(job), job.operands[0].view.shape)))


def _scatter(job: Job[Scatter], is_wide: bool) -> list[Launch]:
    if not job.op.has_rivals:
        return [*([_elect(job, None)] if job.op.is_checked else []), _write(job, None, is_wide)]
    candidates = range(prod(_candidates(job)))
    keys = _first_keys(job).size * prod(job.operands[0].view.shape[len(job.op.region) :])
    words = min(keys, _WORDS_PER_CANDIDATE * len(candidates), job.caps.binding_bytes // WORD_BYTES)
    is_hashed = words < keys
    batch_size = words // _WORDS_PER_CANDIDATE if is_hashed else len(candidates)
    table = job.scratch(storage_of(dtypes.uint32), words)
    could_skip = len(candidates) <= keys <= 32 * words and len(_indices(job)) < MAX_INDEX_ARRAYS
    is_screened = words > _CACHED_WORDS and could_skip
    is_staged = is_screened and _is_better_staged(job)
    marks, launches = _screening(job, keys, is_staged) if is_screened else (None, [])
    for first in candidates[::batch_size]:
        election = _Election(table, is_hashed, candidates[first : first + batch_size], marks, is_staged)
        launches += [clear(table, job.caps, marks), _elect(job, election), _write(job, election, is_wide)]
    return launches


def _is_better_staged(job: Job[Scatter]) -> bool:
    op, size = job.op, size_of(job.op)
    is_dense = op.region == _candidates(job) and size <= _SPARSEST_STAGED * prod(op.region)
    return op.storage.itemsize == 1 and is_dense and 2 * size <= job.caps.binding_bytes


def _screening(job: Job[Scatter], keys: int, is_staged: bool) -> tuple[Operand, list[Launch]]:
    """The marks, and the passes that make them and merge staged ones."""
    shape, (target, value, *_) = _candidates(job), job.operands
    bits, count = (_STAGED_BITS, round_up(size_of(job.op), VECTOR_BYTES)) if is_staged else (1, keys)
    marks = job.scratch(storage_of(dtypes.uint32), 1 + ceil_div(count, 32 // bits))
    kernel = Kernel("indexed/screen", job.caps)
    kernel.write("marks", marks, form="atomic")
    fields = {"key": _first_keys(job)}
    if is_staged:
        kernel.read("values", value)
        fields = {"offset": over_region(target.view, len(shape)), "value": value.view}
    places = add_places(kernel, shape, target.view, _indices(job), job.op.is_checked, **fields)
    kernel.set(candidates=prod(shape))
    screen = kernel.launch(ceil_div(prod(shape), THREADS), places=places, bits=bits, is_staged=is_staged)
    return marks, [clear(marks, job.caps), screen, *([_merge(job, marks)] if is_staged else [])]


def _merge(job: Job[Scatter], marks: Operand) -> Launch:
    kernel = _writing_kernel("indexed/merge", job, VECTOR_BYTES)
    kernel.read("marks", marks)
    kernel.set(size=size_of(job.op))
    groups = ceil_div(size_of(job.op), THREADS * VECTOR_BYTES)
    return kernel.launch(groups, lanes=VECTOR_BYTES, bits=_STAGED_BITS, is_guarded=job.op.is_guarded)


def _writing_kernel(template: str, job: Job[Scatter], run: int) -> Kernel:
    """With the target, and with what `indexed/veto` needs."""
    kernel = Kernel(template, job.caps)
    kernel.write("y", job.result, run)
    if job.op.is_guarded:
        kernel.read("guard", job.operands[-1])
    if job.op.is_checked:
        kernel.use_status()
    return kernel


def _add_election(kernel: Kernel, job: Job[Scatter], election: _Election | None) -> dict[str, View]:
    """Bind the table, and return the fields of a place that an election needs."""
    if election is None:
        return {}
    kernel.write("table", election.table, form="atomic")
    if election.marks:
        kernel.read("marks", election.marks)
    kernel.set(first=election.batch.start, count=len(election.batch), seats=election.table.view.size // 2)
    return {"key": _first_keys(job), "candidate": dense(_candidates(job))}


def _launch(
    kernel: Kernel, items: int, election: _Election | None, may_skip: bool, **constants: Hashable
) -> Launch:
    """With `may_skip`, the pass does nothing unless the screening found rivals."""
    rounds = _SCREENED_ROUNDS if may_skip else 1
    kernel.set(items=items)
    return kernel.launch(
        ceil_div(items, THREADS * rounds),
        rounds=rounds,
        may_skip=may_skip,
        has_election=election is not None,
        is_hashed=election is not None and election.is_hashed,
        is_screened=election is not None and election.marks is not None,
        **constants,
    )


def _elect(job: Job[Scatter], election: _Election | None) -> Launch:
    """Check all the indices, and hold the election if there is one."""
    kernel = Kernel("indexed/elect", job.caps)
    shape, fields = _candidates(job), _add_election(kernel, job, election)
    places = add_places(kernel, shape, job.operands[0].view, _indices(job), job.op.is_checked, **fields)
    return _launch(kernel, prod(shape), election, bool(election and election.marks), places=places)


def _write(job: Job[Scatter], election: _Election | None, is_wide: bool) -> Launch:
    op, (target, value, *_), indices = job.op, job.operands, _indices(job)
    run = row_run(op.region, target, indices) if is_wide else 1
    is_value_aligned = row_run(op.region, value, indices) >= run
    kernel = _writing_kernel("indexed/scatter", job, run)
    kernel.read("values", value, run if is_value_aligned else 1)
    if not is_value_aligned:
        kernel.set(value_step=value.view.strides[-1])
    fields = _add_election(kernel, job, election)
    offset = over_region(target.view, len(op.region))
    places = add_places(
        kernel, op.region, target.view, indices, False, offset=offset, value=value.view, **fields
    )
    return _launch(
        kernel,
        prod(op.region) // run,
        election,
        bool(election and election.is_staged),
        places=places,
        run=run,
        is_value_aligned=is_value_aligned,
        is_guarded=op.is_guarded,
    )


SCATTER_VARIANTS: tuple[Variant[Scatter], ...] = (
    Variant(
        "wide",
        "A thread moves up to 16 bytes of a row.",
        lambda job: _scatter(job, True),
        wins=lambda op, caps: prod(op.region) > SMALL_SIZE,
    ),
    Variant(
        "narrow", "A thread moves one element, whatever the alignment.", lambda job: _scatter(job, False)
    ),
)
