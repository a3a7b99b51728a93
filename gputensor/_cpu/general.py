"""The general primitives on NumPy."""

from typing import Any

import numpy as np

from .._core.dtypes import DType, HostArray, accumulator
from .._graph.primitives import Map, MatMul, Reduce, Require
from .functions import FUNCTIONS
from .random import DRAWS


def in_double(dtype: DType) -> DType:
    """NumPy adds across rows and scans serially, where float32 would drift."""
    return np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype


def _function(name: str) -> Any:
    return FUNCTIONS.get(name) or DRAWS.get(name) or getattr(np, name)


def run_map(op: Map, *operands: HostArray) -> HostArray:
    if op.function == "copy":
        return operands[0].astype(op.storage.dtype, order="C")
    cast = (operand.astype(dtype, copy=False) for operand, dtype in zip(operands, op.operand_dtypes))
    return np.asarray(_function(op.function)(*cast), op.storage.dtype)


def run_reduce(op: Reduce, x: HostArray) -> HostArray:
    axes = tuple(range(len(op.shape), x.ndim))
    dtype = in_double(op.accumulator) if op.function == "add" else op.accumulator
    return np.asarray(_function(op.function).reduce(x, axis=axes, dtype=dtype), op.storage.dtype)


def run_matmul(op: MatMul, a: HostArray, b: HostArray) -> HostArray:
    # BLAS has no float16, and NumPy's own loop for it is a hundred times slower.
    return np.asarray(np.matmul(a, b, dtype=accumulator(op.storage.dtype)), op.storage.dtype)


def run_require(op: Require, condition: HostArray) -> HostArray:
    if not condition:
        raise op.fault([1])
    return condition.copy()
