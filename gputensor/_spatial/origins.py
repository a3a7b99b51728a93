"""Indices remember the pool that made them, until they are written."""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from .._array import Array
from .._core.dtypes import HostArray
from .._core.view import dense
from .._engine.recorder import look_up
from .._graph.nodes import Cell
from .._graph.spatial import MaxPool

_KEY = "max_pool"
#: By the id of a living NumPy array: its pool, and the sum of its elements, which shows most writes.
_on_host: dict[int, tuple[MaxPool, int]] = {}


def remember(indices: Array | HostArray, pool: MaxPool) -> None:
    if isinstance(indices, Array):
        indices._cell.remember(_KEY, pool)
    else:
        _on_host[id(indices)] = (pool, int(indices.sum()))
        weakref.finalize(indices, _on_host.pop, id(indices))


def origin_of(indices: Any) -> MaxPool | None:
    """Only an array of ours is sure to be unchanged."""
    if isinstance(indices, Array):
        pool = look_up(indices._device, indices._cell, _recall)
        return pool if pool and indices._view is dense(pool.shape) else None
    if isinstance(indices, np.ndarray) and id(indices) in _on_host:
        pool, total = _on_host[id(indices)]
        return pool if indices.shape == pool.shape and indices.sum() == total else None
    return None


def _recall(indices: Cell) -> MaxPool | None:
    return indices.recall(_KEY)  # type: ignore[no-any-return]
