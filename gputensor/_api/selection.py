"""Taking and putting elements by index arrays."""

from __future__ import annotations

from typing import Any, Literal

from .._array import Array
from .._core import dtypes
from . import creation, indexed, manipulation, writing
from .arguments import as_axis, as_choice
from .recording import device_of

__all__ = ["put_along_axis", "take", "take_along_axis"]


def in_bounds(indices: Any, size: int, mode: str, op: str) -> Any:
    """The indices wrapped around or clipped to an axis of `size`, if `mode` asks for that."""
    if as_choice(mode, ("raise", "wrap", "clip"), "mode", op) == "raise" or not size:
        return indices
    given = creation.indices_from(indices, op)
    if given.dtype.kind not in "iu":
        return indices  # For whoever uses them to refuse.
    highest = dtypes.range_of(given.dtype)[1]
    if mode == "clip":
        given = given.clip(0, min(size - 1, highest))
    elif size <= highest:  # Or else each is in bounds already, counted from one end or the other.
        given = given % size
    return given.astype(dtypes.uint32) if given.dtype.itemsize > 4 else given


def _operands(
    x: Any, indices: Any, axis: int | None, op: str, mode: str = "raise"
) -> tuple[Array, indexed.Index]:
    x, number = manipulation.flat_or_along(creation.as_array(x, device_of(op, x, indices), op), axis, op)
    size = x.shape[number]
    return x, indexed.as_index(in_bounds(indices, size, mode, op), x, number, size, op)


def take(
    x: Array, /, indices: Any, axis: int | None = None, *, mode: Literal["raise", "wrap", "clip"] = "raise"
) -> Array:
    """The slices of `x` at `indices` along `axis`, or with None the elements of the flattened array.

    An index that is on the device and out of bounds raises IndexError when the result is read,
    unless `mode` wraps it around or clips it to the axis.

    >>> gt.take(gt.asarray([10, 20, 30]), gt.asarray([2, 0, -1])).tolist()
    [30, 10, 30]
    """
    x, index = _operands(x, indices, axis, "take", mode)
    return indexed.read(indexed.select(x, {index.axis: index}, index.axis, "take"))


def take_along_axis(x: Array, /, indices: Any, axis: int | None = -1) -> Array:
    """From each line of `x` along `axis`, the elements at that line's `indices`.

    >>> gt.take_along_axis(gt.asarray([[1, 2], [3, 4]]), gt.asarray([[1], [0]])).tolist()
    [[2], [3]]
    """
    x, index = _operands(x, indices, axis, "take_along_axis")
    return indexed.read(indexed.select_along(x, index, "take_along_axis"))


def put_along_axis(x: Any, /, indices: Any, values: Any, axis: int | None = -1) -> None:
    """Write `values` where `take_along_axis` would read. Among duplicate indices the last wins."""
    op = "put_along_axis"
    if not isinstance(x, Array):
        writing.written_on_host(op, x, creation.indices_from(indices, op), values, axis)
    elif axis is None:
        with writing.flattened(x, op) as flat:
            put_along_axis(flat, indices, values, 0)
    else:
        number = as_axis(axis, x.ndim, op)
        index = indexed.as_index(indices, x, number, x.shape[number], op)
        indexed.write(indexed.select_along(x, index, op), values)
