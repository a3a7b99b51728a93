"""What the kernels of `MaxUnpool` share: where indices are expected, and how they are read."""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple

from ..._core import dtypes
from ..._core.storage import storage_of
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, Operand
from ..kernel import MAX_TRIPS, THREADS, Kernel

WINNERS = storage_of(dtypes.uint32)


class Reach(NamedTuple):
    """An axis of the whole tensor: window `i` names `extent` positions from `i * stride - before`."""

    positions: int
    windows: int
    stride: int
    before: int
    extent: int


def reaches(op: MaxUnpool) -> list[Reach]:
    """In memory order. The batch and the channels are axes whose windows hold one position."""
    spatial = [
        Reach(axis.positions, axis.windows, axis.stride, axis.begin + slack, axis.extent + slack)
        for axis, slack in zip(op.axes, op.slack)
    ]
    batch, channels = op.batch, op.result_channels
    if op.channels_last and channels > 1:
        return [Reach(batch, batch, 1, 0, 1), *spatial, Reach(channels, channels, 1, 0, 1)]
    return [Reach(batch * channels, batch * channels, 1, 0, 1), *spatial]


def input_count(op: MaxUnpool) -> int:
    return op.batch * op.result_channels * prod(op.windows)


def start_kernel(job: Job[MaxUnpool], template: str, index_run: int = 1) -> Kernel:
    """A kernel with what `unpool/indices` needs."""
    op = job.op
    kernel = Kernel(template, job.caps)
    kernel.read("indices", job.operands[1], index_run)
    kernel.set(inputs=input_count(op), limit=op.index_limit, plane=prod(op.positions))
    for number, axis in enumerate(reaches(op)):
        sizes = {f"windows{number}": axis.windows, f"positions{number}": axis.positions}
        (kernel.set_divisors if number else kernel.set)(**sizes)
        kernel.set(**{f"before{number}": axis.before})
    if op.index_scope == "plane":
        channels = op.result_channels if op.channels_last else 1
        kernel.set_divisors(image=prod(op.windows) * channels, channels=channels)
    if op.is_checked:
        kernel.use_status()
    return kernel


def judges(op: MaxUnpool) -> int:
    """The workgroups of the second pass that give the verdict. They all poll one word, so they are few."""
    return max(
        min(64, ceil_div(input_count(op), THREADS)), ceil_div(8 * input_count(op), THREADS * MAX_TRIPS)
    )


def join_election(
    op: MaxUnpool, kernel: Kernel, winners: Operand, first: int, count: int, is_second: bool
) -> None:
    """Add what `unpool/election` needs, for `count` outputs from `first`."""
    kernel.set(first=first, count=count, judges=judges(op))
    if is_second:
        kernel.read("winners", winners)
    else:
        kernel.write("winners", winners, form="atomic")


def launch(job: Job[MaxUnpool], kernel: Kernel, groups: int, **constants: Hashable) -> Launch:
    op = job.op
    return kernel.launch(
        groups,
        op_faults=(op.OUT_OF_RANGE, op.PLANE_PATTERN),
        axes=tuple((axis.stride, axis.extent) for axis in reaches(op)),
        has_channel_axis=len(reaches(op)) > 1 + len(op.axes),
        dtype=op.storage.dtype,
        index_dtype=job.operands[1].storage.dtype,
        index_scope=op.index_scope,
        channels_last=op.channels_last,
        is_checked=op.is_checked,
        refuses_plane_pattern=op.refuses_plane_pattern,
        **constants,
    )
