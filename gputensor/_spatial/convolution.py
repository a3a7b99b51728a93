"""`conv_transpose` and `conv`."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

from .._api.arguments import as_int
from .._api.mapping import to_float
from .._api.recording import as_dense, copy_of, filled, record, with_view
from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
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
    x, w, bias = (
        exchange.take(x),
        exchange.take(w, "w"),
        None if bias is None else exchange.take(bias, "bias"),
    )
    op, filter_view = _convolution(
        window,
        x.shape,
        w._view,
        None if bias is None else bias.shape,
        (x.dtype, w.dtype) if bias is None else (x.dtype, w.dtype, bias.dtype),
        exchange.device.has_float64,
        as_int(group, "group", name),
        channels_last,
        as_attribute(output_padding, "output_padding", name),
        as_attribute(output_shape, "output_shape", name),
    )
    return exchange.give(_convolve(name, op, x, with_view(w, filter_view), bias), epilogue)


@lru_cache(MEMO_SIZE)
def _convolution(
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
) -> tuple[Convolve, View]:
    """The primitive, and the filter seen as `(groups, channels, filters, *kernel)`."""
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
    return op, filter_view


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


def _convolve(name: str, op: Convolve, x: Array, weights: Array, bias: Array | None) -> Array:
    device, dtype = x._device, op.storage.dtype
    if not device.has_float64:
        x, weights, bias = (to_float(operand, dtype, name) for operand in (x, weights, bias))
    if not x.size or not weights.size:
        zeros = filled(device, op.shape, 0, dtype)
        lone = image_shape(1, op.result_channels, [1] * len(op.axes), op.channels_last)
        return zeros if bias is None else zeros + with_view(copy_of(bias, dtype), dense(lone))

    operands = {"x": as_dense(x)}
    packing = device.filter_packing(op)
    is_finite: Array | bool = True
    if packing and op.transposed and device.needs_finite_filters and weights.dtype.kind == "f":
        is_finite = finiteness_of(weights)
        packing = None if is_finite is False else packing
    if packing:
        operands["packed"] = packed_form(weights, packing, dtypes.accumulator(dtype))
    if bias is not None:
        operands["bias"] = as_dense(bias)
    if isinstance(is_finite, Array):
        operands["is_finite"] = is_finite
    if is_finite is not True or not packing:
        operands["filter"] = weights
    return record(_with_operands(op, tuple(operands)), *operands.values())


@lru_cache(MEMO_SIZE)
def _with_operands(op: Convolve, names: tuple[str, ...]) -> Convolve:
    return replace(op, operands=names)
