"""The matrices that correlate `taps` weights with inputs in one multiplication for each input.

Correlation is the transpose of multiplying polynomials, which is done by evaluating them at a few
points, multiplying the values, and interpolating. The last point is infinity: the leading coefficient.
"""

from functools import cache
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial.polynomial import polyfromroots

Matrix: TypeAlias = tuple[tuple[float, ...], ...]

#: Each further point would about double the rounding error on each axis.
_FINITE_POINTS = (0.0, 1.0, -1.0, 0.5)
MAX_POINTS = len(_FINITE_POINTS) + 1


class Transforms(NamedTuple):
    """`outputs @ ((weights @ w) * (inputs @ x))` is the correlation of `x` with `w`."""

    inputs: Matrix
    weights: Matrix
    outputs: Matrix


def as_matrix(rows: object) -> Matrix:
    return tuple(map(tuple, np.asarray(rows, float).tolist()))


@cache
def transforms(outputs: int, taps: int) -> Transforms:
    points = _FINITE_POINTS[: outputs + taps - 2]
    others = [[other for other in points if other != point] for point in points]

    def evaluation(terms: int) -> list[list[float]]:
        return [*([point**power for power in range(terms)] for point in points), [0.0] * (terms - 1) + [1.0]]

    # Interpolation's divisions go with the weights, which are transformed only once.
    scales = [prod(point - other for other in rest) for point, rest in zip(points, others)]
    return Transforms(
        as_matrix([*([*polyfromroots(rest), 0] for rest in others), polyfromroots(points)]),
        as_matrix(np.divide(evaluation(taps), np.reshape([*scales, 1], (-1, 1)))),
        as_matrix(np.transpose(evaluation(outputs))),
    )
