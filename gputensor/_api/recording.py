"""Recording primitives on arrays: the few steps that every public function ends in."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from math import prod
from operator import attrgetter
from struct import Struct
from typing import Any

import numpy as np

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.dtypes import DType
from .._core.storage import Storage, storage_for_moved, storage_for_range, storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._engine.device import Device
from .._graph.nodes import Call, Cell, Leaf, Node, call_of
from .._graph.primitives import Primitive, Require, copying
from .host_data import holds_arrays, leaves_of

_VIEW, _CELL = attrgetter("_view"), attrgetter("_cell")


def record(op: Primitive, *operands: Array) -> Array:
    """The operands are on one device; `device_of` checks that."""
    views, cells = [], []
    for x in operands:
        views.append(x._view)
        cells.append(x._cell)
    call, device = call_of(op, tuple(views)), operands[0]._device
    return new_array(device, device.run(call, cells), call.result)


def run(call: Call, *operands: Array) -> Array:
    """Like `record`, for a caller that has memoised the call."""
    device = operands[0]._device
    return new_array(device, device.run(call, [x._cell for x in operands]), call.result)


def record_with_siblings(op: Primitive, *operands: Array) -> list[Array]:
    call = call_of(op, tuple(map(_VIEW, operands)))
    device = operands[0]._device
    cells = device.run_with_siblings(call, tuple(map(_CELL, operands)))
    shapes = [op.shape, *(shape for shape, _ in op.siblings)]
    return [Array(device, cell, dense(shape)) for cell, shape in zip(cells, shapes)]


def device_of(op: str, *operands: object) -> Device | None:
    """The device of those operands that are arrays of ours."""
    device = None
    for operand in operands:
        if isinstance(operand, Array):
            if device is not None and operand._device is not device:
                raise ValueError(
                    f"{op}: arrays are on {device} and on {operand._device}; move one with to_device"
                )
            device = operand._device
    return device


def device_within(op: str, *values: Any) -> Device | None:
    """`device_of`, which also looks into lists."""
    for value in values:
        if holds_arrays(value):
            return device_of(op, *leaves_of(values))
    return device_of(op, *values)


def with_view(x: Array, view: View) -> Array:
    return new_array(x._device, x._cell, view, x._is_read_only)


def storage_of_array(x: Array) -> Storage:
    return x._cell.node.storage


@lru_cache(MEMO_SIZE)
def copy_call(view: View, source: Storage, dtype: DType) -> Call:
    return call_of(copying(view.shape, storage_for_moved(dtype, source)), (view,))


def copy_of(x: Array, dtype: DType | None = None) -> Array:
    """A dense copy, cast to `dtype`. It costs nothing if it fuses into its reader."""
    source = x._cell.node.storage
    call = copy_call(x._view, source, source.dtype if dtype is None else dtype)
    return new_array(x._device, x._device.run(call, (x._cell,)), call.result)


def as_dense(x: Array) -> Array:
    """`x` itself if it is in row-major order from the start of its buffer, else a copy that is."""
    return x if x._view.is_contiguous and not x._view.offset else copy_of(x)


_SCALAR = Leaf.SCALAR  # Looking up a member of an enum is slow.
#: `struct` rounds as NumPy does, in a tenth of the time. It refuses what would overflow.
_FLOAT_PACKERS = {
    dtype: (storage_of(dtype), Struct(code).pack)
    for dtype, code in ((dtypes.float16, "<e2x"), (dtypes.float32, "<f"), (dtypes.float64, "<d"))
}


def scalar_cell(value: Any, dtype: DType) -> Cell:
    """A value that reaches kernels as a parameter. Only elementwise ops can read it."""
    if type(value) is int:
        return Cell(Node(*_whole_scalar(value, dtype)))
    if type(value) is float and (packer := _FLOAT_PACKERS.get(dtype)):
        try:
            return Cell(Node(packer[0], 1, packer[1](value), _SCALAR))
        except OverflowError:
            pass
    return Cell(Node(*_scalar(value, dtype)))


def _scalar(value: Any, dtype: DType) -> tuple[Storage, int, bytes, Leaf]:
    data = np.array(value, dtype)
    storage = storage_for_range(dtype, int(data), int(data)) if dtype.kind in "iu" else storage_of(dtype)
    return storage, 1, data.tobytes()[: storage.itemsize].ljust(4, b"\0"), Leaf.SCALAR


_whole_scalar = lru_cache(MEMO_SIZE)(_scalar)


_KEPT = (int, float, bool)


class _Scalars(dict[Any, Cell]):
    """The cells of one type of Python number in one dtype. They are shared, so no array may get one."""

    def __init__(self, dtype: DType) -> None:
        self._dtype = dtype

    def __missing__(self, value: Any) -> Cell:
        cell = scalar_cell(value, self._dtype)
        # A zero equals that of the other sign.
        if type(value) in _KEPT and (value or type(value) is not float):
            if len(self) >= MEMO_SIZE:
                self.clear()
            self[value] = cell
        return cell


@cache
def scalar_cells(kind: type, dtype: DType) -> Callable[[Any], Cell]:
    """`scalar_cell` for numbers of this type that go straight to a `Map`."""
    return _Scalars(dtype).__getitem__


def filled(device: Device, shape: Shape, value: Any, dtype: DType) -> Array:
    kind: type = type(value)
    cell = scalar_cells(kind, dtype)(value) if kind in _KEPT else scalar_cell(value, dtype)
    call = _fill_call(shape, cell.node.storage)
    return new_array(device, device.run(call, (cell,)), call.result)


@lru_cache(MEMO_SIZE)
def _fill_call(shape: Shape, storage: Storage) -> Call:
    return copy_call(dense(()).broadcast_to(shape), storage, storage.dtype)


_POSITION = storage_of(dtypes.uint32)


def positions_cell(size: int) -> Cell:
    """Elements that are each their own index. Only elementwise ops can read it."""
    return Cell(Node(_POSITION, size, None, Leaf.POSITIONS))


def positions(device: Device, shape: Shape, dtype: DType = dtypes.int64) -> Array:
    """0, 1, 2, ... in row-major order, computed wherever it is read."""
    if prod(shape) > MAX_ELEMENTS:
        raise MemoryError(f"an array has at most {MAX_ELEMENTS:,} elements, got {prod(shape):,}")
    return copy_of(Array(device, positions_cell(prod(shape)), dense(shape)), dtype)


def require(condition: Array, error: type[Exception], message: str) -> Array:
    """The 0-d boolean `condition`. If it is false, reading anything computed from the result raises."""
    return record(Require((), storage_of(dtypes.bool_), error, message), condition)
