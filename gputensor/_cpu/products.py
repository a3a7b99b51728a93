"""`MatMul` on NumPy."""

import numpy as np

from .._core.dtypes import HostArray, accumulator
from .._graph.primitives import MatMul


def run_matmul(op: MatMul, a: HostArray, b: HostArray) -> HostArray:
    # BLAS has no float16, and NumPy's own loop for it is a hundred times slower.
    return np.asarray(np.matmul(a, b, dtype=accumulator(op.storage.dtype)), op.storage.dtype)
