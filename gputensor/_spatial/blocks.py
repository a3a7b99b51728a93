"""`depth_to_space` and `space_to_depth`: copies through a permuted view, so they fuse on both sides."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Literal, TypeAlias

from .._api.arguments import as_int
from .._api.recording import copy_call
from .._array import Array
from .._core.storage import Storage
from .._core.view import MEMO_SIZE, View, dense
from .._graph.nodes import Call
from .._graph.spatial import image_shape, split_image_shape
from .geometry import as_word
from .operands import Exchange

__all__ = ["depth_to_space", "space_to_depth"]

Mode: TypeAlias = Literal["DCR", "CRD"]


def depth_to_space(
    x: Any, blocksize: int, *, mode: Mode = "DCR", channels_last: bool = False, out: Any = None
) -> Any:
    """Move channels into square blocks of pixels, as ONNX DepthToSpace does.

    With block size B and C output channels, `y[n, c, h*B + i, w*B + j] = x[n, q, h, w]`, where
    `q = (i*B + j)*C + c` in mode "DCR" (TensorFlow's) and `q = (c*B + i)*B + j` in mode "CRD"
    (PyTorch's `pixel_shuffle`). Any dtype works, and every bit is kept.

    >>> gt.depth_to_space(gt.zeros((1, 8, 2, 3)), 2).shape
    (1, 2, 4, 6)
    """
    return _shuffle("depth_to_space", x, blocksize, mode, channels_last, out)


def space_to_depth(
    x: Any, blocksize: int, *, mode: Mode = "DCR", channels_last: bool = False, out: Any = None
) -> Any:
    """Move square blocks of pixels into channels: the inverse of `depth_to_space` in the same mode.

    >>> gt.space_to_depth(gt.zeros((1, 2, 4, 6)), 2).shape
    (1, 8, 2, 3)
    """
    return _shuffle("space_to_depth", x, blocksize, mode, channels_last, out)


def _shuffle(op: str, x: Any, blocksize: int, mode: Mode, channels_last: bool, out: Any) -> Any:
    mode = as_word(mode, ("DCR", "CRD"), "mode", op)
    exchange = Exchange(op, x, out=out)
    x = exchange.take(x)
    block, device, cell = as_int(blocksize, "blocksize", op), x._device, x._cell
    copy, result = _shuffling(op, x._view, cell.node.storage, block, mode, bool(channels_last))
    return exchange.give(Array(device, device.run(copy, (cell,)), result))


@lru_cache(MEMO_SIZE)
def _shuffling(
    op: str, view: View, storage: Storage, block: int, mode: Mode, channels_last: bool
) -> tuple[Call, View]:
    """A copy of the input with its axes in the order of the output's elements, and the output's view."""
    if block < 1:
        raise ValueError(f"{op}: blocksize must be at least 1, got {block}")
    to_space = op == "depth_to_space"
    needs = f"C a multiple of {block**2}" if to_space else f"H and W multiples of {block}"
    layout = "(N, H, W, C)" if channels_last else "(N, C, H, W)"
    problem = ValueError(f"{op}: blocksize={block} needs x of shape {layout} with {needs}, got {view.shape}")
    if len(view.shape) != 4:
        raise problem
    batch, channels, (height, width) = split_image_shape(view.shape, channels_last)
    if channels % block**2 if to_space else height % block or width % block:
        raise problem
    if to_space:
        channels //= block**2
        shape = image_shape(batch, channels, (height * block, width * block), channels_last)
    else:
        height, width = height // block, width // block
        shape = image_shape(batch, channels * block**2, (height, width), channels_last)

    sizes = {"n": batch, "c": channels, "h": height, "w": width, "i": block, "j": block}
    depth = "ijc" if mode == "DCR" else "cij"
    deep, wide = (f"nhw{depth}", "nhiwjc") if channels_last else (f"n{depth}hw", "nchiwj")
    before, after = (deep, wide) if to_space else (wide, deep)
    split = view.split(tuple(sizes[axis] for axis in before))
    source = split.permute([before.index(axis) for axis in after])
    return copy_call(source, storage, storage.dtype), dense(shape)
