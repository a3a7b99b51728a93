"""Small host arrays as pictures in HTML: a line, a heat map or an image."""

from __future__ import annotations

import base64
import struct
import zlib

import numpy as np

from .._core.dtypes import HostArray
from .markup import MUTED, OUTLINE, Html, tag

#: Evenly spaced stops that rise steadily in lightness, so that they also read in grey.
_RAMP = np.array([(38, 22, 84), (48, 84, 150), (28, 146, 148), (120, 200, 96), (250, 234, 92)])
#: Where there is no finite value. It is far from every colour of the ramp.
MISSING = (230, 60, 120)
_LINE_COLOUR = "#2f8fd8"
#: Behind transparent pixels, so that they look the same in every theme.
_CHEQUERS = "repeating-conic-gradient(#999 0 25%,#ccc 0 50%) 0 0/16px 16px"
_LINE_SIZE = (512, 120)
#: In CSS pixels: the longer side of a picture, the least for its shorter side, and the most for one cell.
_LONGEST, _SHORTEST, _LARGEST_CELL = 320, 48, 32


def line(lows: HostArray, highs: HostArray) -> Html:
    """The band between two curves. It is broken wherever they are not finite."""
    width, height = _LINE_SIZE
    is_finite = np.isfinite(lows)
    least, greatest = finite_range(np.concatenate([lows, highs]))
    across = np.linspace(2, width - 2, len(lows))
    bottom, top = ((height - 4) * (1 - _fractions(curve, least, greatest)) + 2 for curve in (lows, highs))
    shapes, dots = [], []
    for run in np.split(np.arange(len(lows)), np.flatnonzero(np.diff(is_finite)) + 1):
        if is_finite[run[0]]:
            outline = [*zip(across[run], top[run]), *zip(across[run[::-1]], bottom[run[::-1]])]
            shapes.append("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in outline) + "Z")
            if len(run) == 1:  # A point between two gaps has no length to draw.
                x, y = outline[0]
                dots.append(tag("circle", cx=f"{x:.1f}", cy=f"{y:.1f}", r=2, fill=_LINE_COLOUR))
    path = tag(
        "path",
        d="".join(shapes),
        fill=_LINE_COLOUR,
        fill_opacity=0.45,
        stroke=_LINE_COLOUR,
        stroke_width=1.5,
        stroke_linejoin="round",
        stroke_linecap="round",
    )
    style = f"width:{width}px;min-width:0;height:auto;border:{OUTLINE}"
    plot = tag(
        "svg", path, *dots, viewBox=f"0 0 {width} {height}", role="img", aria_label="line plot", style=style
    )
    return _row(plot, _labels(least, greatest))


def heat_map(values: HostArray, shape: tuple[int, ...], noise: float) -> Html:
    """`values` summarise a matrix of `shape`. A relative spread below `noise` is only their rounding."""
    least, greatest = finite_range(values)
    if greatest - least <= noise * abs(greatest):
        greatest = least
    pixels = _coloured(_fractions(values, least, greatest))
    pixels[~np.isfinite(values)] = MISSING
    width, height = _size_for(shape)
    scale = _img(_coloured(np.linspace(1, 0, 32)[:, None]), 10, height, "colour scale")
    return _row(_img(pixels, width, height, "heat map"), scale, _labels(least, greatest))


def image(values: HostArray, shape: tuple[int, ...], black: float, white: float) -> Html:
    """RGB or RGBA along the last axis."""
    is_missing = ~np.isfinite(values).all(axis=-1)
    pixels = np.rint(255 * _fractions(values, black, white)).astype(np.uint8)
    pixels[is_missing] = (*MISSING, 255)[: values.shape[-1]]
    return _row(_img(pixels, *_size_for(shape), "image"))


def finite_range(values: HostArray) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (np.nan, np.nan)


def _fractions(values: HostArray, least: float, greatest: float) -> HostArray:
    """Where each value lies in the range, from 0 to 1."""
    span = greatest / 2 - least / 2  # Halves, whose difference cannot overflow.
    if not span > 0:
        return np.full(values.shape, 0.5)
    fractions: HostArray = np.nan_to_num((values.astype(np.float64) / 2 - least / 2) / span).clip(0, 1)
    return fractions


def _coloured(fractions: HostArray) -> HostArray:
    stops = np.linspace(0, 1, len(_RAMP))
    return np.stack([np.interp(fractions, stops, channel) for channel in _RAMP.T], -1).astype(np.uint8)


def _size_for(shape: tuple[int, ...]) -> tuple[int, int]:
    zoom = min(_LONGEST / max(shape[:2]), _LARGEST_CELL)
    return max(_SHORTEST, round(shape[1] * zoom)), max(_SHORTEST, round(shape[0] * zoom))


def _row(*children: Html) -> Html:
    return tag("div", *children, style="display:flex;gap:6px;margin:6px 0 2px")


def _labels(least: float, greatest: float) -> Html:
    digits = next((n for n in range(4, 17) if f"{least:.{n}g}" != f"{greatest:.{n}g}"), 4)
    ends = (tag("span", f"{value:.{digits}g}") for value in (greatest, least))
    style = f"display:flex;flex-direction:column;justify-content:space-between;font-size:11px;{MUTED}"
    return tag("div", *ends, style=style)


def _img(pixels: HostArray, width: int, height: int, description: str) -> Html:
    source = "data:image/png;base64," + base64.b64encode(_png(pixels)).decode()
    style = f"width:{width}px;height:{height}px;margin:0;image-rendering:pixelated;border:{OUTLINE}"
    style += f";background:{_CHEQUERS}" * (pixels.shape[-1] == 4)
    return tag("img", src=source, alt=description, style=style)


def _png(pixels: HostArray) -> bytes:
    """Written out here, because an imaging library would be a large dependency for one call."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, channels = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if channels == 3 else 6, 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with its filter: none.
    data = zlib.compress(rows.tobytes(), 3)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b"")
