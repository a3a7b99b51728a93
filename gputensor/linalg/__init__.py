"""Linear algebra on stacks of matrices: the Array API standard's functions, and NumPy's everyday ones."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.linalg import LinAlgError

from .._api.linear_algebra import matmul, matrix_transpose, tensordot, vecdot
from ._factors import cholesky, qr
from ._least_squares import lstsq, matrix_rank, pinv
from ._norms import cond, matrix_norm, norm, vector_norm
from ._products import cross, diagonal, matrix_power, multi_dot, outer, trace
from ._solving import det, inv, slogdet, solve
from ._spectra import eig, eigh, eigvals, eigvalsh, svd, svdvals

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose",
    "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot",
    "trace", "vecdot", "vector_norm",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name):
        """A name that this module lacks is NumPy's own, so it computes on the host."""
        if name not in np.linalg.__all__:
            raise AttributeError(f"module 'gputensor.linalg' has no attribute {name!r}")
        return getattr(np.linalg, name)
