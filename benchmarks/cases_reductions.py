"""Reductions, scans and products."""

from case import FLOATS, NUMBERS, Case, values


def _factors(rng, n, dtype):
    """Their products neither vanish nor overflow."""
    return values(rng, (n, n), dtype, floats=(0.999, 1.001), integers=(1, 2))


INPUTS = {"factors": _factors}


def _over_axes(name, dtypes=NUMBERS):
    return [
        Case(
            f"{name} axis={axis}",
            lambda xp, x, axis=axis: getattr(xp, name)(x, axis=axis),
            dtypes,
            tolerance=1e-3,
        )
        for axis in (None, 0, 1)
    ]


CASES = [
    *(case for name in ("sum", "max", "argmax", "count_nonzero") for case in _over_axes(name)),
    *(case for name in ("mean", "var") for case in _over_axes(name, FLOATS)),
    *_over_axes("any", ("float32", "int64", "bool")),
    Case("sum of short rows", lambda xp, flat: xp.sum(xp.reshape(flat, (-1, 4)), axis=1)),
    Case("sum of few columns", lambda xp, flat: xp.sum(xp.reshape(flat, (-1, 4)), axis=0), tolerance=1e-3),
    Case("min", lambda xp, x: xp.min(x, axis=1)),
    Case("argmin", lambda xp, x: xp.argmin(x, axis=1)),
    Case("all", lambda xp, x: xp.all(x, axis=1), ("float32", "int64", "bool")),
    Case("std", lambda xp, x: xp.std(x, axis=1), FLOATS),
    Case("prod", lambda xp, factors: xp.prod(factors, axis=1)),
    Case("cumulative_sum flat", lambda xp, flat: xp.cumulative_sum(flat), tolerance=1e-3),
    Case("cumulative_sum axis=0", lambda xp, x: xp.cumulative_sum(x, axis=0)),
    Case("cumulative_sum axis=1", lambda xp, x: xp.cumulative_sum(x, axis=1)),
    Case("cumulative_prod", lambda xp, factors: xp.cumulative_prod(factors, axis=1)),
    Case("diff", lambda xp, x: xp.diff(x, axis=1)),
    Case("vecdot", lambda xp, x, y: xp.vecdot(x, y)),
    Case("linalg.vecdot", lambda xp, x, y: xp.linalg.vecdot(x, y), ("float32",), {"cupy": None}),
    Case("linalg.matmul", lambda xp, x, row: xp.linalg.matmul(row, x), ("float32",), {"cupy": None}),
    Case("matmul", lambda x, y: x @ y, ("float32",), has_own_target=True),
    Case("matmul of halves", lambda x, y: x @ y, ("float16",), has_own_target=True),
    Case("matmul of integers", lambda x, y: x[:512] @ y, ("int64", "uint8")),
    Case("matmul by a vector", lambda x, row: x @ row, ("float32", "int64")),
    Case("tensordot", lambda xp, x, y: xp.tensordot(x, y, axes=1), ("float32",)),
]
