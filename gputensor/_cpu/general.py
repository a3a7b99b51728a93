"""The general primitives on NumPy."""

from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.primitives import Map, Reduce, Require
from .functions import FUNCTIONS
from .random import DRAWS


def _function(name: str) -> Any:
    return FUNCTIONS.get(name) or DRAWS.get(name) or getattr(np, name)


def run_map(op: Map, *operands: HostArray) -> HostArray:
    if op.function == "copy":
        return operands[0].astype(op.storage.dtype, order="C")
    cast = (operand.astype(dtype, copy=False) for operand, dtype in zip(operands, op.operand_dtypes))
    return np.asarray(_function(op.function)(*cast), op.storage.dtype)


def run_reduce(op: Reduce, x: HostArray) -> HostArray:
    axes = tuple(range(len(op.shape), x.ndim))
    # Across rows NumPy adds serially, where float32 would drift.
    is_float_sum = op.function == "add" and op.accumulator.kind in "fc"
    dtype = np.result_type(op.accumulator, np.float64) if is_float_sum else op.accumulator
    return np.asarray(_function(op.function).reduce(x, axis=axes, dtype=dtype), op.storage.dtype)


def run_require(op: Require, condition: HostArray) -> HostArray:
    if not condition:
        raise op.fault([1])
    return condition.copy()
