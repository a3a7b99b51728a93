"""Filters, and the packed forms of them that a device keeps until they are written."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from math import prod
from typing import Any, TypeVar

from .._api import elementwise, joining, reductions
from .._api.creation import as_array
from .._api.recording import copy_of, filled, require, with_view
from .._api.writing import assign, to_be_filled_from
from .._array import Array
from .._core.dtypes import DType
from .._core.view import Shape, View, dense
from .._engine.device import Device
from .._engine.recorder import look_up
from .._graph.nodes import Cell, Check, open_checks
from .._graph.spatial import Packing

__all__ = ["PackedFilter", "pack_filter"]

T = TypeVar("T")


class PackedFilter:
    """A filter on a device, ready for `conv_transpose` and `conv`. Made by `pack_filter`."""

    __slots__ = ("_weights", "channels_last")

    def __init__(self, weights: Array, channels_last: bool) -> None:
        self._weights = weights
        self.channels_last = channels_last

    def __repr__(self) -> str:
        w = self._weights
        return f"PackedFilter({w.shape}, {w.dtype}, channels_last={self.channels_last}, device={w.device})"


def pack_filter(w: Any, *, channels_last: bool = False) -> PackedFilter:
    """A snapshot of a filter that later calls neither upload nor pack again. Pass it as their `w`.

    This is for NumPy callers: a gputensor array already keeps its packed forms. A NumPy filter goes
    to the default device.

    >>> w = gt.pack_filter(np.ones((1, 1, 2), np.float32))
    >>> gt.conv_transpose(np.array([[[1, 2]]], np.float32), w, strides=2)
    array([[[1., 1., 2., 2.]]], dtype=float32)
    """
    weights = copy_of(w) if isinstance(w, Array) else as_array(w, None, "pack_filter")
    if not 3 <= weights.ndim <= 5:
        raise ValueError(
            f"pack_filter: w must have 1 to 3 spatial axes and 2 of channels, got shape {weights.shape}"
        )
    return PackedFilter(weights, bool(channels_last))


def weights_of(packed: PackedFilter, op: str, channels_last: bool, device: Device) -> Array:
    """The filter itself, if it suits a call in this layout and on this device."""
    if packed.channels_last != channels_last:
        raise ValueError(
            f"{op}: the filter was packed with channels_last={packed.channels_last}; "
            "pass the same here, or pack it again in this layout"
        )
    if packed._weights._device is not device:
        raise ValueError(
            f"{op}: the filter was packed on {packed._weights._device} and the rest is on {device}; move "
            f'that with to_device, or use pack_filter(asarray(w, device="{device}"))'
        )
    return packed._weights


def _derived(device: Device, cell: Cell, view: View, derive: Callable[..., T], *options: Hashable) -> T:
    """`derive(filter, *options)`, kept until the filter is written."""
    key = (view, derive, options)
    kept: T | None = cell.recall(key)
    if kept is None:
        kept = derive(Array(device, cell, view), *options)
        # What is derived would go on reporting a skipped write after the filter itself has done so.
        if not open_checks(cell.node.skipped_writes):
            cell.remember(key, kept)
    return kept


def packed_form(w: Array, view: View, packing: Packing, dtype: DType) -> Cell:
    """`view` shows the filter as `(groups, channels, filters, *kernel)`. The result is flat."""
    device = w._device
    return look_up(device, w._cell, lambda cell: _derived(device, cell, view, _pack, packing, dtype))


def _pack(weights: Array, packing: Packing, dtype: DType) -> Cell:
    padded = _padded(copy_of(weights, dtype), packing.padded)
    ordered = copy_of(with_view(padded, padded._view.split(packing.split).permute(packing.order)))
    rows = prod(packing.split) // packing.row
    packed = _padded(with_view(ordered, dense((rows, packing.row))), (rows, packing.padded_row))
    if packing.mixtures:
        slabs = packed.reshape(weights.shape[0], len(packing.mixtures[0]), -1)
        mixtures = as_array(packing.mixtures, weights._device, "pack_filter", dtype)
        peaks = reductions.max(abs(padded), axis=tuple(range(2, padded.ndim)))
        packed = joining.concat([joining.concat([mixtures @ slabs, slabs], axis=1), peaks], axis=None)
    return packed._cell


def _padded(x: Array, shape: Shape) -> Array:
    if shape == x.shape:
        return x
    result = to_be_filled_from(filled(x._device, shape, 0, x.dtype), x)
    assign(with_view(result, View(x.shape, result._view.strides)), x, "pack_filter")
    return result


def finiteness_of(w: Array, view: View) -> Cell | bool:
    """Whether all of a filter is finite: a boolean on the device, until a read has told the host."""
    device = w._device

    def fetch(cell: Cell) -> Cell | bool:
        verdict, check = _derived(device, cell, view, _check_finiteness)
        return check.error is None if check.is_settled else verdict

    return look_up(device, w._cell, fetch)


def _check_finiteness(weights: Array) -> tuple[Cell, Check]:
    verdict = require(reductions.all(elementwise.isfinite(weights)), FloatingPointError, "")._cell
    assert verdict.node.check is not None
    verdict.node.checks = verdict.node.checks[:-1]  # A filter that is not finite is no fault.
    return verdict, verdict.node.check
