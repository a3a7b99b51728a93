"""Borders, and views through a moving window."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

import gputensor as gt

from .._api import indexed
from .._api.arguments import as_axis, as_choice, as_ints, as_shape
from .._api.generated import constant, counter
from .._api.mapping import WHERE, apply
from .._api.recording import copy_of, positions, with_view
from .._api.writing import assign, to_be_filled_from
from .._array import Array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.view import MEMO_SIZE, Shape, View, dense
from . import operands
from .operands import along

__all__ = ["pad", "sliding_window_view"]

_COPYING = ("edge", "reflect", "symmetric", "wrap")
_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}
#: The one option that each mode takes.
_OPTIONS = {
    **dict.fromkeys(("edge", "wrap", "empty")),
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(_STATISTICS, "stat_length"),
    "constant": "constant_values",
    "linear_ramp": "end_values",
}


def pad(array: Any, pad_width: Any, mode: str = "constant", **options: Any) -> Array:
    """`array` with a border: so wide everywhere, `(before, after)`, or one such pair for each axis.

    The modes are NumPy's, with its options `constant_values`, `end_values` and `stat_length`.

    >>> gt.pad(gt.asarray([1, 2, 3]), (2, 1), "reflect").tolist()
    [3, 2, 1, 2, 3, 2]
    """
    x = operands.one(array, "pad")
    if type(pad_width) is int and pad_width > 0 and mode == "constant" and not options and x.ndim:
        return _framed(x, ((pad_width, pad_width),) * x.ndim, constant(x._device, 0, x.dtype))
    if callable(mode) or options.get("reflect_type", "even") != "even":
        raise NotImplementedError('pad: for a function as mode, or reflect_type="odd", use numpy.pad')
    option = _OPTIONS[as_choice(mode, tuple(_OPTIONS), "mode", "pad")]
    if unknown := set(options) - {option}:
        raise ValueError(f"pad: mode {mode!r} has no option {unknown.pop()}")
    if isinstance(pad_width, dict):
        given = {as_axis(axis, x.ndim, "pad"): width for axis, width in pad_width.items()}
        pad_width = [_pairs(given.get(axis, 0), 1, "pad_width")[0] for axis in range(x.ndim)]
    widths = [as_shape(pair, "pad") for pair in _pairs(pad_width, x.ndim, "pad_width")]
    padded = [axis for axis in range(x.ndim) if any(widths[axis])]
    if mode not in ("constant", "empty") and not all(x.shape[axis] for axis in padded):
        raise ValueError(f'pad: only mode "constant" can extend an empty axis, got {mode!r} for {x.shape}')
    if not padded:
        return x.copy()
    if mode in _COPYING:
        return _repeated(x, widths, range(padded[0], padded[-1] + 1), mode)

    setting: Any = options.get(option or "", None if mode in _STATISTICS else 0)
    operands.device_within("pad", x, setting)
    if mode in ("constant", "empty") and not gt.ndim(setting):
        return _framed(x, tuple(widths), gt.full((), setting, x.dtype, device=x.device))
    settings = _pairs(setting, x.ndim, str(option))
    for axis in padded:
        (before, after), (first, last) = widths[axis], settings[axis]
        end = gt.flip(_border(gt.flip(x, axis), axis, after, mode, last), axis)
        x = gt.concat([_border(x, axis, before, mode, first), x, end], axis)
    return x


def _framed(x: Array, widths: tuple[Shape, ...], border: Array) -> Array:
    """`x` within a border of one value."""
    device, (extended, inside, bounds) = x._device, _frame(x._view, widths)
    if not device.fuses or not x.size:
        result = to_be_filled_from(copy_of(with_view(border, border._view.broadcast_to(extended.shape))), x)
        assign(with_view(result, inside), x, "pad")
        return result
    # A choice writes whole words whatever the widths, and fuses into its reader. Where the view runs off the
    # array it loads garbage, and there the border is chosen.
    result = with_view(x, extended)
    for places, n in bounds:
        result = apply(WHERE, counter(device, n, places) < n, result, border)
    return result


@lru_cache(MEMO_SIZE)
def _frame(view: View, widths: tuple[Shape, ...]) -> tuple[View, View, tuple[tuple[View, int], ...]]:
    """The view extended over its border, its place in the result, and what tells the border apart.

    That is, for each padded axis, the places along it counted from the view's first, and the view's length.
    """
    shape = tuple(before + n + after for n, (before, after) in zip(view.shape, widths))
    if max(shape) > MAX_ELEMENTS:
        raise MemoryError(f"pad: an array has at most {MAX_ELEMENTS:,} elements, got shape {shape}")
    extended, inside, bounds = view, dense(shape), []
    for axis, (n, (before, after)) in enumerate(zip(view.shape, widths)):
        if before or after:
            extended, inside = extended.narrow(axis, -before, shape[axis]), inside.narrow(axis, before, n)
            places = dense((shape[axis],) + (1,) * (len(shape) - 1 - axis))
            bounds.append((places.narrow(0, -before, shape[axis]), n))
    return extended, inside, tuple(bounds)


def _pairs(value: Any, ndim: int, name: str) -> list[list[Any]]:
    try:
        return np.broadcast_to(np.asarray(value), (ndim, 2)).tolist()  # type: ignore[no-any-return]
    except ValueError:
        raise ValueError(f"pad: {name} must be one value, a pair, or {ndim} pairs, got {value!r}") from None


def _repeated(x: Array, widths: Sequence[Sequence[int]], axes: range, mode: str) -> Array:
    """One gather makes the whole result, as each element is a copy of one in `x`."""
    indices = {}
    for axis in axes:
        n, (before, after) = x.shape[axis], widths[axis]
        at = positions(x.device, (before + n + after, *[1] * (axes[-1] - axis)), dtypes.int32) - before
        if mode == "edge" or n == 1:
            at = gt.clip(at, 0, n - 1)
        elif mode == "wrap":
            at = at % n
        else:
            at = at % (2 * n - 2 * (mode == "reflect"))
            at = gt.minimum(at, 2 * n - 1 - (mode == "reflect") - at)
        indices[axis] = indexed.Index(at, axis, n, is_trusted=True)
    return indexed.read(indexed.select(x, indices, axes[0], "pad"))


def _border(x: Array, axis: int, width: int, mode: str, setting: Any) -> Array:
    """What goes before `x` along `axis`."""
    value = setting
    if mode == "linear_ramp":
        edge = operands.floating(x[along(axis, slice(1))], "pad")
        steps = positions(x.device, (width, *[1] * (x.ndim - axis - 1)), edge.dtype)
        value = steps * ((edge - setting) / width) + setting
        value = gt.floor(value) if x.dtype.kind in "iu" else value
    elif mode in _STATISTICS:
        if setting is not None and setting < 0:
            raise ValueError(f"pad: stat_length cannot be negative, got {setting}")
        value = getattr(gt, _STATISTICS[mode])(x[along(axis, slice(setting))], axis, keepdims=True)
        value = gt.round(value) if x.dtype.kind in "iu" else value
    return gt.full((*x.shape[:axis], width, *x.shape[axis + 1 :]), value, x.dtype, device=x.device)


def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """A read-only view of every window that fits, with the window's axes last. It takes no memory.

    >>> gt.sliding_window_view(gt.arange(4), 3).tolist()
    [[0, 1, 2], [1, 2, 3]]
    """
    op = "sliding_window_view"
    x, window = operands.one(x, op), as_shape(window_shape, op)
    axes = range(x.ndim) if axis is None else [as_axis(one, x.ndim, op) for one in as_ints(axis, "axis", op)]
    if len(axes) != len(window):
        raise ValueError(f"{op}: takes one window size for each of {len(axes)} axes, got {window}")
    shape, strides = list(x.shape), x._view.strides
    for number, length in zip(axes, window):
        if length > shape[number]:
            raise ValueError(f"{op}: a window of {window} does not fit in shape {x.shape}")
        shape[number] -= length - 1
    view = View((*shape, *window), (*strides, *(strides[number] for number in axes)), x._view.offset)
    return Array(x.device, x._cell, view, x._is_read_only or not writeable)


def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> Array:
    """A view with the given shape and strides in bytes. Unlike NumPy's, it may not reach outside the base."""
    x = operands.one(x, "as_strided")
    sizes = x.shape if shape is None else as_shape(shape, "as_strided")
    steps = x.strides if strides is None else as_ints(strides, "strides", "as_strided")
    if len(steps) != len(sizes) or any(step % x.itemsize for step in steps):
        raise ValueError(f"as_strided: takes {len(sizes)} multiples of {x.itemsize} as strides, got {steps}")
    view = View(sizes, tuple(step // x.itemsize for step in steps), x._view.offset)
    spans = [(n - 1) * step for n, step in zip(view.shape, view.strides)]
    lowest, highest = (view.offset + sum(bound(span, 0) for span in spans) for bound in (min, max))
    if view.size and (lowest < 0 or highest >= x._cell.node.size):
        raise ValueError(f"as_strided: shape {sizes} with strides {steps} reaches outside the array's base")
    return Array(x.device, x._cell, view, x._is_read_only or not writeable)
