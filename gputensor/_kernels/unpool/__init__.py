"""Kernels for `MaxUnpool`. Each finds, for every output, the last input that names it.

The one-pass variants expect indices inside their windows, and enter any other for an election in
device memory. A second pass follows them, and returns at once unless that happened.
"""

from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel
from . import general, tiles, windows
from .reach import input_count


def _clear(job: Job[MaxUnpool]) -> list[Launch]:
    kernel = Kernel("unpool/clear", job.caps)
    lanes = job.op.storage.per_vector
    kernel.write("y", job.result, lanes)
    runs = ceil_div(size_of(job.op), lanes)
    kernel.set(runs=runs)
    return [kernel.launch(ceil_div(runs, THREADS), lanes=lanes, dtype=job.op.storage.dtype)]


UNPOOL_VARIANTS: tuple[Variant[MaxUnpool], ...] = (
    Variant(
        "empty",
        "With no inputs there is nothing to elect, and the output is cleared.",
        _clear,
        applies=lambda op, caps: input_count(op) == 0,
    ),
    Variant(
        "windows",
        "Small windows and even rows: a thread compares the few inputs that cover its outputs.",
        windows.build,
        applies=windows.applies,
        wins=windows.wins,
    ),
    Variant(
        "tiles",
        "Any windows and rows: a workgroup holds the election for a run of outputs in its own memory.",
        tiles.build,
        applies=tiles.applies,
        wins=tiles.wins,
    ),
    Variant(
        "general",
        "Any indices: elect in device memory, then gather.",
        general.build,
        applies=lambda op, caps: input_count(op) > 0,
    ),
)
