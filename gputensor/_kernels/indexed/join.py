"""Kernels for `Join` and `JoinRows`."""

from ..._core.view import ceil_div, power_of_two_above
from ..._graph.indexed import Join, JoinRows
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel

#: Loads for a thread of `join_rows`. Each has code for every piece, so more would compile slowly.
_MAX_LOADS = 8


def _join(job: Job[Join]) -> list[Launch]:
    pieces = list(zip(job.operands, job.op.places))
    most = job.caps.storage_bindings - 1
    launches = []
    for first in range(0, len(pieces), most):
        batch = pieces[first : first + most]
        # Spare bindings get empty pieces, so that a few kernels serve every count.
        count = min(most, power_of_two_above(len(batch)))
        kernel = Kernel("indexed/join", job.caps)
        kernel.write("y", job.result)
        end = 0
        for number in range(count):
            piece, place = batch[min(number, len(batch) - 1)]
            end += place.size if number < len(batch) else 0
            kernel.read(f"piece{number}", piece)
            kernel.set(**{f"end{number}": end, f"width{number}": place.shape[1]})
            for name, view in ((f"from{number}", piece.view), (f"to{number}", place)):
                kernel.set(
                    **{name: view.offset, f"{name}_row": view.strides[0], f"{name}_step": view.strides[1]}
                )
        launches.append(kernel.launch(ceil_div(end, THREADS), count=count))
    return launches


def _join_rows(job: Job[JoinRows]) -> list[Launch]:
    size, per_vector = size_of(job.op), job.op.storage.per_vector
    run = JoinRows.common_run((piece.view for piece in job.operands), per_vector)
    lanes = min(_MAX_LOADS * run, per_vector)
    kernel = Kernel("indexed/join_rows", job.caps)
    kernel.write("y", job.result, lanes)
    end = 0
    for number, piece in enumerate(job.operands):
        (row, step), start, end = piece.view.strides, end, end + piece.view.shape[1]
        kernel.read(f"piece{number}", piece, run)
        kernel.set(**{f"end{number}": end, f"from{number}": piece.view.offset - start * step})
        kernel.set(**{f"from{number}_row": row, f"from{number}_step": step})
    kernel.set(size=size)
    kernel.set_divisors(width=end)
    return [kernel.launch(ceil_div(size, THREADS * lanes), count=len(job.operands), lanes=lanes, run=run)]


JOIN_ROWS_VARIANTS: tuple[Variant[JoinRows], ...] = (
    Variant("rows", "Threads own words of the result, so none is written in parts.", _join_rows),
)
JOIN_VARIANTS: tuple[Variant[Join], ...] = (
    Variant("join", "Each dispatch copies as many small arrays as it can bind.", _join),
)
