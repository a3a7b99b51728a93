"""Kernels for `Qr` and `Reflect`."""

from math import prod

from ..._core.view import ceil_div, power_of_two_above
from ..._graph.linalg import Qr, Reflect
from ..job import Job, Launch, Variant
from ..kernel import THREADS, Kernel
from .teams import count_of, launch, launch_teams, team_size

#: Every workgroup adds up the sums of all its matrix's shares, so more would cost more than they gain.
_MOST_SHARES = 512
_FEWEST_ROWS_TO_A_THREAD = 8


def _in_registers(job: Job[Qr]) -> list[Launch]:
    (a,) = job.operands
    rows, columns = a.view.shape[-2:]
    kernel = Kernel("linalg/qr", job.caps)
    kernel.read("a", a)
    kernel.write("r", job.result)
    for q in filter(None, job.siblings):
        kernel.write("q", q)
    kernel.set(count=count_of(a), rows=rows, columns=columns, inner=job.op.shape[-2])
    size = team_size(max(rows, columns))
    return [launch_teams(kernel, count_of(a), size, a.storage, has_q=any(job.siblings))]


def _by_columns(job: Job[Reflect]) -> list[Launch]:
    (source,) = job.operands
    (rows, width), count, storage = job.op.shape[-2:], count_of(source), source.storage
    lanes = power_of_two_above(width)
    share = max(THREADS // lanes * _FEWEST_ROWS_TO_A_THREAD, ceil_div(rows, _MOST_SHARES))
    shares = ceil_div(rows, share)
    overlaps, taus = (
        sibling or job.scratch(storage, prod(shape))
        for sibling, (shape, _) in zip(job.siblings, job.op.siblings)
    )
    # Threads read what their neighbours write, so passes go back and forth, and end in the result.
    panels = job.result, job.scratch(storage, *job.op.shape)
    sums = [job.scratch(storage, count, shares, width) for _ in range(2)]
    launches = []
    for column in range(width + 1):
        turn = (width - column) % 2
        kernel = Kernel("linalg/panel", job.caps)
        kernel.read("source", panels[1 - turn] if column else source)
        kernel.read("sums", sums[1 - turn])
        kernel.write("result", panels[turn])
        kernel.write("next_sums", sums[turn])
        kernel.write("overlaps", overlaps)
        kernel.write("taus", taus)
        kernel.set(count=count, rows=rows, width=width, lanes=lanes, share=share, shares=shares, next=column)
        launches.append(launch(kernel, count * shares, storage))
    return launches


QR_VARIANTS: tuple[Variant[Qr], ...] = (
    Variant("registers", "A small matrix is read once, and each thread reflects a column.", _in_registers),
)
REFLECT_VARIANTS: tuple[Variant[Reflect], ...] = (
    Variant("columns", "One pass over the rows applies a reflection and finds the next.", _by_columns),
)
