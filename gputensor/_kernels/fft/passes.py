"""One trip through memory: a step of Stockham's algorithm, along the middle of three axes.

A transform whose length is `blocks * radix * done` has had steps whose radices multiply to `done`.
This step takes *lines* of `radix` points that lie `blocks * done` apart, turns them by their twiddles,
transforms them, and leaves them `done` apart. After the last step the result is in order.
"""

from collections.abc import Hashable
from math import pi
from typing import Literal, NamedTuple

import numpy as np

from ..._core.capabilities import Capabilities
from ..._core.dtypes import DType
from ..._core.view import ceil_div
from ..fused import add_tail
from ..job import Expression, Launch, Operand
from ..kernel import THREADS, Kernel
from .tiles import tile_for


class Source(NamedTuple):
    """Where a transform's complex points come from. `fft/ends` describes the forms."""

    operand: Operand
    form: Literal["plain", "pairs", "hermitian", "tangled", "untangled"] = "plain"
    #: The length of the real signal, for the forms that stand for one.
    period: int = 0
    #: Swapping the real and imaginary parts before and after a transform inverts it.
    swaps: bool = False
    #: If there are weights, the first `weighted` points are multiplied by them and the rest are zero.
    weights: Operand | None = None
    weighted: int = 0


class Sink(NamedTuple):
    """Where they go: the first `kept` of them, times the conjugates of any weights, swapped and scaled."""

    tail: Expression
    kept: int
    #: The length of the whole result's last axis, and where in it the first line starts.
    columns: int
    offset: int = 0
    form: Literal["plain", "pairs", "real", "half", "untangled"] = "plain"
    swaps: bool = False
    scale: float = 1.0
    weights: Operand | None = None


def sink_into(buffer: Operand) -> Sink:
    _, length, columns = buffer.view.shape
    return Sink(Expression.storing(buffer), length, columns)


class Step(NamedTuple):
    blocks: int
    radix: int
    done: int


class Ends(NamedTuple):
    """What `fft/ends` compiles in."""

    dtype: DType
    source_dtype: DType
    source_form: str
    sink_form: str
    is_padded: bool
    is_cut: bool
    weighs_source: bool
    weighs_sink: bool
    #: Whether two neighbouring reals move in one access.
    reads_pairs: bool
    writes_pairs: bool


def run_step(
    source: Source, sink: Sink, step: Step, dtype: DType, caps: Capabilities, is_tiled: bool
) -> Launch:
    """`dtype` is the complex one in which the step computes."""
    outer, _, inner = source.operand.view.shape
    lines = outer * step.blocks * step.done * inner
    is_tiled = is_tiled and step.radix > 1
    kernel = Kernel("fft/tiled" if is_tiled else "fft/direct", caps)
    ends = _bind_ends(kernel, source, sink, step, dtype, is_tiled)
    kernel.set(lines=lines, radix=step.radix)
    kernel.set_divisors(inner=inner, done=step.done, blocks=step.blocks)
    set_circle(kernel, "twiddles", step.done * step.radix, dtype)
    if not is_tiled:
        return kernel.launch(ceil_div(lines * step.radix, THREADS), ends=ends)
    reads_across, writes_across = inner * step.blocks * step.done > 1, inner * step.done > 1
    tile = tile_for(step.radix, reads_across, writes_across, dtype.itemsize, caps.workgroup_bytes)
    constants: dict[str, Hashable] = {"ends": ends, "tile": tile, "is_twiddled": step.done > 1}
    return kernel.launch(ceil_div(lines, tile.lines), **constants)


def _bind_ends(kernel: Kernel, source: Source, sink: Sink, step: Step, dtype: DType, is_tiled: bool) -> Ends:
    view = source.operand.view
    given = view.shape[1]
    outer_stride, stride, inner_stride = view.strides
    length = step.blocks * step.radix * step.done
    needed = {"plain": length, "pairs": source.period}.get(source.form, source.period // 2 + 1)
    # The direct kernel always checks its bounds, so that there are fewer of it.
    is_padded = not is_tiled or given < needed or source.weights is not None
    is_aligned = stride == 1 and (view.offset | outer_stride | inner_stride) % 2 == 0
    ends = Ends(
        dtype,
        source.operand.storage.dtype,
        source.form,
        sink.form,
        is_padded,
        is_cut=not is_tiled or sink.kept < length,
        weighs_source=source.weights is not None,
        weighs_sink=sink.weights is not None,
        reads_pairs=source.form == "pairs" and is_aligned and not is_padded,
        writes_pairs=sink.form == "pairs" and sink.columns == 1 and is_tiled,
    )
    kernel.read("source", source.operand, 1 + ends.reads_pairs)
    if source.weights:
        kernel.read("source_weights", source.weights)
        kernel.set(weighted=source.weighted)
    if sink.weights:
        kernel.read("sink_weights", sink.weights)
    add_tail(kernel, sink.tail, 1 + ends.writes_pairs)
    kernel.set(offset=view.offset, outer_stride=outer_stride, stride=stride, inner_stride=inner_stride)
    kernel.set(given=given, swaps_source=source.swaps)
    kernel.set(sink_offset=sink.offset, kept=sink.kept, columns=sink.columns, swaps_sink=sink.swaps)
    _set_number(kernel, "scale", sink.scale, dtype)
    if source.period:
        set_circle(kernel, "period", source.period, dtype)
    return ends


def set_circle(kernel: Kernel, name: str, points: int, dtype: DType) -> None:
    """What `fft/numbers` needs for the roots of unity of this order."""
    kernel.set(**{name: points})
    _set_number(kernel, f"{name}_step", pi / 2 / points, dtype)


def _set_number(kernel: Kernel, name: str, value: float, dtype: DType) -> None:
    words = np.array([value], np.finfo(dtype).dtype).view(np.uint32).tolist()
    kernel.set(**{f"{name}{number}": word for number, word in enumerate(words)})
