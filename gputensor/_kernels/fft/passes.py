"""One trip through memory: a step of Stockham's algorithm, along the middle of three axes.

A transform whose length is `blocks * radix * done` has had steps whose radices multiply to `done`.
This step takes *lines* of `radix` points that lie `blocks * done` apart, turns them by their twiddles,
transforms them, and leaves them `done` apart. After the last step the result is in order.
"""

from math import pi
from typing import Literal, NamedTuple

from ..._core.capabilities import Capabilities
from ..._core.dtypes import DType
from ..._core.view import ceil_div
from ..fused import add_tail
from ..job import Expression, Launch, Operand
from ..kernel import THREADS, Kernel
from ..work import CHEAP_OP, arithmetic
from .factors import root_of_unity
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
    period: int = 0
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
    #: The parameters that are compiled in, with their values.
    known: tuple[tuple[str, int], ...]


def run_step(
    source: Source, sink: Sink, step: Step, dtype: DType, caps: Capabilities, is_tiled: bool
) -> Launch:
    """`dtype` is the complex one in which the step computes."""
    outer, _, inner = source.operand.view.shape
    is_tiled = is_tiled and step.radix > 1
    kernel = Kernel("fft/tiled" if is_tiled else "fft/direct", caps)
    ends = _bind_ends(kernel, source, sink, step, dtype, is_tiled)
    # To untangle, a tile takes each line of the first half together with the line opposite it.
    is_mirrored = sink.form == "untangled" and step.done > 1
    phases = step.done // 2 + 1 if is_mirrored else step.done
    lines = outer * step.blocks * phases * inner
    kernel.set(lines=lines, radix=step.radix, done=step.done)
    kernel.set_divisors(inner=inner, phases=phases, blocks=step.blocks)
    set_circle(kernel, "twiddles", step.done * step.radix, dtype)
    kernel.work += arithmetic(lines * step.radix * step.radix.bit_length() * CHEAP_OP // 4, dtype)
    if not is_tiled:
        return kernel.launch(ceil_div(lines * step.radix, THREADS), ends=ends)
    reads_across, writes_across = inner * step.blocks * step.done > 1, inner * step.done > 1
    tile = tile_for(
        step.radix,
        reads_across,
        writes_across,
        dtype.itemsize,
        caps.workgroup_bytes,
        sink.form != "untangled",
    )
    last = tile.stages[-1].radix
    return kernel.launch(
        ceil_div(lines * (1 + is_mirrored), tile.lines),
        ends=ends,
        tile=tile,
        is_twiddled=step.done > 1,
        is_mirrored=is_mirrored,
        half_turn=tuple(root_of_unity(point, 2 * last) for point in range(last)),
    )


def _bind_ends(kernel: Kernel, source: Source, sink: Sink, step: Step, dtype: DType, is_tiled: bool) -> Ends:
    view = source.operand.view
    given = view.shape[1]
    outer_stride, stride, inner_stride = view.strides
    length = step.blocks * step.radix * step.done
    needed = {"plain": length, "pairs": source.period}.get(source.form, source.period // 2 + 1)
    # The direct kernel always checks its bounds, so that there are fewer of it.
    is_padded = not is_tiled or given < needed or source.weights is not None
    is_aligned = stride == 1 and (view.offset | outer_stride | inner_stride) % 2 == 0
    sizes = {
        "stride": stride,
        "inner": view.shape[2],
        "blocks": step.blocks,
        "done": step.done,
        "columns": sink.columns,
    }
    known = {name: 1 for name, size in sizes.items() if size == 1}
    known |= {"swaps_source": int(source.swaps), "swaps_sink": int(sink.swaps)}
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
        known=tuple(known.items()) if is_tiled else (),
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
    kernel.set_real("scale", sink.scale, dtype)
    if period := source.period or sink.period:
        set_circle(kernel, "period", period, dtype)
    return ends


def set_circle(kernel: Kernel, name: str, points: int, dtype: DType) -> None:
    """What `fft/numbers` needs for the roots of unity of this order."""
    kernel.set(**{name: points})
    kernel.set_real(f"{name}_step", pi / 2 / points, dtype)
