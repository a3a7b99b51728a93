"""The kernel for `Join`."""

from ..._core.view import ceil_div
from ..._graph.indexed import Join
from ..job import Job, Launch, Variant
from ..kernel import THREADS, Kernel


def _join(job: Job[Join]) -> list[Launch]:
    pieces = list(zip(job.operands, job.op.places))
    most = job.caps.storage_bindings - 1
    launches = []
    for first in range(0, len(pieces), most):
        batch = pieces[first : first + most]
        # Spare bindings get empty pieces, so that a few kernels serve every count.
        count = min(most, 1 << (len(batch) - 1).bit_length())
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


JOIN_VARIANTS: tuple[Variant[Join], ...] = (
    Variant("join", "Each dispatch copies as many small arrays as it can bind.", _join),
)
