"""The reductions on NumPy."""

from typing import Any

import numpy as np

from .._core.dtypes import DType, HostArray
from .._graph.primitives import Reduce
from .._graph.reductions import ArgReduce, Average, Variance
from .general import function_named


def in_double(dtype: DType) -> DType:
    """NumPy adds across rows and scans serially, where float32 would drift."""
    return np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype


def run_reduce(op: Reduce, x: HostArray) -> HostArray:
    axes = tuple(range(len(op.shape), x.ndim))
    dtype = in_double(op.accumulator) if op.function == "add" else op.accumulator
    return np.asarray(function_named(op.function).reduce(x, axis=axes, dtype=dtype), op.storage.dtype)


def run_average(op: Average, x: HostArray) -> HostArray:
    total = np.asarray(np.add.reduce(x, tuple(range(len(op.shape), x.ndim)), in_double(op.accumulator)))
    total.real /= op.divisor
    if total.dtype.kind == "c":
        total.imag /= op.divisor
    return total.astype(op.storage.dtype)


def run_variance(op: Variance, x: HostArray) -> HostArray:
    spread = np.var(x, tuple(range(len(op.shape), x.ndim)), np.float64)
    return np.asarray(spread * (op.terms / op.divisor), op.storage.dtype)


def run_arg_reduce(op: ArgReduce, x: HostArray) -> HostArray:
    find = np.argmax if op.function == "maximum" else np.argmin
    return np.asarray(find(x.reshape(*op.shape, -1), axis=-1), op.storage.dtype)


RUNNERS: dict[type, Any] = {
    ArgReduce: run_arg_reduce,
    Average: run_average,
    Reduce: run_reduce,
    Variance: run_variance,
}
