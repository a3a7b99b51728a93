"""On NumPy, the primitives that gather and scatter by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._graph.indexed import Gather, Indexed, Join, Scatter, TrustedGather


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


def run_gather(op: Gather, x: HostArray, *indices: HostArray) -> HostArray:
    _check(op, indices)
    view, key, order = _as_key(op, x, indices)
    # `take` is faster, but would first copy a strided array whole.
    taken = view.take(key[0], 0) if len(key) == 1 and view.flags.c_contiguous else view[tuple(key)]
    result = np.asarray(taken).transpose(np.argsort(order))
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
    Scatter: run_scatter,
    TrustedGather: run_gather,
}
