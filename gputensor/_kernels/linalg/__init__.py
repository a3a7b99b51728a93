"""Kernels for matrix factorisations and solves."""

from ..._graph.linalg import Cholesky, Determinant, Eigh, Qr, Reflect, Solve, Svd
from ..job import VariantTable
from .cholesky import CHOLESKY_VARIANTS
from .elimination import DETERMINANT_VARIANTS, SOLVE_VARIANTS
from .householder import QR_VARIANTS, REFLECT_VARIANTS
from .jacobi import JACOBI_VARIANTS

VARIANTS: VariantTable = {
    Cholesky: CHOLESKY_VARIANTS,
    Determinant: DETERMINANT_VARIANTS,
    Eigh: JACOBI_VARIANTS,
    Qr: QR_VARIANTS,
    Reflect: REFLECT_VARIANTS,
    Solve: SOLVE_VARIANTS,
    Svd: JACOBI_VARIANTS,
}
