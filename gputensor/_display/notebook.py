"""An array as a notebook shows it: its facts, its extremes, a picture and its text."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._array import Array
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import HostArray
from . import markup, pictures, previews
from .markup import Html, tag
from .text import as_text

#: An array of no more elements says more as text, so that is shown unfolded.
_FEW = 64
#: A picture is drawn later than it is recorded, so that all reductions run in one submit.
_Drawing = Callable[[float, float], Html]


def as_html(x: Array) -> str:
    stored = x.size * x._cell.node.storage.itemsize
    facts = [("shape", x.shape), ("dtype", x.dtype), ("storage", x.storage)]
    header = markup.facts([*facts, ("size", markup.bytes_text(stored)), ("device", x.device)])
    text = markup.code(as_text(x))
    # Only a broadcast is larger than the limit, and going through one could take hours.
    if not 1 < x.size <= MAX_ELEMENTS:
        return str(markup.panel(header, text))

    extremes = previews.extremes(x)
    draw = _drawing(x)
    least: Any = extremes.least.numpy()[()]
    greatest: Any = extremes.greatest.numpy()[()]
    nans = 0 if extremes.nans is None else int(extremes.nans)
    if nans == x.size:
        least = greatest = np.nan
    of = " |x|" if x.dtype.kind == "c" else ""
    numbers = [(f"min{of}", least), (f"max{of}", greatest)]
    numbers += [("NaN", f"{nans:,}")] * (extremes.nans is not None)
    values = markup.folded("values", text, is_open=x.size <= _FEW)
    return str(markup.panel(header, markup.facts(numbers), draw(float(least), float(greatest)), values))


def _drawing(x: Array) -> _Drawing:
    """Record what the picture needs. The result draws it, given the array's least and greatest value."""
    long_axes = [axis for axis, n in enumerate(x.shape) if n > 1]
    if len(long_axes) == 1:
        part, name = _first_part(x, long_axes)
        lows, highs = previews.envelope(part)
        block = previews.blocks_of(part.size, previews.POINTS).length
        note = f", range of each {block:,} elements" * (block > 1)
        return lambda least, greatest: _captioned(pictures.line(lows.numpy(), highs.numpy()), name + note)

    def plane(axes: list[int]) -> tuple[Array, tuple[int, ...], str, str]:
        part, name = _first_part(x, axes)
        rows, columns = (previews.blocks_of(n, previews.CELLS).length for n in part.shape[:2])
        note = f", means of {rows:,} \N{MULTIPLICATION SIGN} {columns:,} blocks" * (rows * columns > 1)
        return previews.block_means(part), part.shape, name, note

    colour_axes = _colour_axes(x, long_axes)
    means, shape, name, note = plane(colour_axes or long_axes[-2:])

    def draw(least: float, greatest: float) -> Html:
        if not colour_axes:
            noise = 16 * float(np.finfo(means.dtype).eps) if note else 0.0
            return _captioned(pictures.heat_map(means.numpy(), shape, noise), name + note)
        values = means.numpy()
        black, white = _black_and_white(x, values, least, greatest)
        picture = pictures.image(values, shape, black, white)
        return _captioned(picture, f"{name} as {'RGBA'[: shape[2]]} from {black:.4g} to {white:.4g}{note}")

    return draw


def _colour_axes(x: Array, long_axes: list[int]) -> list[int] | None:
    """Rows, columns and channels, if the last three axes look like those of an image."""
    if len(long_axes) < 3 or x.dtype.kind not in "iuf":
        return None
    first, middle, last = long_axes[-3:]
    if x.shape[last] in (3, 4) and min(x.shape[first], x.shape[middle]) > 4:
        return [first, middle, last]
    if x.shape[first] == 3 and min(x.shape[middle], x.shape[last]) > 4:
        return [middle, last, first]
    return None


def _black_and_white(x: Array, means: HostArray, least: float, greatest: float) -> tuple[float, float]:
    """The usual range of such an image, if its values lie within that. Else their own."""
    white = 1 if x.dtype.kind == "f" else 255
    if least >= 0 and greatest <= white:
        return 0, white
    return (least, greatest) if np.isfinite([least, greatest]).all() else pictures.finite_range(means)


def _first_part(x: Array, axes: list[int]) -> tuple[Array, str]:
    """These axes of `x` in this order, at 0 along the others, and the expression for that part."""
    key = tuple(slice(None) if axis in axes else 0 for axis in range(x.ndim))
    index = ", ".join("0" if item == 0 else ":" for item in key).rstrip(":, ")
    name = f"x[{index}]" if index else "x"
    part = x[key].transpose([sorted(axes).index(axis) for axis in axes])
    return part, f"|{name}|" if x.dtype.kind == "c" else name


def _captioned(picture: Html, caption: str) -> Html:
    if caption == "x":
        return picture
    return tag("div", picture, tag("div", caption, style=f"font-size:11px;{markup.MUTED}"))
