"""`max_pool` and `max_unpool`."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any

from .._api.arguments import as_int_or_ints
from .._api.recording import as_dense, record, record_with_siblings, run, storage_of_array
from .._array import Array
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import Storage
from .._core.view import MEMO_SIZE, Shape, ceil_div, dense
from .._graph.nodes import Call, call_of
from .._graph.spatial import Axis, IndexScope, MaxPool, MaxUnpool, image_shape
from .geometry import (
    AutoPad,
    Ints,
    Window,
    as_attribute,
    image_of,
    require_positive,
    sliding_axes,
    spatial_output_shape,
    within_reach,
)
from .operands import Exchange
from .origins import origin_of, remember

__all__ = ["max_pool", "max_unpool"]


def max_pool(
    x: Any,
    kernel_shape: Any,
    *,
    strides: Any,
    pads: Any = None,
    dilations: Any = None,
    ceil_mode: bool = False,
    auto_pad: AutoPad = "NOTSET",
    return_indices: bool = False,
    index_scope: IndexScope = "tensor",
    channels_last: bool = False,
) -> Any:
    """The greatest element of each window, as ONNX MaxPool gives it, and its int64 index if asked.

    `strides` is required, because ONNX defaults it to 1 and PyTorch to the kernel. Padding is never
    a candidate. The first of equal elements wins, and NaN beats all others. With `index_scope`
    "tensor" an index counts through all of `x`, as in ONNX; with "plane" through one channel of
    one image, as in PyTorch.

    >>> y, indices = gt.max_pool(np.array([[[1, 7, 5, 2]]]), 2, strides=2, return_indices=True)
    >>> y, indices
    (array([[[7, 5]]]), array([[[1, 2]]]))
    """
    if strides is None:
        raise TypeError("max_pool: strides is required: ONNX's default is 1, and PyTorch's is kernel_shape")
    _check_scope("max_pool", index_scope)
    exchange = Exchange("max_pool", x)
    x = exchange.take(x)
    op = _pool(
        Window.of("max_pool", strides, pads, dilations, auto_pad),
        x.shape,
        storage_of_array(x),
        as_int_or_ints(kernel_shape, "kernel_shape", "max_pool"),
        bool(ceil_mode),
        index_scope if return_indices else None,
        bool(channels_last),
    )
    if not return_indices:
        return exchange.give(record(op, as_dense(x)))
    y, indices = map(exchange.give, record_with_siblings(op, as_dense(x)))
    remember(indices, op)
    return y, indices


def max_unpool(
    x: Any,
    indices: Any,
    kernel_shape: Any,
    *,
    strides: Any = None,
    pads: Any = None,
    output_shape: Any = None,
    index_scope: IndexScope | None = None,
    channels_last: bool = False,
    out: Any = None,
) -> Any:
    """Put each value back at its index, among zeros. `strides` defaults to 1, not to `kernel_shape`.

    This is ONNX MaxUnpool. The output's size is `(n - 1) * stride + kernel - pads`, unless
    `output_shape` gives it, as it must if the pool had dilation, `ceil_mode` or a remainder. Of
    values with the same index, the last wins. An index out of range raises IndexError.

    `index_scope` is as in `max_pool`. The default means "tensor", but refuses indices that are
    plainly PyTorch's, which would otherwise pile up in the first plane.

    >>> gt.max_unpool(np.array([[[7, 5]]]), np.array([[[1, 2]]]), 2, strides=2)
    array([[[0, 7, 5, 0]]])
    """
    if index_scope is not None:
        _check_scope("max_unpool", index_scope)
    exchange = Exchange("max_unpool", x, indices, output_shape, out=out)
    origin, is_ours = origin_of(indices), type(indices) is Array
    x, indices = exchange.take(x), exchange.take(indices, "indices")
    call = _unpool(
        Window.of("max_unpool", strides, pads),
        x._view.shape,
        x._cell.node.storage,
        indices._view.shape,
        indices.dtype,
        as_int_or_ints(kernel_shape, "kernel_shape", "max_unpool"),
        as_attribute(output_shape, "output_shape", "max_unpool"),
        index_scope,
        bool(channels_last),
        origin,
        is_ours,
    )
    return exchange.give(run(call, as_dense(x), as_dense(indices)))


def _check_scope(op: str, index_scope: object) -> None:
    if not isinstance(index_scope, str) or index_scope not in ("tensor", "plane"):
        raise ValueError(
            f'{op}: index_scope must be "tensor" (ONNX) or "plane" (PyTorch), got {index_scope!r}'
        )


def _check_real(op: str, storage: Storage) -> None:
    if storage.dtype.kind == "c":
        raise TypeError(f"{op}: x must have a real dtype, got {storage.dtype}")


@lru_cache(MEMO_SIZE)
def _pool(
    window: Window,
    shape: Shape,
    storage: Storage,
    kernel: Ints,
    ceil_mode: bool,
    index_scope: IndexScope | None,
    channels_last: bool,
) -> MaxPool:
    _check_real("max_pool", storage)
    batch, channels, size = image_of("max_pool", shape, channels_last)
    kernel = window.per_axis("kernel_shape", kernel, len(size), 1)
    if prod(kernel) > MAX_ELEMENTS:
        raise ValueError(
            f"max_pool: a window can have at most {MAX_ELEMENTS:,} taps, got kernel_shape={kernel}; "
            "pool one axis at a time, or use max"
        )
    axes = sliding_axes(window, size, kernel, ceil_mode)
    for number, axis in enumerate(axes):
        if _has_empty_window(axis):
            raise ValueError(
                f"max_pool: on axis {number} of size {axis.positions}, a window of {axis.kernel} taps with "
                f"dilation {axis.dilation} lies wholly in the padding; use smaller pads than {window.pads}"
            )
    result = image_shape(batch, channels, [axis.windows for axis in axes], channels_last)
    return MaxPool(result, storage, axes, channels_last, index_scope)


def _has_empty_window(axis: Axis) -> bool:
    if axis.begin >= axis.extent or (axis.windows - 1) * axis.stride - axis.begin >= axis.positions:
        return True
    # Otherwise only taps further apart than the input is long can step over it.
    in_padding = min(axis.windows, ceil_div(axis.begin, axis.stride)) if axis.dilation > axis.positions else 0
    return any((i * axis.stride - axis.begin) % axis.dilation >= axis.positions for i in range(in_padding))


@lru_cache(MEMO_SIZE)
def _unpool(
    window: Window,
    shape: Shape,
    storage: Storage,
    index_shape: Shape,
    index_dtype: DType,
    kernel: Ints,
    output_shape: Ints,
    index_scope: IndexScope | None,
    channels_last: bool,
    origin: MaxPool | None,
    is_origin_sure: bool,
) -> Call:
    if index_dtype.kind not in "iu" and 0 not in index_shape:
        raise TypeError(f"max_unpool: indices must have an integer dtype, got {index_dtype}")
    if index_shape != shape:
        raise ValueError(f"max_unpool: indices must have the shape of x, {shape}; got {index_shape}")
    _check_real("max_unpool", storage)
    if origin and origin.channels_last != channels_last:
        raise _disagreement(f"channels_last={origin.channels_last}")
    batch, channels, size = image_of("max_unpool", shape, channels_last, is_any=True)
    kernel = window.per_axis("kernel_shape", kernel, len(size), 1)
    spans = window.spans(kernel)
    uncropped = [(n - 1) * axis.stride + axis.kernel for n, (axis, _) in zip(size, spans)]
    if output_shape is None:
        result = tuple(length - axis.begin - end for length, (axis, end) in zip(uncropped, spans))
        require_positive(window, size, kernel, result)
    else:
        result = spatial_output_shape("max_unpool", output_shape, batch, channels, len(size), channels_last)
    if window.strides is None and all(
        n > 1 and 0 <= n - m // k <= 1 for n, m, k in zip(size, result, kernel)
    ):
        # These are the sizes of a pool with PyTorch's default, so expect its windows, and know its indices.
        spans = [(axis._replace(stride=axis.kernel), end) for axis, end in spans]
    listed = [axis._replace(positions=m, windows=n) for (axis, _), m, n in zip(spans, result, size)]
    axes = within_reach(window.op, listed)
    whole = image_shape(batch, channels, result, channels_last)
    if prod(shape) and not prod(whole):
        raise IndexError(f"max_unpool: no index fits in an output of shape {whole}")

    if origin:
        if origin.index_scope != (index_scope or "tensor"):
            raise _disagreement(f'index_scope="{origin.index_scope}"')
        if origin.positions != result:
            raise _disagreement(
                f"output_shape={origin.positions}", f" This call gives size {result}; strides defaults to 1."
            )
        axes = origin.axes
    # With output_shape the pool's pads may be missing. Allow for what the output lacks, or half a window.
    guesses_pads = output_shape is not None and not origin
    slack = tuple(
        max(0, max(min(length - axis.positions, axis.kernel - 1), (axis.kernel - 1) // 2) - axis.begin)
        * guesses_pads
        for axis, length in zip(axes, uncropped)
    )
    op = MaxUnpool(
        whole,
        storage,
        axes,
        channels_last,
        index_scope or "tensor",
        slack,
        refuses_plane_pattern=index_scope is None and batch * channels > 1 and not origin,
        is_trusted=(origin is not None and is_origin_sure) or not prod(shape),
    )
    return call_of(op, (dense(shape), dense(shape)))


def _disagreement(argument: str, note: str = "") -> ValueError:
    return ValueError(
        f"max_unpool: these indices came from max_pool, and to undo that needs {argument}.{note}"
    )
