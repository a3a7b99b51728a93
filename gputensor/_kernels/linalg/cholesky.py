"""Kernels for `Cholesky`."""

from ..._graph.linalg import SMALL, Cholesky
from ..job import Job, Launch, Variant
from ..kernel import Kernel
from .teams import count_of, launch_teams, team_size
from .workspace import Block, Workspace


def _in_registers(job: Job[Cholesky]) -> list[Launch]:
    (a,) = job.operands
    n, count = job.op.shape[-1], count_of(a)
    kernel = Kernel("linalg/cholesky", job.caps)
    kernel.read("a", a)
    kernel.write("result", job.result)
    kernel.use_status()
    kernel.set(count=count, stride=n * n, pitch=n, n=n, offset=0)
    return [launch_teams(kernel, count, team_size(n), a.storage, source="a")]


def _blocked(job: Job[Cholesky]) -> list[Launch]:
    n = job.op.shape[-1]
    work = Workspace(job, n)
    launches = [work.fill(range(n), job.operands[0])]
    for panel in work.panels():
        kernel = work.kernel("linalg/cholesky")
        kernel.write("result", work.operand)
        kernel.use_status()
        kernel.set(n=len(panel), offset=panel.start * (work.pitch + 1))
        rest = range(panel.stop, n)
        launches.append(launch_teams(kernel, work.count, SMALL, work.storage, source="result"))
        launches += work.solve_below(panel, is_hermitian=True)
        launches += work.update(Block(rest, rest), panel, is_hermitian=True)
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
