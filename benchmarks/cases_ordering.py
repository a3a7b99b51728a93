"""Sorting, searching and sets."""

import numpy as np
from case import Case, values

INPUTS = {
    "ascending": lambda rng, n, dtype: np.sort(values(rng, 16 * n, dtype)),
    "labels": lambda rng, n, dtype: values(rng, (n, n), "int16").astype(dtype),
    "wanted": lambda rng, n, dtype: values(rng, n // 4, "int16").astype(dtype),
}

CASES = [
    Case("sort flat", lambda xp, flat: xp.sort(flat)),
    Case("sort rows", lambda xp, x: xp.sort(x, axis=1)),
    Case("argsort flat", lambda xp, flat: xp.argsort(flat, stable=True)),
    Case("argsort rows", lambda xp, x: xp.argsort(x, axis=1, stable=True)),
    Case("searchsorted", lambda xp, ascending, x: xp.searchsorted(ascending, x)),
    Case("nonzero", lambda xp, x: xp.nonzero(x), ("float32", "int64", "bool")),
    Case("isin", lambda xp, labels, wanted: xp.isin(labels, wanted)),
    # The standard leaves the order of the values open.
    Case("unique_values", lambda xp, labels: xp.sort(xp.unique_values(labels))),
    Case("unique_counts", lambda xp, labels: xp.unique_counts(labels)),
    Case("unique_inverse", lambda xp, labels: xp.unique_inverse(labels)),
    Case("unique_all", lambda xp, labels: xp.unique_all(labels)),
]
