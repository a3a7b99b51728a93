"""Kernels for `Cholesky`."""

from ..._core.view import ceil_div
from ..._graph.linalg import SMALL, Cholesky
from ..job import Job, Launch, Variant
from ..kernel import Kernel
from .teams import count_of, launch, launch_teams, team_size
from .workspace import Block, Workspace

#: Few, so that a panel's rows spread over many cores.
_PANEL_THREADS = 128


def _in_registers(job: Job[Cholesky]) -> list[Launch]:
    (a,) = job.operands
    n, count = job.op.shape[-1], count_of(a)
    kernel = Kernel("linalg/cholesky", job.caps)
    kernel.read("a", a)
    kernel.write("result", job.result)
    kernel.use_status()
    kernel.set(count=count, n=n)
    return [launch_teams(kernel, count, team_size(n), a.storage)]


def _blocked(job: Job[Cholesky]) -> list[Launch]:
    n = job.op.shape[-1]
    work, run = Workspace(job, n), job.op.storage.per_vector

    def factorise(first: int, shares: int, *, is_last: bool = False) -> Launch:
        kernel = work.kernel("linalg/cholesky_panel")
        kernel.write("work", work.operand, run)
        kernel.use_status()
        kernel.set(n=n, first=first, shares=shares, is_last=is_last)
        return launch(kernel, work.count * shares, work.storage, size=SMALL, threads=_PANEL_THREADS, run=run)

    launches = [work.fill(range(n), job.operands[0])]
    for panel in work.panels()[:-1]:
        rest = range(panel.stop, n)
        launches.append(factorise(panel.start, ceil_div(len(rest), _PANEL_THREADS - SMALL)))
        launches += work.update(Block(rest, rest), panel, is_hermitian=True)
    launches.append(factorise(0, len(work.panels()), is_last=True))
    return [*launches, work.extract(range(n), job.result, is_lower=True)]


CHOLESKY_VARIANTS: tuple[Variant[Cholesky], ...] = (
    Variant(
        "registers",
        "A small matrix is read once, and a team of threads keeps it in registers.",
        _in_registers,
        applies=lambda op, caps: op.shape[-1] <= SMALL,
    ),
    Variant("blocked", "Each panel is factorised, and a product takes it from the rest.", _blocked),
)
