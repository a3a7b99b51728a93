"""The primitives that factorise stacks of matrices. Their operands are dense, and of one floating dtype."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._core.storage import Storage, storage_of
from .._core.view import Shape
from .primitives import Primitive

#: A matrix with no more rows or columns fits the registers of one team of threads. Larger ones are
#: factorised in panels of this many columns.
SMALL = 32
#: Kernels move four reals at a time, so they pad the rows of a larger matrix to a multiple of this.
ALIGNMENT = 4


def real_storage(storage: Storage) -> Storage:
    return storage_of(np.finfo(storage.dtype).dtype)


@dataclass(frozen=True)
class Fallible(Primitive):
    """One that some matrices make fail."""

    #: The public function, which the error names.
    caller: str

    complaint: ClassVar[str]

    @property
    def is_checked(self) -> bool:
        return True

    def fault(self, status: Sequence[int]) -> Exception:
        return np.linalg.LinAlgError(f"{self.caller}: {self.complaint}")


@dataclass(frozen=True)
class Cholesky(Fallible):
    """The lower factor, from the lower triangle."""

    complaint = "Matrix is not positive definite; a multiple of the identity added to it can make it so"


@dataclass(frozen=True)
class Solve(Fallible):
    """`(a, b)` with one batch shape: the solution of `a @ x = b`. With `(a,)` alone, the inverse."""

    complaint = "Singular matrix; lstsq and pinv take those"


@dataclass(frozen=True)
class Determinant(Primitive):
    """Of matrices of `n` rows. If `is_logarithmic`, its sign, and the logarithm of its size as a sibling."""

    n: int
    is_logarithmic: bool

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return ((self.shape, real_storage(self.storage)),) if self.is_logarithmic else ()


@dataclass(frozen=True)
class Qr(Primitive):
    """R, with Q as a sibling if it has a shape. Kernels take only `SMALL` matrices."""

    q_shape: Shape | None

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return ((self.q_shape, self.storage),) if self.q_shape else ()


@dataclass(frozen=True)
class Reflect(Primitive):
    """Householder QR of a tall panel of up to `SMALL` columns, scaled so that none is much above 1.

    The result has R, and below that the reflections V without their leading ones. The siblings are
    `overlaps` and `taus`, such that Q is `I - V @ diag(taus) @ inv(overlaps) @ V^H`. Only kernels run it.
    """

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        *batch, _, width = self.shape
        return ((*batch, width, width), self.storage), ((*batch, width), self.storage)


@dataclass(frozen=True)
class Spectrum(Fallible):
    """The values that diagonalise a matrix, with its `vectors` as siblings if they are wanted."""

    vectors: tuple[tuple[Shape, Storage], ...]

    complaint = "the iteration did not converge, as happens if the matrix holds NaN or infinity"

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        return self.vectors


@dataclass(frozen=True)
class Eigh(Spectrum):
    """Ascending eigenvalues, from the lower triangle. Kernels take only `SMALL` matrices."""


@dataclass(frozen=True)
class Svd(Spectrum):
    """Descending singular values, with U and Vh. Kernels take only `SMALL` square matrices."""


@dataclass(frozen=True)
class Eig(Spectrum):
    """Complex eigenvalues of any square matrix. No kernel runs it."""
