"""One form for convolutions and their transposes: outputs that gather.

On each axis, output `cell * out_step + phase` sums inputs at `cell * in_step + offset`, where the
taps and their offsets depend on the phase alone. An ordinary convolution has one phase. A
transposed one has a phase for each position in a stride, and tap `t` serves the phase
`(t * dilation - begin) % stride`, so nothing is ever multiplied by an inserted zero.
"""

from math import gcd, prod
from typing import NamedTuple

from ..._core.dtypes import DType, accumulator
from ..._core.storage import Storage
from ..._core.view import Shape, ceil_div, row_major_strides
from ..._graph.spatial import Axis, Convolve, image_shape
from ..job import Job, Operand
from ..kernel import Kernel
from ..work import arithmetic


class Phases(NamedTuple):
    """What `conv/phases` compiles in for one axis."""

    in_step: int
    out_step: int
    kernel: int
    #: So many neighbouring phases read the same inputs.
    together: int
    #: The taps of a phase are this far apart in the filter, and their inputs this far.
    period: int
    tap_step: int
    dilation: int
    #: Whether a tap can fall outside the input, and whether the last cell is cut short.
    is_clipped: bool
    is_cut: bool

    @property
    def gap(self) -> int:
        """Only one phase in so many has any taps."""
        return self.out_step // self.period

    @property
    def inverse(self) -> int:
        """Multiplying by this undoes the dilation, modulo the period."""
        return pow(self.dilation // self.gap, -1, self.period)

    @property
    def most_taps(self) -> int:
        return ceil_div(self.kernel, self.period)

    @property
    def tap_counts(self) -> frozenset[int]:
        return frozenset({self.most_taps, self.kernel // self.period, *([0] if self.gap > 1 else [])})

    @property
    def first_taps(self) -> int:
        """How many taps are the first of their phase."""
        return min(self.period, self.kernel)


def phases_of(op: Convolve) -> tuple[Phases, ...]:
    return tuple(_transposed(axis) if op.transposed else _ordinary(axis) for axis in op.axes)


def _ordinary(axis: Axis) -> Phases:
    return Phases(
        axis.stride, 1, axis.kernel, 1, 1, axis.dilation, axis.dilation, axis.reaches_padding, False
    )


def _transposed(axis: Axis) -> Phases:
    gap = gcd(axis.stride, axis.dilation)
    return Phases(
        in_step=1,
        out_step=axis.stride,
        kernel=axis.kernel,
        together=gcd(axis.stride, axis.begin, axis.kernel) if axis.dilation == 1 else 1,
        period=axis.stride // gap,
        tap_step=-(axis.dilation // gap),
        dilation=axis.dilation,
        is_clipped=axis.extent > axis.stride or axis.begin + axis.positions > axis.windows * axis.stride,
        is_cut=axis.positions % axis.stride != 0,
    )


def cells_of(op: Convolve) -> Shape:
    return tuple(ceil_div(size, axis.out_step) for size, axis in zip(op.output_size, phases_of(op)))


def rows_of(op: Convolve) -> int:
    """The outputs that read the same inputs: each filter, in each of the phases that go together."""
    return op.filters * prod(axis.together for axis in phases_of(op))


def most_depth(op: Convolve) -> int:
    """The most products in one output."""
    return op.channels * prod(axis.most_taps for axis in phases_of(op))


def image_bytes(op: Convolve) -> int:
    """Of the input and the output."""
    return (op.batch * op.groups * op.channels * prod(op.input_size) + prod(op.shape)) * op.storage.itemsize


def filter_bytes(op: Convolve) -> int:
    return op.result_channels * op.channels * prod(op.kernel) * op.storage.itemsize


def work_of(op: Convolve) -> int:
    return arithmetic(prod(op.shape) * most_depth(op), accumulator(op.storage.dtype))


def operand_named(job: Job[Convolve], name: str) -> Operand | None:
    return dict(zip(job.op.operands, job.operands)).get(name)


def packed_filter(job: Job[Convolve]) -> Operand:
    return job.operands[job.op.operands.index("packed")]


def start_kernel(job: Job[Convolve], template: str, x_run: int = 1, x_form: str = "cells") -> Kernel:
    """A kernel with `x`, the bias, and the sizes and strides that `conv/phases` names."""
    op = job.op
    kernel = Kernel(template, job.caps)
    kernel.read("x", job.operands[0], x_run, form=x_form)
    if bias := operand_named(job, "bias"):
        kernel.read("bias", bias)
    kernel.set(filters=op.filters, channels=op.channels)
    for name, channels, size in (("x", op.channels, op.input_size), ("y", op.filters, op.output_size)):
        strides = row_major_strides(image_shape(op.batch, op.groups * channels, size, op.channels_last))
        spatial = strides[1:-1] if op.channels_last else strides[2:]
        # The stride that is 1 is compiled in.
        kernel.set(
            **{f"{name}_image": strides[0]}, **({} if op.channels_last else {f"{name}_channel": strides[1]})
        )
        for number, stride in enumerate(spatial):
            kernel.set(**{f"{name}_size{number}": size[number]})
            if op.channels_last or number < len(size) - 1:
                kernel.set(**{f"{name}_stride{number}": stride})
    kernel.set(**{f"begin{number}": axis.begin for number, axis in enumerate(op.axes)})
    return kernel


class Common(NamedTuple):
    """The constants that every convolution template gets, as `conv`."""

    axes: tuple[Phases, ...]
    transposed: bool
    channels_last: bool
    x_dtype: DType
    bias: Storage | None
    sum_dtype: DType
    result_dtype: DType


def common_constants(job: Job[Convolve], *, is_partial: bool = False) -> Common:
    op, bias = job.op, operand_named(job, "bias")
    sum_dtype = accumulator(op.storage.dtype)
    return Common(
        phases_of(op),
        op.transposed,
        op.channels_last,
        job.operands[0].storage.dtype,
        bias.storage if bias else None,
        sum_dtype,
        sum_dtype if is_partial else op.storage.dtype,
    )
