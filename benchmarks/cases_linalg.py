"""Linear algebra. At the large size a stack has 10,000 matrices, and a single matrix 4096 rows."""

import numpy as np
from case import Case, values

_REAL = ("float32",)
_BOTH = ("float32", "float64")
_SIDES = (3, 8, 16, 32)
_TALL_COLUMNS = 16


def _count(n):
    return max(2, 10_000 * n * n // 4096**2)


def _definite(rng, count, side, dtype):
    """Symmetric, with eigenvalues around 1."""
    noise = values(rng, (count, side, side), dtype)
    noise = (noise + noise.mT) / (8 * side**0.5)
    return noise + np.eye(side, dtype=dtype)


# Matrices come flat, so that each case runs in one layout: the peers take seconds over some.
INPUTS = {
    "definite": lambda rng, n, dtype: _definite(rng, 1, n, dtype).ravel(),
    "shuffled": lambda rng, n, dtype: rng.permutation(_definite(rng, 1, n, dtype)[0]).ravel(),
    "tall": lambda rng, n, dtype: values(rng, (n * n // (4 * _TALL_COLUMNS) + 32, _TALL_COLUMNS), dtype),
    "arrows": lambda rng, n, dtype: values(rng, (2, n * n // 3, 3), dtype),
    **{
        f"stack{side}": lambda rng, n, dtype, side=side: _definite(rng, _count(n), side, dtype).ravel()
        for side in _SIDES
    },
    "sides": lambda rng, n, dtype: values(rng, _count(n) * max(_SIDES), dtype),
}


def _on_stack(name, side, tolerance=1e-4):
    def run(xp, stack, sides):
        matrices = stack.reshape(-1, side, side)
        given = [sides[: len(matrices) * side].reshape(-1, side, 1)] if name == "solve" else []
        return getattr(xp.linalg, name)(matrices, *given)

    call = {
        3: lambda xp, stack3, sides: run(xp, stack3, sides),
        8: lambda xp, stack8, sides: run(xp, stack8, sides),
        16: lambda xp, stack16, sides: run(xp, stack16, sides),
        32: lambda xp, stack32, sides: run(xp, stack32, sides),
    }[side]
    return Case(f"linalg.{name} stack {side}", call, _REAL, tolerance=tolerance, has_own_target=True)


def _alone(name, call, dtypes=_REAL, tolerance=1e-4, **peers):
    return Case(f"linalg.{name}", call, dtypes, peers, tolerance=tolerance, has_own_target=True)


def _corner(flat, n, side):
    return flat.reshape(n, n)[:side, :side]


# The signs of eigenvectors and singular vectors are free, so only their shapes are compared.
_STACKS = [
    *(_on_stack(name, side) for name in ("cholesky", "solve", "inv", "det") for side in _SIDES),
    *(_on_stack(name, side, None) for name in ("eigh", "svd") for side in (3, 16, 32)),
    *(_on_stack(name, 16) for name in ("slogdet", "qr", "eigvalsh")),
    *(_on_stack(name, 8) for name in ("svdvals", "pinv", "matrix_rank", "cond")),
]

_SINGLE = [
    _alone("cholesky", lambda xp, definite, n: xp.linalg.cholesky(definite.reshape(n, n)), _BOTH),
    _alone("solve", lambda xp, shuffled, row, n: xp.linalg.solve(shuffled.reshape(n, n), row), _BOTH),
    _alone(
        "solve quarter",
        lambda xp, definite, x, n: xp.linalg.solve(*(_corner(m, n, n // 4) for m in (definite, x))),
    ),
    _alone("inv", lambda xp, shuffled, n: xp.linalg.inv(shuffled.reshape(n, n))),
    _alone("qr quarter", lambda xp, flat, n: xp.linalg.qr(_corner(flat, n, n // 4)), tolerance=1e-3),
    _alone("qr tall", lambda xp, tall: xp.linalg.qr(tall)),
    _alone("svd tall", lambda xp, tall: xp.linalg.svd(tall, full_matrices=False), tolerance=None),
    _alone(
        "lstsq", lambda xp, tall: xp.linalg.lstsq(tall[:, 1:], tall[:, :1], rcond=None)[0], tolerance=1e-3
    ),
    _alone("eig", lambda xp, flat, n: xp.linalg.eig(_corner(flat, n, 64)), tolerance=None, cupy=None),
    _alone("eigvals", lambda xp, flat, n: xp.linalg.eigvals(_corner(flat, n, 64)), tolerance=None, cupy=None),
]

_PRODUCTS_AND_NORMS = [
    Case("linalg.cross", lambda xp, arrows: xp.linalg.cross(arrows[0], arrows[1]), _REAL),
    Case("linalg.diagonal", lambda xp, x: xp.linalg.diagonal(x), _REAL, {"cupy": None}, is_view=True),
    Case(
        "linalg.trace",
        lambda xp, x: xp.linalg.trace(x),
        _REAL,
        {"torch": lambda x: x.trace(), "cupy": lambda x: x.trace()},
    ),
    Case(
        "linalg.outer",
        lambda xp, row: xp.linalg.outer(row, row),
        _REAL,
        dict.fromkeys(("torch", "cupy"), lambda xp, row: xp.outer(row, row)),
    ),
    Case("linalg.matrix_power", lambda xp, x: xp.linalg.matrix_power(x, 3), _REAL),
    Case("linalg.multi_dot", lambda xp, x, y, row: xp.linalg.multi_dot([x, y, row]), _REAL),
    Case("linalg.norm", lambda xp, x: xp.linalg.norm(x, None, 1), _REAL),
    Case(
        "linalg.vector_norm",
        lambda xp, x: xp.linalg.vector_norm(x),
        _REAL,
        {"cupy": lambda xp, x: xp.linalg.norm(x)},
    ),
    Case(
        "linalg.matrix_norm",
        lambda xp, x: xp.linalg.matrix_norm(x, ord=1),
        _REAL,
        {"cupy": lambda xp, x: xp.linalg.norm(x, 1)},
    ),
]

CASES = _STACKS + _SINGLE + _PRODUCTS_AND_NORMS
