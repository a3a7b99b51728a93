"""`conv_transpose` and `conv`."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from .._api.arguments import as_int
from .._api.mapping import to_float
from .._api.recording import as_dense, copy_of, filled, with_view
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._graph.nodes import Call, Cell, call_of
from .._graph.spatial import Convolve, image_shape
from .filters import PackedFilter, finiteness_of, packed_form, weights_of
from .geometry import (
    AutoPad,
    Ints,
    Window,
    as_attribute,
    image_of,
    sliding_axes,
    spatial_output_shape,
    spreading_axes,
)
from .operands import Epilogue, Exchange

__all__ = ["conv", "conv_transpose"]


def conv_transpose(
    x: Any,
    w: Any,
    bias: Any = None,
    *,
    strides: Any = None,
    pads: Any = None,
    dilations: Any = None,
    output_padding: Any = None,
    group: int = 1,
    output_shape: Any = None,
    auto_pad: AutoPad = "NOTSET",
    channels_last: bool = False,
    epilogue: Epilogue | None = None,
    out: Any = None,
) -> Any:
    """Transposed convolution in 1 to 3 dimensions, as ONNX ConvTranspose defines it.

    Each input adds the filter, scaled by its value, to the output at `stride` times its position.
    `pads` then crops, `[all begins, all ends]`, and `output_padding` moves the end outward.

    `w` has shape `(C_in, C_out / group, *kernel)`, or with `channels_last`
    `(*kernel, C_out / group, C_in)`. `epilogue` is a function of the result, after the bias, made
    of elementwise ops; it runs inside the same kernel. float16 is summed in float32.

    >>> x, w = np.array([[[1, 10]]], np.float32), np.array([[[1, 2, 3]]], np.float32)
    >>> gt.conv_transpose(x, w, strides=2)
    array([[[ 1.,  2., 13., 20., 30.]]], dtype=float32)
    """
    window = Window.of("conv_transpose", strides, pads, dilations, auto_pad)
    return _call(window, x, w, bias, group, bool(channels_last), epilogue, out, output_padding, output_shape)


def conv(
    x: Any,
    w: Any,
    bias: Any = None,
    *,
    strides: Any = None,
    pads: Any = None,
    dilations: Any = None,
    group: int = 1,
    auto_pad: AutoPad = "NOTSET",
    channels_last: bool = False,
    epilogue: Epilogue | None = None,
    out: Any = None,
) -> Any:
    """Convolution (a cross-correlation) in 1 to 3 dimensions, as ONNX Conv defines it.

    `w` has shape `(C_out, C_in / group, *kernel)`, or with `channels_last`
    `(*kernel, C_in / group, C_out)`. The same `w` makes `conv_transpose` its adjoint. `pads` is
    `[all begins, all ends]` of zeros, and `epilogue` is as in `conv_transpose`.

    >>> x, w = np.array([[[1, 2, 4, 8]]], np.float32), np.array([[[-1, 1]]], np.float32)
    >>> gt.conv(x, w)
    array([[[1., 2., 4.]]], dtype=float32)
    """
    window = Window.of("conv", strides, pads, dilations, auto_pad)
    return _call(window, x, w, bias, group, bool(channels_last), epilogue, out)


def _call(
    window: Window,
    x: Any,
    w: Any,
    bias: Any,
    group: Any,
    channels_last: bool,
    epilogue: Epilogue | None,
    out: Any,
    output_padding: Any = None,
    output_shape: Any = None,
) -> Any:
    name = window.op
    if isinstance(w, PackedFilter):
        exchange = Exchange(name, x, bias, output_shape, out=out, fallback=w._weights._device)
        w = weights_of(w, name, channels_last, exchange.device)
    else:
        exchange = Exchange(name, x, w, bias, output_shape, out=out)
    x, w = exchange.take(x), exchange.take(w, "w")
    bias = None if bias is None else exchange.take(bias, "bias")
    layer = _layer(
        window,
        x._view.shape,
        w._view,
        None if bias is None else bias._view.shape,
        (x.dtype, w.dtype) if bias is None else (x.dtype, w.dtype, bias.dtype),
        exchange.device.has_float64,
        as_int(group, "group", name),
        channels_last,
        as_attribute(output_padding, "output_padding", name),
        as_attribute(output_shape, "output_shape", name),
    )
    return exchange.give(_convolve(name, layer, x, w, bias), epilogue)


class _Layer(NamedTuple):
    """All that follows from a call's attributes, and from its operands' shapes and dtypes."""

    op: Convolve
    #: The filter as `(groups, channels, filters, *kernel)`.
    filter_view: View
    sum_dtype: DType
    #: Whether all operands are floats, and none is empty.
    is_usual: bool
    #: Whether taps can be absent, and an infinite weight could make a NaN of one.
    may_spoil_absent_taps: bool


@lru_cache(MEMO_SIZE)
def _layer(
    window: Window,
    shape: Shape,
    w: View,
    bias_shape: Shape | None,
    operand_dtypes: tuple[DType, ...],
    has_float64: bool,
    groups: int,
    channels_last: bool,
    output_padding: Ints,
    output_shape: Ints,
) -> _Layer:
    name, transposed = window.op, window.op == "conv_transpose"
    dtype = dtypes.promote(*operand_dtypes, float, has_float64=has_float64)
    if dtype.kind == "c":
        raise TypeError(f"{name}: operands must be real, got {dtype}; convolve the real and imaginary parts")
    batch, channels, size = image_of(name, shape, channels_last)
    if groups < 1 or channels % groups:
        raise ValueError(f"{name}: group must divide the {channels} channels of x, got {groups}")
    filter_view = _filter_view(name, w, len(size), channels, groups, channels_last)
    kernel, outputs = filter_view.shape[3:], groups * filter_view.shape[2]
    if bias_shape not in (None, (outputs,)):
        raise ValueError(
            f"{name}: bias must have shape ({outputs},), one for each output channel; got {bias_shape}"
        )
    if transposed:
        wanted = None
        if output_shape is not None:
            wanted = spatial_output_shape(name, output_shape, batch, outputs, len(size), channels_last)
        axes = spreading_axes(window, size, kernel, output_padding, wanted)
    else:
        axes = sliding_axes(window, size, kernel)
    spatial = [axis.positions if transposed else axis.windows for axis in axes]
    result = image_shape(batch, outputs, spatial, channels_last)
    op = Convolve(result, storage_of(dtype), axes, channels_last, transposed, groups, channels // groups)
    are_floats = [operand.kind == "f" for operand in operand_dtypes]
    is_usual = all(are_floats) and 0 not in (*shape, *w.shape)
    return _Layer(op, filter_view, dtypes.accumulator(dtype), is_usual, transposed and are_floats[1])


def _filter_view(name: str, w: View, rank: int, channels: int, groups: int, channels_last: bool) -> View:
    transposed = name == "conv_transpose"
    names = [str(channels), "C_out / group"] if transposed else ["C_out", str(channels // groups)]
    layout = ", ".join(["*kernel", *names[::-1]] if channels_last else [*names, "*kernel"])
    problem = ValueError(
        f"{name}: with channels_last={channels_last} x has {channels} channels, so for group={groups} w must "
        f"have shape ({layout}) with {rank} kernel sizes of at least 1 and C_out a multiple of group; "
        f"got {w.shape}"
    )
    if len(w.shape) != rank + 2:
        raise ValueError(
            f"{name}: x has {rank + 2} axes, so w must have {rank} kernel sizes, got shape {w.shape}. "
            "One picture needs a batch axis too"
        )
    onnx = w.permute((rank + 1, rank, *range(rank))) if channels_last else w
    grouped, other, *kernel = onnx.shape
    if min(kernel) < 1 or grouped % groups or (grouped if transposed else other * groups) != channels:
        raise problem
    split = onnx.split((groups, grouped // groups, other, *kernel))
    return split if transposed else split.permute((0, 2, 1, *range(3, 3 + rank)))


def _convolve(name: str, layer: _Layer, x: Array, w: Array, bias: Array | None) -> Array:
    op, view, sum_dtype, is_usual, may_spoil_absent_taps = layer
    device = x._device
    if not is_usual:
        dtype, w = op.storage.dtype, with_view(w, view)
        if not device.has_float64:
            x, w, bias = (to_float(operand, dtype, name) for operand in (x, w, bias))
        if not x.size or not w.size:
            zeros = filled(device, op.shape, 0, dtype)
            lone = image_shape(1, op.result_channels, [1] * len(op.axes), op.channels_last)
            return zeros if bias is None else zeros + with_view(copy_of(bias, dtype), dense(lone))
        view = w._view

    cells, packed_size = [as_dense(x)._cell], 0
    packing = device.filter_packing(op)
    is_finite: Cell | bool = True
    if packing and may_spoil_absent_taps and device.needs_finite_filters:
        is_finite = finiteness_of(w, view)
    if packing and is_finite is not False:
        cells.append(packed_form(w, view, packing, sum_dtype))
        packed_size = cells[-1].node.size
    if bias is not None:
        cells.append(as_dense(bias)._cell)
    if isinstance(is_finite, Cell):
        cells.append(is_finite)
    if is_finite is not True or not packing:
        cells.append(w._cell)
    call = _call_for(op, view, packed_size, bias is not None, isinstance(is_finite, Cell))
    return Array(device, device.run(call, cells), call.result)


@lru_cache(MEMO_SIZE)
def _call_for(op: Convolve, filter_view: View, packed_size: int, has_bias: bool, is_in_doubt: bool) -> Call:
    """While it is in doubt whether the filter is finite, the primitive gets both its forms."""
    x_shape = image_shape(op.batch, op.groups * op.channels, op.input_size, op.channels_last)
    views = {"x": dense(x_shape)}
    if packed_size:
        views["packed"] = dense((packed_size,))
    if has_bias:
        views["bias"] = dense((op.result_channels,))
    if is_in_doubt:
        views["is_finite"] = dense(())
    if is_in_doubt or not packed_size:
        views["filter"] = filter_view
    return call_of(replace(op, operands=tuple(views)), tuple(views.values()))
