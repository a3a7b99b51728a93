"""The NumPy function for each primitive."""

from collections.abc import Callable

import numpy as np

from .._core.dtypes import HostArray
from .._graph.primitives import Assign, Map, MatMul, Primitive, Require
from .._graph.spatial import Convolve, MaxPool, MaxUnpool
from . import convolution, fft, general, indexed, linalg, ordering, pooling, reductions, user

#: Each takes the primitive and its operands, and returns new arrays: a tuple if it has siblings.
#: One that overwrites changes its first operand instead.
RUNNERS: dict[type[Primitive], Callable[..., HostArray | tuple[HostArray, ...] | None]] = {
    **fft.RUNNERS,
    **indexed.RUNNERS,
    **linalg.RUNNERS,
    **ordering.RUNNERS,
    **reductions.RUNNERS,
    **user.RUNNERS,
    Assign: lambda op, target, value: np.copyto(target, value),
    Convolve: convolution.run_convolve,
    Map: general.run_map,
    MatMul: general.run_matmul,
    MaxPool: pooling.run_max_pool,
    MaxUnpool: pooling.run_max_unpool,
    Require: general.run_require,
}
