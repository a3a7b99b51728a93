"""Kernels for `MaxUnpool`. Each elects, for every output, the last input that names it."""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple

from .._core import dtypes
from .._core.capabilities import Capabilities
from .._core.storage import WORD_BYTES, storage_of
from .._core.view import ceil_div
from .._graph.spatial import MaxUnpool
from .job import Job, Launch, Variant, size_of
from .kernel import MAX_TRIPS, THREADS, Kernel

#: Workgroups of a pass that is usually skipped. A full grid would cost five times as much to skip.
_FALLBACK_GROUPS = 512
#: Indices that a thread of the tiled pass loads before it uses the first.
_LOADS_IN_FLIGHT = 4
#: The tiled pass loses once it scans this many inputs for each output.
_MAX_SCAN = 8


class _Reach(NamedTuple):
    """An axis of the whole tensor: window `i` names positions from `i * stride - before`, `extent` many."""

    positions: int
    windows: int
    stride: int
    before: int
    extent: int


def _reaches(op: MaxUnpool) -> list[_Reach]:
    """In memory order. The batch and the channels are axes whose windows hold one position."""
    spatial = [
        _Reach(axis.positions, axis.windows, axis.stride, axis.begin + slack, axis.extent + slack)
        for axis, slack in zip(op.axes, op.slack)
    ]
    outer, inner = (op.batch, op.result_channels) if op.channels_last else (op.batch * op.result_channels, 0)
    return [_Reach(outer, outer, 1, 0, 1), *spatial, *[_Reach(inner, inner, 1, 0, 1)] * op.channels_last]


def _input_count(op: MaxUnpool) -> int:
    return op.batch * op.result_channels * prod(op.windows)


def _tile_size(caps: Capabilities) -> int:
    return 4096 if caps.workgroup_bytes >= 2**15 else 2048


def _index_kernel(job: Job[MaxUnpool], template: str) -> Kernel:
    """A kernel with what `unpool/destination` needs."""
    op = job.op
    kernel = Kernel(template, job.caps)
    kernel.read("indices", job.operands[1])
    kernel.set(inputs=_input_count(op), limit=op.index_limit, plane=prod(op.positions))
    if op.index_scope == "plane":
        channels = op.result_channels if op.channels_last else 1
        kernel.set_divisors(image=prod(op.windows) * channels, channels=channels)
    if op.is_checked:
        kernel.use_status()
    return kernel


def _launch(job: Job[MaxUnpool], kernel: Kernel, groups: int, **constants: Hashable) -> Launch:
    op = job.op
    return kernel.launch(
        groups,
        op_faults=(op.OUT_OF_RANGE, op.PLANE_PATTERN),
        dtype=op.storage.dtype,
        index_dtype=job.operands[1].storage.dtype,
        index_scope=op.index_scope,
        channels_last=op.channels_last,
        is_checked=op.is_checked,
        refuses_plane_pattern=op.refuses_plane_pattern,
        **constants,
    )


def _clear(job: Job[MaxUnpool]) -> list[Launch]:
    kernel = Kernel("unpool/clear", job.caps)
    lanes = job.op.storage.per_vector
    kernel.write("y", job.result, lanes)
    runs = ceil_div(size_of(job.op), lanes)
    kernel.set(runs=runs)
    return [kernel.launch(ceil_div(runs, THREADS), lanes=lanes, dtype=job.op.storage.dtype)]


