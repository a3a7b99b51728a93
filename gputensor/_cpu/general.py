"""The general primitives on NumPy."""

from typing import Any

import numpy as np

from .._core.dtypes import HostArray, accumulator
from .._graph.primitives import Map, MatMul, Require
from .functions import FUNCTIONS
from .random import DRAWS


def function_named(name: str) -> Any:
    return FUNCTIONS.get(name) or DRAWS.get(name) or getattr(np, name)


def run_map(op: Map, *operands: HostArray) -> HostArray:
    if op.function == "copy":
        return operands[0].astype(op.storage.dtype, order="C")
    cast = (operand.astype(dtype, copy=False) for operand, dtype in zip(operands, op.operand_dtypes))
    return np.asarray(function_named(op.function)(*cast), op.storage.dtype)


def run_matmul(op: MatMul, a: HostArray, b: HostArray) -> HostArray:
    # BLAS has no float16, and NumPy's own loop for it is a hundred times slower.
    return np.asarray(np.matmul(a, b, dtype=accumulator(op.storage.dtype)), op.storage.dtype)


def run_require(op: Require, condition: HostArray) -> HostArray:
    if not condition:
        raise op.fault([1])
    return condition.copy()
