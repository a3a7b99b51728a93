"""The convolution that works for everything: a team of threads for each output."""

from ..._core.view import ceil_div
from ..._graph.spatial import Convolve
from ..fused import add_tail
from ..job import Job, Launch, size_of
from ..kernel import MAX_TRIPS, THREADS
from .phases import common_constants, most_depth, operand_named, start_kernel, work_of

#: From this many products in an output, a whole workgroup shares them.
_TEAM_DEPTH = 2048
#: Workgroups of the pass that is skipped for a finite filter, if its loops allow so few.
_FALLBACK_GROUPS = 512
#: Each product finds and loads both its factors.
_PRODUCT_WORK = 32


def build(job: Job[Convolve]) -> list[Launch]:
    op = job.op
    weights, is_finite = operand_named(job, "filter"), operand_named(job, "is_finite")
    assert weights is not None
    team = THREADS if most_depth(op) >= _TEAM_DEPTH else 1
    kernel = start_kernel(job, "conv/general")
    kernel.read("weights", weights)
    if is_finite:
        kernel.read("is_finite", is_finite)
    add_tail(kernel, job.tail, 1, is_sum=True)
    kernel.set(size=size_of(op), weights_offset=weights.view.offset)
    kernel.set(**{f"weights_stride{axis}": stride for axis, stride in enumerate(weights.view.strides)})
    kernel.set_divisors(all_filters=op.result_channels, filters=op.filters, channels=op.channels)
    kernel.set_divisors(**{f"y_size{axis}": size for axis, size in enumerate(op.output_size)})

    kernel.work += _PRODUCT_WORK * work_of(op)
    groups = ceil_div(size_of(op) * team, THREADS)
    if is_finite:
        outputs_per_team = max(1, MAX_TRIPS // (ceil_div(most_depth(op), team) + 10))
        groups = min(groups, max(_FALLBACK_GROUPS, ceil_div(groups, outputs_per_team)))
    launch = kernel.launch(
        groups,
        conv=common_constants(job),
        weights_dtype=weights.storage.dtype,
        is_fallback=is_finite is not None,
        team=team,
        steps_in_a_trip=ceil_div(most_depth(op), team * MAX_TRIPS),
    )
    return [launch]
