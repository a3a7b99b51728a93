"""What the kernels in `wgsl/linalg` have in common: their kind of number, and teams of threads."""

from collections.abc import Hashable
from math import prod

from ..._core.storage import Storage
from ..._core.view import ceil_div, power_of_two_above
from ..._graph.linalg import real_storage
from ..job import Launch, Operand
from ..kernel import Kernel
from ..wgsl_types import compute_type
from ..work import CHEAP_OP, arithmetic

#: Threads in a workgroup whose threads each hold a line. With few, little waits at a barrier.
LINE_THREADS = 64


def count_of(matrices: Operand) -> int:
    return prod(matrices.view.shape[:-2])


def team_size(n: int) -> int:
    """The threads of a team, and the numbers in a line, for matrices of up to `n` rows and columns."""
    return max(4, power_of_two_above(n))


def launch(kernel: Kernel, groups: int, storage: Storage, **constants: Hashable) -> Launch:
    """With the constants that `linalg/numbers` needs."""
    dtype, real = storage.dtype, real_storage(storage).dtype
    return kernel.launch(
        groups, dtype=dtype, real_dtype=real, T=compute_type(real), is_complex=dtype != real, **constants
    )


def launch_teams(kernel: Kernel, teams: int, size: int, storage: Storage, **constants: Hashable) -> Launch:
    kernel.work += arithmetic(teams * size**3 * CHEAP_OP, storage.dtype)
    groups = ceil_div(teams * size, LINE_THREADS)
    return launch(kernel, groups, storage, size=size, threads=LINE_THREADS, **constants)
