"""On NumPy, the primitives that gather and scatter by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.indexed import Gather, Indexed, Join, JoinRows, Scatter, TrustedGather


def _check(op: Indexed, indices: Sequence[HostArray]) -> None:
    if op.bounds is not None:
        for which, (index, (_, size)) in enumerate(zip(indices, op.bounds.axes)):
            for extreme in (int(index.max()), int(index.min())):
                if not -size <= extreme < size:
                    raise op.bounds.error(which, extreme)


def _as_key(
    op: Indexed, x: HostArray, indices: Sequence[HostArray]
) -> tuple[HostArray, list[HostArray], list[int]]:
    """A view of `x`, a key for it, and the axes of the region in the order in which they then come.

    Axes along which no index changes stay out of the key, so that NumPy copies whole rows.
    """
    rank = len(op.region)
    rows = [axis for axis in range(rank) if all(index.shape[axis] == 1 for index in indices)]
    picked = [axis for axis in range(rank) if axis not in rows]
    ranges = np.ix_(*(np.arange(x.shape[axis]) for axis in picked))
    key = [along for along in ranges if along.size > 1] + [index.squeeze(tuple(rows)) for index in indices]
    view = x.transpose(*picked, *range(rank, x.ndim), *rows)
    return view.squeeze(tuple(at for at, along in enumerate(ranges) if along.size == 1)), key, picked + rows


def _taken(x: HostArray, index: HostArray) -> HostArray | None:
    """The gather as NumPy's `take`, if it is one: that is faster, but would copy a strided array whole."""
    picked = [axis for axis, n in enumerate(index.shape) if n > 1]
    first, end = (picked[0], picked[-1] + 1) if picked else (0, 0)
    if any(n > 1 for n in x.shape[first:end]) or len(picked) < end - first:
        return None
    view = np.moveaxis(x.squeeze(tuple(picked)), -1, first)
    if not view.flags.c_contiguous:
        return None
    return view.take(index.ravel(), first).reshape(tuple(map(max, x.shape, index.shape)))


def run_gather(op: Gather, x: HostArray, *indices: HostArray) -> HostArray:
    _check(op, indices)
    result = _taken(x, indices[0]) if len(indices) == 1 else None
    if result is None:
        view, key, order = _as_key(op, x, indices)
        result = np.asarray(view[tuple(key)]).transpose(np.argsort(order))
    return result if result.shape == op.region else np.broadcast_to(result, op.region).copy()


def run_scatter(op: Scatter, target: HostArray, value: HostArray, *indices: HostArray) -> None:
    """This device raises a fault at once, so it has no guards."""
    _check(op, indices)
    view, key, order = _as_key(op, target, indices)
    value = value.transpose(order)
    if op.has_rivals:
        # NumPy writes in the order in which the operands lie in memory, unless they have one axis.
        picked = np.broadcast_shapes(*(part.shape for part in key))
        key = [np.broadcast_to(part, picked).ravel() for part in key]
        rows = value.shape[len(picked) :]
        value = np.ascontiguousarray(np.broadcast_to(value, picked + rows)).reshape(-1, *rows)
    view[tuple(key)] = value


def run_join(op: Join, *pieces: HostArray) -> HostArray:
    result = np.empty(op.shape, op.storage.dtype)
    for place, piece in zip(op.places, pieces):
        strides = [stride * result.itemsize for stride in place.strides]
        np.ndarray(place.shape, result.dtype, result, place.offset * result.itemsize, strides)[...] = piece
    return result


RUNNERS: dict[type, Any] = {
    Gather: run_gather,
    Join: run_join,
    JoinRows: run_join,
    Scatter: run_scatter,
    TrustedGather: run_gather,
}