def _elect_and_gather(job: Job[MaxUnpool], is_fallback: bool) -> list[Launch]:
    op = job.op
    size, lanes = size_of(op), op.storage.per_vector
    # Winners are wider than a packed output, so they may have to be elected a slice at a time.
    slice_size = job.caps.binding_bytes // WORD_BYTES
    winners = job.scratch(storage_of(dtypes.uint32), min(size, slice_size))
    most_groups = _FALLBACK_GROUPS if is_fallback else 2**20
    launches = []
    for first in range(0, size, slice_size):
        count = min(slice_size, size - first)
        elect = _index_kernel(job, "unpool/elect")
        elect.write("winners", winners, form="atomic")
        elect.set(first=first, count=count)
        axes = _set_plane_windows(elect, op) if op.refuses_plane_pattern else ()
        groups = min(ceil_div(_input_count(op), THREADS), most_groups)
        launches.append(_launch(job, elect, groups, is_fallback=is_fallback, axes=axes))

        gather = _index_kernel(job, "unpool/gather")
        gather.read("winners", winners)
        gather.read("x", job.operands[0])
        gather.write("y", job.result, lanes)
        gather.set(first=first, count=count)
        groups = min(ceil_div(count, THREADS * lanes), most_groups)
        launches.append(_launch(job, gather, groups, is_fallback=is_fallback, lanes=lanes))
    return launches


def _set_plane_windows(kernel: Kernel, op: MaxUnpool) -> tuple[tuple[int, int], ...]:
    """The parameters that tell whether an index is in its own window. Returns strides and extents."""
    reaches = _reaches(op)[1 : 1 + len(op.axes)]
    kernel.set_divisors(inner=op.result_channels if op.channels_last else 1)
    for number, reach in enumerate(reaches):
        kernel.set_divisors(**{f"windows{number}": reach.windows, f"positions{number}": reach.positions})
        kernel.set(**{f"before{number}": reach.before})
    return tuple((reach.stride, reach.extent) for reach in reaches)


def _tiles(job: Job[MaxUnpool]) -> list[Launch]:
    op = job.op
    tile = _tile_size(job.caps)
    lanes = min(op.storage.per_vector, tile // THREADS)
    kernel = _index_kernel(job, "unpool/tiles")
    kernel.read("x", job.operands[0])
    kernel.write("y", job.result, lanes)
    kernel.set(size=size_of(op))
    reaches = _reaches(op)
    for number, reach in enumerate(reaches):
        if number:
            kernel.set_divisors(**{f"positions{number}": reach.positions})
        kernel.set(**{f"windows{number}": reach.windows, f"before{number}": reach.before})
    launch = _launch(
        job,
        kernel,
        ceil_div(size_of(op), tile),
        axes=tuple((reach.stride, reach.extent) for reach in reaches),
        tile=tile,
        lanes=lanes,
        in_flight=_LOADS_IN_FLIGHT,
    )
    return [launch, *(_elect_and_gather(job, is_fallback=True) if op.is_checked else [])]


def _tiles_apply(op: MaxUnpool, caps: Capabilities) -> bool:
    longest_scan = 2 * _input_count(op) // _reaches(op)[0].windows + _tile_size(caps) * prod(op.kernel)
    return min(longest_scan, _input_count(op)) <= MAX_TRIPS * THREADS * _LOADS_IN_FLIGHT


def _tiles_win(op: MaxUnpool, caps: Capabilities) -> bool:
    """A tile scans whole rows of each axis on which windows overlap."""
    reaches = _reaches(op)
    scans = [
        (ceil_div(reach.extent, reach.stride) - 1) * prod(inner.windows for inner in reaches[number + 1 :])
        for number, reach in enumerate(reaches)
    ]
    return max(scans) <= _MAX_SCAN * _tile_size(caps)


UNPOOL_VARIANTS: tuple[Variant[MaxUnpool], ...] = (
    Variant(
        "empty",
        "With no inputs there is nothing to elect, and the output is cleared.",
        _clear,
        applies=lambda op, caps: _input_count(op) == 0,
    ),
    Variant(
        "tiles",
        "One pass for indices inside their windows: a workgroup holds the election for a tile of the "
        "output in its own memory. The general passes follow, and return at once if it placed them all.",
        _tiles,
        applies=lambda op, caps: _input_count(op) > 0 and _tiles_apply(op, caps),
        wins=_tiles_win,
    ),
    Variant(
        "general",
        "Any indices: elect in device memory, then gather.",
        lambda job: _elect_and_gather(job, is_fallback=False),
        applies=lambda op, caps: _input_count(op) > 0,
    ),
)
