"""The kernel for `Eigh` and `Svd`."""

from ..._core.view import ceil_div
from ..._graph.linalg import Eigh, Spectrum
from ..job import Job, Launch, Variant
from ..kernel import THREADS, Kernel
from ..work import CHEAP_OP, arithmetic
from .teams import count_of, launch

#: Pairs of columns in a workgroup. Their rotations must fit its memory.
_MOST_PAIRS = 64
#: Several times what a matrix needs.
_MOST_SWEEPS = 60


def _jacobi(job: Job[Spectrum]) -> list[Launch]:
    (a,) = job.operands
    n, count, is_hermitian = a.view.shape[-1], count_of(a), isinstance(job.op, Eigh)
    pairs = ceil_div(n, 2)
    teams = min(THREADS // pairs**2, _MOST_PAIRS // pairs)
    vectors = {name: result for name, result in zip("v" if is_hermitian else "uv", job.siblings) if result}
    kernel = Kernel("linalg/jacobi", job.caps)
    kernel.read("a", a)
    kernel.write("values", job.result)
    for name, result in vectors.items():
        kernel.write(f"{name}_result", result)
    kernel.use_status()
    kernel.set(count=count, n=n, pairs=pairs, teams=teams)
    kernel.work += arithmetic(count * n**3 * _MOST_SWEEPS * CHEAP_OP, a.storage.dtype)
    limits = {"most_pairs": _MOST_PAIRS, "most_sweeps": _MOST_SWEEPS}
    groups = ceil_div(count, teams)
    return [launch(kernel, groups, a.storage, is_hermitian=is_hermitian, vectors=tuple(vectors), **limits)]


JACOBI_VARIANTS: tuple[Variant[Spectrum], ...] = (
    Variant("jacobi", "All pairs of rows and columns of a small matrix rotate at once.", _jacobi),
)
