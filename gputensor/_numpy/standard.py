"""The standard's functions with NumPy's `out=`, and with NumPy's results for text and dates.

These take the place of the plain functions in the namespace. Operators, and the functions
themselves, go on calling the plain ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gputensor as gt

from .non_numeric import DATA_PARAMETERS, or_numpys
from .outputs import ufunc, with_out

_UFUNCS = """
    abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor ceil conj copysign cos cosh divide equal exp expm1 floor floor_divide
    greater greater_equal hypot isfinite isinf isnan less less_equal log log1p log2 log10 logaddexp
    logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal
    positive pow reciprocal remainder sign signbit sin sinh sqrt square subtract tan tanh trunc
"""
_WITH_OUT = """
    all any argmax argmin clip concat cumulative_prod cumulative_sum matmul max mean min prod round stack
    std sum take var vecdot
"""


def _published(function: Callable[..., Any]) -> Callable[..., Any]:
    function.__module__ = "gputensor"  # Where pickle looks for it.
    return function


EXTENDED = {
    name: _published(extend(getattr(gt, name)))
    for extend, names in ((ufunc, _UFUNCS), (with_out, _WITH_OUT))
    for name in names.split()
}
EXTENDED |= {name: _published(or_numpys(EXTENDED.get(name) or getattr(gt, name))) for name in DATA_PARAMETERS}
