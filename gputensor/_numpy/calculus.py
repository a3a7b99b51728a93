"""Interpolating, differentiating and integrating samples."""

from __future__ import annotations

from typing import Any

import gputensor as gt

from .._api import indexed
from .._api.arguments import as_axes, as_axis, as_choice
from .._api.writing import to_be_filled_from
from .._array import Array
from . import operands
from .operands import along

__all__ = ["gradient", "interp", "polyval", "trapezoid"]


def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Array:
    """At `x`, the broken line through the points `(xp, fp)`, of which `xp` must rise.

    Beyond the ends it is `left` and `right`, by default the end values, unless it has a `period`.

    >>> gt.interp(gt.asarray([0.5, 9.0]), [0.0, 2.0], [10.0, 30.0]).tolist()
    [15.0, 30.0]
    """
    at, knots, values = operands.several("interp", x, xp, fp)
    at, knots = map(operands.widened, operands.promoted("interp", at, knots, at_least=float))
    values, _ = operands.promoted("interp", values, knots)
    if knots.ndim != 1 or knots.shape != values.shape or not knots.size:
        raise ValueError(
            f"interp: xp and fp must be vectors of one length above 0, got {knots.shape} and {values.shape}"
        )
    if period is not None:
        if not (period := abs(period)):
            raise ValueError("interp: period cannot be 0")
        at, order = at % period, gt.argsort(knots % period)
        knots, values, left, right = knots[order] % period, values[order], None, None
        knots = gt.concat([knots[-1:] - period, knots, knots[:1] + period])
        values = gt.concat([values[-1:], values, values[:1]])
    passed = gt.astype(gt.searchsorted(knots, at, "right"), gt.uint32)
    below, above = gt.maximum(passed, 1) - 1, gt.minimum(passed, len(knots) - 1)
    x0, x1, y0, y1 = (indexed.gather(table, end) for table in (knots, values) for end in (below, above))
    slope = (y1 - y0) / (x1 - x0)
    line = slope * (at - x0) + y0
    # An infinite value at the lower end gives NaN from there, but not from the other.
    line = gt.where(gt.isnan(line), slope * (at - x1) + y1, line)
    result = gt.where((at == x0) | (y0 == y1) | (below == above), y0, line)
    result = result if left is None else gt.where(at < x0, left, result)
    result = result if right is None else gt.where(at > x1, right, result)
    return gt.where(gt.isnan(at), at, result)


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    """The derivative along each axis by central differences: one array, or a tuple for several axes.

    After `f` come the spacings: one for all axes, or for each a number or its coordinates.

    >>> gt.gradient(gt.asarray([0.0, 1.0, 4.0, 9.0]), 0.5).tolist()
    [2.0, 4.0, 8.0, 10.0]
    """
    x = operands.floating(f, "gradient")
    axes = as_axes(axis, x.ndim, "gradient")
    as_choice(edge_order, (1, 2), "edge_order", "gradient")
    operands.device_within("gradient", x, *varargs)
    spacings = varargs or (1.0,)
    spacings = spacings * len(axes) if len(spacings) == 1 and not gt.ndim(spacings[0]) else spacings
    if len(spacings) != len(axes):
        raise TypeError(
            f"gradient: takes one spacing, or one for each of {len(axes)} axes, got {len(varargs)}"
        )
    if any(x.shape[number] <= edge_order for number in axes):
        raise ValueError(f"gradient: needs {edge_order + 1} elements along each axis, got shape {x.shape}")
    results = tuple(_derivative(x, number, step, edge_order) for number, step in zip(axes, spacings))
    return results[0] if len(results) == 1 else results


def _derivative(x: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    f = gt.moveaxis(operands.widened(x), axis, -1)
    if not gt.ndim(spacing):
        steps = gt.broadcast_to(gt.full((), spacing, gt.finfo(f).dtype, device=x.device), f.shape[-1] - 1)
        inner = (f[..., 2:] - f[..., :-2]) / (2 * steps[1:])
    else:
        _, coordinates = operands.several("gradient", x, spacing)
        if coordinates.shape != f.shape[-1:]:
            raise ValueError(
                f"gradient: takes {f.shape[-1]} coordinates for axis {axis}, got shape {coordinates.shape}"
            )
        exact = gt.astype(coordinates, gt.int64) if coordinates.dtype.kind in "biu" else coordinates
        steps = gt.asarray(gt.diff(exact), gt.finfo(f).dtype)
        slopes, before, after = gt.diff(f) / steps, steps[:-1], steps[1:]
        uneven = slopes[..., :-1] * after + slopes[..., 1:] * before
        # With even steps the middle element has no weight, even if it is NaN.
        inner = gt.where(gt.all(steps == steps[0]), f[..., 2:] - f[..., :-2], uneven) / (before + after)
    result = to_be_filled_from(gt.empty_like(x), x, steps)
    derivative = gt.moveaxis(result, axis, -1)
    derivative[..., 1:-1] = inner
    for end, inward in ((0, 1), (-1, -1)):
        near = f[..., end::inward][..., : edge_order + 1]
        widths = steps[end::inward][:edge_order] * inward
        slopes = gt.diff(near) / widths
        # The parabola through three points bends away from the first slope by this much.
        bend = (
            (slopes[..., 1] - slopes[..., 0]) * widths[0] / (widths[0] + widths[1]) if edge_order == 2 else 0
        )
        derivative[..., end] = slopes[..., 0] - bend
    return result


def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Array:
    """The integral along `axis` by the trapezoidal rule, over the points `x` or with steps of `dx`."""
    values, *points = operands.promoted("trapezoid", y, *[x] * (x is not None), at_least=float)
    number = as_axis(axis, values.ndim, "trapezoid")
    if points and points[0].ndim == 1:
        dx = gt.diff(points[0])[(..., *[None] * (values.ndim - number - 1))]
    elif points:
        dx = gt.diff(points[0], axis=axis)
    heights = values[along(number, slice(1, None))] + values[along(number, slice(-1))]
    return gt.sum(heights * dx / 2, axis)


def polyval(p: Any, x: Any) -> Array:
    """At `x`, the polynomial with the coefficients `p`, highest power first."""
    coefficients, at = operands.promoted("polyval", p, x)
    result = gt.zeros_like(at)
    for power in range(len(coefficients)):
        result = result * at + coefficients[power, ...]
    return result
