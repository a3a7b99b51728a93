"""Eigenvalues and singular values."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

import gputensor as gt

from .._api.arguments import as_choice
from .._api.mapping import to_complex, to_real
from .._api.recording import as_dense, record_with_siblings, storage_of_array
from .._api.reductions import in_dtype
from .._array import Array
from .._core.storage import storage_of
from .._graph.linalg import SMALL, Eig, Eigh, Spectrum, Svd
from ._factors import qr
from ._matrices import adjoint, as_real, identities, matrices, power_of_two_near


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def _diagonalise(op: Spectrum, a: Array) -> list[Array]:
    """The values, then any vectors. What no kernel takes makes a round trip to the cpu device."""
    if not a.size:
        values = gt.zeros(op.shape, op.storage.dtype, device=a.device)
        return [values, *(in_dtype(identities(a, *shape[-2:]), form.dtype) for shape, form in op.vectors)]
    if a.device.fuses and (isinstance(op, Eig) or a.shape[-1] > SMALL):
        return [result.to_device(a.device) for result in record_with_siblings(op, a.to_device("cpu"))]
    return record_with_siblings(op, as_dense(a))


def _hermitian(x: Any, triangle: str, op: str, has_vectors: bool) -> list[Array]:
    triangle = triangle.upper() if isinstance(triangle, str) else triangle
    as_choice(triangle, ("L", "U"), "UPLO", op)
    a, dtype = matrices(x, op, square=True)
    primitive = Eigh(
        a.shape[:-1], storage_of(to_real(a.dtype)), op, ((a.shape, storage_of_array(a)),) * has_vectors
    )
    values, *vectors = _diagonalise(primitive, a if triangle == "L" else adjoint(a))
    return [as_real(values, dtype), *(in_dtype(v, dtype) for v in vectors)]


def eigh(x: Any, /, UPLO: str = "L") -> EigResult:
    """The ascending eigenvalues of each Hermitian matrix, and orthonormal eigenvectors as columns.

    Only the lower triangle is read, or with `UPLO="U"` the upper. Matrices above 32 x 32 go to the host.

    >>> gt.linalg.eigh([[2.0, 1.0], [1.0, 2.0]]).eigenvalues.tolist()
    [1.0, 3.0]
    """
    return EigResult(*_hermitian(x, UPLO, "eigh", True))


def eigvalsh(x: Any, /, UPLO: str = "L") -> Array:
    """The eigenvalues that `eigh` gives."""
    return _hermitian(x, UPLO, "eigvalsh", False)[0]


def _general(x: Any, op: str, has_vectors: bool) -> list[Array]:
    a, _ = matrices(x, op, square=True)
    storage = storage_of(to_complex(a.dtype))
    return _diagonalise(Eig(a.shape[:-1], storage, op, ((a.shape, storage),) * has_vectors), a)


def eig(x: Any, /) -> EigResult:
    """The eigenvalues of each square matrix, and unit eigenvectors as columns: complex, and from the host."""
    return EigResult(*_general(x, "eig", True))


def eigvals(x: Any, /) -> Array:
    """The eigenvalues that `eig` gives."""
    return _general(x, "eigvals", False)[0]


@overload
def svd(
    x: Any, /, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    x: Any, /, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Array: ...
def svd(
    x: Any, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """Descending singular values S, and orthonormal columns U and rows Vh, with `U @ diag(S) @ Vh == x`.

    U and Vh are square if `full_matrices`. Without `compute_uv` the result is S alone. `hermitian` is a
    hint that is not needed. If both sides exceed 32, a square of the shorter side goes to the host.

    >>> gt.linalg.svd([[0.0, 2.0], [-3.0, 0.0]]).S.tolist()
    [3.0, 2.0]
    """
    a, dtype = matrices(x, "svd")
    values, *vectors = singular(a, "svd", has_vectors=bool(compute_uv), is_full=bool(full_matrices))
    if not vectors:
        return as_real(values, dtype)
    return SVDResult(in_dtype(vectors[0], dtype), as_real(values, dtype), in_dtype(vectors[1], dtype))


def svdvals(x: Any, /) -> Array:
    """The singular values that `svd` gives."""
    a, dtype = matrices(x, "svdvals")
    return as_real(singular(a, "svdvals")[0], dtype)


def singular(a: Array, op: str, *, has_vectors: bool = False, is_full: bool = False) -> list[Array]:
    """S, then U and Vh if they are wanted."""
    *batch, rows, columns = a.shape
    inner = min(rows, columns)
    if rows == columns or not a.size or not a.device.fuses:
        shapes = (*batch, rows, rows if is_full else inner), (*batch, columns if is_full else inner, columns)
        forms = tuple((shape, storage_of_array(a)) for shape in shapes if has_vectors)
        return _diagonalise(Svd((*batch, inner), storage_of(to_real(a.dtype)), op, forms), a)
    if rows < columns:
        values, *vectors = singular(a.mT, op, has_vectors=has_vectors, is_full=is_full)
        return [values, *(v.mT for v in reversed(vectors))]

    # Unscaled, R could overflow although the matrix is finite.
    scale = power_of_two_near(a, (-2, -1))
    a = a * (1 / scale)
    if not has_vectors:
        return [singular(qr(a, "r"), op)[0] * scale[..., 0]]
    q, r = qr(a, "complete" if is_full else "reduced")
    values, u, vh = singular(r[..., :inner, :], op, has_vectors=True)
    u = q[..., :inner] @ u
    return [values * scale[..., 0], gt.concat([u, q[..., inner:]], axis=-1) if is_full else u, vh]
