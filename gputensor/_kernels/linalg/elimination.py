"""Kernels for `Solve` and `Determinant`: Gaussian elimination with row pivoting.

The right-hand sides stand beside the matrix and are eliminated with it, so L is never kept. Where
one buffer cannot hold both, they stand apart, and each step is taken twice.
"""

from itertools import count
from typing import Any

from ..._core import dtypes
from ..._core.capabilities import fits
from ..._core.storage import storage_of
from ..._core.view import ceil_div, round_up
from ..._graph.linalg import ALIGNMENT, SMALL, Determinant, Solve
from ..job import Job, Launch, Operand, Variant, size_of
from ..kernel import THREADS, Kernel
from .teams import count_of, launch, launch_teams, team_size
from .workspace import Block, Workspace

#: More right-hand sides to a thread would spill its registers.
_MOST_SIDE_BYTES = 256


def _in_registers(job: Job[Any], result: Operand, sides: int = 0) -> Launch:
    """Without `sides`, the result is the pivots."""
    a, *given = job.operands
    n, storage, teams = a.view.shape[-1], a.storage, count_of(a)
    size, per_quad = team_size(n), 2 if storage.dtype.kind == "c" else 4
    width = per_quad if sides <= per_quad else min(size, _MOST_SIDE_BYTES // storage.itemsize)
    run = 1 if n % storage.per_vector else storage.per_vector
    kernel = Kernel("linalg/eliminate", job.caps)
    kernel.read("a", a, run)
    for b in given:
        kernel.read("b", b)
    kernel.write("result", result)
    kernel.set(n=n, count=teams, sides=sides)
    if sides:
        kernel.use_status()
        kernel.set_divisors(shares=ceil_div(sides, width))
        teams *= ceil_div(sides, width)
    kind = "given" if given else "identity" if sides else None
    return launch_teams(kernel, teams, size, storage, sides=kind, width=width, run=run)


def _triangulate(
    job: Job[Any], work: Workspace, columns: int, pivots: Operand | None, apart: Workspace | None = None
) -> list[Launch]:
    """Store the signed `pivots`, or else report one that is 0."""
    words, n, storage = storage_of(dtypes.uint32), work.n, work.storage
    most_seats = min(n, THREADS)
    lists = [job.scratch(words, work.count, n) for _ in range(2)]
    factors = job.scratch(storage, work.count, SMALL, most_seats)
    moves = job.scratch(words, work.count, 3, SMALL)

    def tournament(panel: range) -> list[Launch]:
        rounds, entrants = [], n - panel.start
        for number in count():
            heats = ceil_div(entrants, THREADS)
            kernel = work.kernel("linalg/tournament")
            kernel.read("work", work.operand, storage.per_vector)
            kernel.read("entrants", lists[number % 2])
            for name, operand in (("winners", lists[1 - number % 2]), ("factors", factors), ("moves", moves)):
                kernel.write(name, operand)
            if pivots:
                kernel.write("pivots", pivots)
            else:
                kernel.use_status()
            kernel.set(n=n, first=panel.start, width=len(panel), most_seats=most_seats)
            kernel.set(round=number, entrants=entrants, heats=heats)
            rounds.append(launch(kernel, work.count * heats, storage, size=SMALL, run=storage.per_vector))
            if heats == 1:
                break
            entrants = entrants // THREADS * len(panel) + min(entrants % THREADS, len(panel))
        return rounds

    def swap(space: Workspace, panel: range, factored: range) -> Launch:
        strips = ceil_div(space.pitch - factored.start, THREADS // SMALL)
        kernel = space.kernel("linalg/swap")
        kernel.write("work", space.operand)
        kernel.set(left=factored.start, factored=len(factored))
        kernel.read("factors", factors)
        kernel.read("moves", moves)
        kernel.set(first=panel.start, width=len(panel), most_seats=most_seats, strips=strips)
        return launch(kernel, work.count * strips, storage, size=SMALL)

    def eliminate(space: Workspace, panel: range, beside: range) -> list[Launch]:
        solved = space.solve_beside(Block(panel, beside), is_upper=False)
        return solved + space.update(Block(range(panel.stop, n), beside), panel)

    launches = [work.fill(range(n), job.operands[0])]
    for panel in work.panels():
        beside = range(round_up(panel.stop, ALIGNMENT), columns)
        launches += [*tournament(panel), swap(work, panel, panel), *work.solve_below(panel)]
        launches += eliminate(work, panel, beside)
        if apart:
            launches += [swap(apart, panel, range(0)), *eliminate(apart, panel, range(apart.pitch))]
    return launches


def _solve_blocked(job: Job[Solve]) -> list[Launch]:
    n, width = job.op.shape[-2:]
    sides = range(round_up(n, ALIGNMENT), round_up(n, ALIGNMENT) + width)
    if count_of(job.result) > 1 or fits(n * round_up(sides.stop, ALIGNMENT), job.op.storage, job.caps):
        work = Workspace(job, sides.stop)
        triangulation = _triangulate(job, work, sides.stop, None)
    else:
        matrix, sides = Workspace(job, n), range(width)
        work = Workspace(job, width, factors=matrix)
        triangulation = _triangulate(job, matrix, n, None, apart=work)
    launches = [work.fill(sides, job.operands[-1], is_identity=len(job.operands) == 1), *triangulation]
    for panel in reversed(work.panels()):
        launches += work.solve_beside(Block(panel, sides), is_upper=True)
        launches += work.update(Block(range(panel.start), sides), panel)
    return [*launches, work.extract(sides, job.result)]


def _determinant(job: Job[Determinant], *, is_blocked: bool) -> list[Launch]:
    op, matrices = job.op, size_of(job.op)
    pivots = job.scratch(op.storage, matrices, op.n)
    launches = (
        _triangulate(job, Workspace(job, op.n), op.n, pivots) if is_blocked else [_in_registers(job, pivots)]
    )
    kernel = Kernel("linalg/determinant", job.caps)
    kernel.read("pivots", pivots)
    kernel.write("result", job.result)
    for logarithm in filter(None, job.siblings):
        kernel.write("logarithm", logarithm)
    kernel.set(count=matrices, n=op.n)
    constants = {"is_logarithmic": op.is_logarithmic, "has_logarithm": any(job.siblings)}
    return [*launches, launch(kernel, ceil_div(matrices, THREADS), op.storage, **constants)]


_REGISTERS_NOTE = "A small matrix is read once, and a team of threads keeps its rows in registers."
_BLOCKED_NOTE = "A tournament finds a whole panel's pivots, and a product takes the panel from the rest."

SOLVE_VARIANTS: tuple[Variant[Solve], ...] = (
    Variant(
        "registers",
        _REGISTERS_NOTE,
        lambda job: [_in_registers(job, job.result, job.op.shape[-1])],
        applies=lambda op, caps: op.shape[-2] <= SMALL,
    ),
    Variant("blocked", _BLOCKED_NOTE, _solve_blocked),
)
DETERMINANT_VARIANTS: tuple[Variant[Determinant], ...] = (
    Variant(
        "registers",
        _REGISTERS_NOTE,
        lambda job: _determinant(job, is_blocked=False),
        applies=lambda op, caps: op.n <= SMALL,
    ),
    Variant("blocked", _BLOCKED_NOTE, lambda job: _determinant(job, is_blocked=True)),
)
