"""Kernels for `Scatter`.

A *candidate* is one combination of indices, with all the values that go where it points. Its *key*
numbers that place. Candidates with one key are rivals, and an election finds the last of them.
Its table grows with the number of candidates, not with the target: where keys are many, it is a
hash table. If that would not fit a buffer, batches of candidates are written one after another.
A table too large for the cache is slow, so then the candidates are first screened for any rivals at all.
"""

from math import prod
from typing import NamedTuple

from ..._core import dtypes
from ..._core.storage import WORD_BYTES, storage_of
from ..._core.view import Shape, View, ceil_div, dense
from ..._graph.indexed import MAX_INDEX_ARRAYS, Scatter
from ..elementwise import SMALL_SIZE
from ..job import Job, Launch, Operand, Variant
from ..kernel import THREADS, Kernel
from .clear import clear
from .places import add_places, over_region, row_run

#: A hash table is at most half full, and a seat in it is a key and a winner.
_WORDS_PER_CANDIDATE = 4
_CACHED_WORDS = 2**21


class _Election(NamedTuple):
    table: Operand
    is_hashed: bool
    #: The candidates that stand.
    batch: range
    #: If there was a screening, its first word says whether the election is needed.
    marks: Operand | None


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
    launches, marks = [], None
    could_skip = len(candidates) <= keys <= 32 * words and len(_indices(job)) < MAX_INDEX_ARRAYS
    if words > _CACHED_WORDS and could_skip:
        marks = job.scratch(table.storage, 1 + ceil_div(keys, 32))
        launches += [clear(marks, job.caps), _screen(job, marks)]
    for first in candidates[::batch_size]:
        election = _Election(table, is_hashed, candidates[first : first + batch_size], marks)
        launches += [clear(table, job.caps, marks), _elect(job, election), _write(job, election, is_wide)]
    return launches


def _screen(job: Job[Scatter], marks: Operand) -> Launch:
    kernel = Kernel("indexed/screen", job.caps)
    kernel.write("marks", marks, form="atomic")
    shape, target = _candidates(job), job.operands[0].view
    places = add_places(kernel, shape, target, _indices(job), job.op.is_checked, key=_first_keys(job))
    kernel.set(candidates=prod(shape))
    return kernel.launch(ceil_div(prod(shape), THREADS), places=places)


def _add_election(kernel: Kernel, job: Job[Scatter], election: _Election | None) -> dict[str, View]:
    """Bind the table, and return the fields of a place that an election needs."""
    if election is None:
        return {}
    kernel.write("table", election.table, form="atomic")
    if election.marks:
        kernel.read("marks", election.marks)
    kernel.set(first=election.batch.start, count=len(election.batch), seats=election.table.view.size // 2)
    return {"key": _first_keys(job), "candidate": dense(_candidates(job))}


def _constants(election: _Election | None) -> dict[str, bool]:
    return {
        "has_election": election is not None,
        "is_hashed": election is not None and election.is_hashed,
        "is_screened": election is not None and election.marks is not None,
    }


def _elect(job: Job[Scatter], election: _Election | None) -> Launch:
    """Check all the indices, and hold the election if there is one."""
    kernel = Kernel("indexed/elect", job.caps)
    shape, fields = _candidates(job), _add_election(kernel, job, election)
    places = add_places(kernel, shape, job.operands[0].view, _indices(job), job.op.is_checked, **fields)
    kernel.set(candidates=prod(shape))
    return kernel.launch(ceil_div(prod(shape), THREADS), places=places, **_constants(election))


def _write(job: Job[Scatter], election: _Election | None, is_wide: bool) -> Launch:
    op, (target, value, *_), indices = job.op, job.operands, _indices(job)
    run = row_run(op.region, target, indices) if is_wide else 1
    is_value_aligned = row_run(op.region, value, indices) >= run
    kernel = Kernel("indexed/scatter", job.caps)
    kernel.write("y", job.result, run)
    kernel.read("values", value, run if is_value_aligned else 1)
    if not is_value_aligned:
        kernel.set(value_step=value.view.strides[-1])
    if op.is_guarded:
        kernel.read("guard", job.operands[-1])
    if op.is_checked:
        kernel.use_status()
    fields = _add_election(kernel, job, election)
    offset = over_region(target.view, len(op.region))
    places = add_places(
        kernel, op.region, target.view, indices, False, offset=offset, value=value.view, **fields
    )
    kernel.set(runs=prod(op.region) // run)
    return kernel.launch(
        ceil_div(prod(op.region), THREADS * run),
        places=places,
        run=run,
        is_value_aligned=is_value_aligned,
        is_guarded=op.is_guarded,
        **_constants(election),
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
