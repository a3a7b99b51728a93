"""Recording an elementwise function: promotion, broadcasting and scalars, in one memoised lookup."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .._array import Array, new_array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import Storage, storage_for_moved, storage_of
from .._core.view import MEMO_SIZE, View, dense
from .._engine.device import Device
from .._engine.selection import resolve_device
from .._graph.nodes import Call, Cell, call_of
from .._graph.primitives import Map
from . import creation
from .arguments import broadcast_shapes
from .functions import EQUAL, Function
from .host_data import has_doubles, holds_arrays
from .recording import copy_of, device_within, filled, require, scalar_cells

_KIND_NAMES = {"b": "boolean", "i": "integer", "u": "integer", "f": "real floating", "c": "complex"}


#: Stands for the operands that a function does not take.
_ABSENT: Any = object()
#: The call and its device, and for each Python scalar its position and what makes a cell of it.
#: A plain tuple unpacks faster than a named one.
_Recipe = tuple[Call, Device, tuple[tuple[int, Callable[[Any], Cell]], ...]]


def apply(function: Function, x: Any, y: Any = _ABSENT, z: Any = _ABSENT) -> Array:
    # Most of a script's time on the host is spent here, so one or two operands do without a loop.
    cells: list[Any]
    if z is not _ABSENT:
        signature: tuple[Any, ...] = (function,)
        cells = []
        for one in (x, y, z):
            is_array = type(one) is Array
            signature += (one._view, one._cell.node.storage, one._device) if is_array else (type(one),)
            cells.append(one._cell if is_array else one)
        recipe = _recipe(*signature)
    elif type(x) is not Array:
        cells, recipe = [x, y], None
        if type(y) is Array:
            cells[1] = y._cell
            recipe = _recipe(function, type(x), y._view, y._cell.node.storage, y._device)
    elif type(y) is Array:
        a, b = cells = [x._cell, y._cell]
        recipe = _recipe(function, x._view, a.node.storage, x._device, y._view, b.node.storage, y._device)
    elif y is _ABSENT:
        cells = [x._cell]
        recipe = _recipe(function, x._view, x._cell.node.storage, x._device)
    else:
        cells = [x._cell, y]
        recipe = _recipe(function, x._view, x._cell.node.storage, x._device, type(y))
    if recipe is None:
        return _apply_to_any(function, tuple(one for one in (x, y, z) if one is not _ABSENT))
    call, device, scalars = recipe
    try:
        for position, cell_of in scalars:
            cells[position] = cell_of(cells[position])
    except OverflowError as error:
        return _apply_beyond_range(function, call, device, (x, y), error)
    return new_array(device, device.run(call, cells), call.result)


def _apply_beyond_range(
    function: Function, call: Call, device: Device, operands: tuple[Any, ...], error: OverflowError
) -> Array:
    """A Python integer that the operands' dtype cannot hold can only be compared."""
    assert isinstance(call.op, Map)
    if function.comparison is None or call.op.operand_dtypes[0].kind not in "iu":
        raise OverflowError(f"{function}: {error}; convert the array to a wider dtype with astype") from None
    # It lies beyond every element, so each compares with it as 0 does.
    verdict = function.comparison(*(0 if type(x) is Array else x for x in operands))
    return filled(device, call.op.shape, verdict, dtypes.bool_)


def _apply_to_any(function: Function, operands: tuple[Any, ...]) -> Array:
    """Make the operands arrays on one device or Python scalars, at least one an array, and none rounded."""
    device = resolve_device(device_within(str(function), *operands))
    is_double = has_doubles(operands)

    def normalised(operand: Any) -> Any:
        for kind in dtypes.DEFAULTS:  # np.float64 is a float, and np.complex128 a complex.
            if isinstance(operand, kind):
                return kind(operand)
        if isinstance(operand, np.generic):
            return creation.full((), operand.item(), operand.dtype, device=device)
        if is_double and isinstance(operand, list | tuple) and not holds_arrays(operand):
            operand = np.asarray(operand)
        return creation.as_array(operand, device, str(function))

    converted = [normalised(operand) for operand in operands]
    if not any(isinstance(operand, Array) for operand in converted):
        converted = [creation.full((), operand, device=device) for operand in converted]
    types = [x.dtype if isinstance(x, Array) else type(x) for x in converted]
    dtype, first = _common_dtype(function, types[function.selects :], device.has_float64), function.selects
    if not _compares_mixed_integers(function, types, dtype):
        converted[first:] = [to_float(x, dtype, str(function)) for x in converted[first:]]
    return apply(function, *converted)


def _make_recipe(function: Function, *signature: Any) -> _Recipe | None:
    """The signature has the view, storage and device of each array, and the type of any other operand.

    There is no recipe unless the operands are as `_apply_to_any` leaves them.
    """
    views = [item if type(item) is View else dense(()) for item in signature if isinstance(item, View | type)]
    forms: list[Any] = [item for item in signature if isinstance(item, Storage | type)]
    devices = {item for item in signature if isinstance(item, Device)}
    if len(devices) != 1 or not all(isinstance(form, Storage) or form in dtypes.DEFAULTS for form in forms):
        return None
    device = devices.pop()
    types = [form.dtype if isinstance(form, Storage) else form for form in forms]
    promoted = types[function.selects :]
    dtype = _common_dtype(function, promoted, device.has_float64)
    name, operand_dtypes = function.name, (dtypes.bool_,) * function.selects + (dtype,) * len(promoted)
    if dtype.kind in function.keeps:
        name = "copy"
    elif dtype == dtypes.float16 and function.half_name:
        name = function.half_name
    elif _compares_mixed_integers(function, types, dtype):
        name, dtype = f"{name}_mixed", dtypes.int64
        operand_dtypes = tuple(dtypes.int64 if source.kind == "i" else dtypes.uint64 for source in types)

    storage = storage_of(function.result(dtype))
    moved = forms[function.selects :]
    if (function.selects or name == "copy") and all(isinstance(form, Storage) for form in moved):
        storage = storage_for_moved(dtype, *moved)
    shape = broadcast_shapes(str(function), *(view.shape for view in views))
    if any(isinstance(source, np.dtype) and _may_round(source, dtype) for source in promoted):
        return None
    call = call_of(Map(shape, storage, name, operand_dtypes), tuple(one.broadcast_to(shape) for one in views))
    scalars = [
        (position, scalar_cells(form, operand_dtypes[position]))
        for position, form in enumerate(forms)
        if isinstance(form, type)
    ]
    return call, device, tuple(scalars)


_recipe: Callable[..., _Recipe | None] = lru_cache(MEMO_SIZE)(_make_recipe)


def _common_dtype(function: Function, types: list[Any], has_float64: bool) -> DType:
    if function.is_logical:
        return dtypes.bool_
    dtype = dtypes.promote(*types, *[float] * function.is_floating, has_float64=has_float64)
    if dtype == dtypes.bool_:
        dtype = function.bools_as
    if dtype.kind not in function.kinds:
        allowed = " or ".join(dict.fromkeys(_KIND_NAMES[kind] for kind in function.kinds))
        given = " and ".join(item.__name__ if isinstance(item, type) else item.name for item in types)
        if len(types) > 1:
            given += f", which promote to {dtype}"
        raise TypeError(f"{function}: takes {allowed} arrays, got {given}; convert with astype")
    return dtype


def _compares_mixed_integers(function: Function, types: list[Any], common: DType) -> bool:
    """uint64 and a signed integer promote to a float, but are compared as they are."""
    are_integers = all(isinstance(item, np.dtype) and item.kind in "iu" for item in types)
    return function.comparison is not None and common.kind == "f" and are_integers


def _may_round(source: DType, target: DType) -> bool:
    return source.kind in "iu" and source.itemsize >= 4 and target in (dtypes.float32, dtypes.complex64)


def to_float(x: Any, dtype: DType, op: str) -> Any:
    """An integer array that promotion would round, as `dtype`, with a check that it did not. Else `x`."""
    if not isinstance(x, Array) or not _may_round(x.dtype, dtype):
        return x
    rounded = copy_of(x, dtypes.float32)
    wide = dtypes.uint64 if x.dtype.kind == "u" else dtypes.int64
    is_exact = apply(EQUAL, copy_of(rounded, wide), copy_of(x, wide)).all()
    message = (
        f"{op}: this device has no float64, and float32 cannot hold every value of the {x.dtype} operand. "
        "Round it explicitly with astype(x, float32)"
    )
    return apply(WHERE, require(is_exact, ValueError, message), rounded, rounded)


def to_complex(dtype: DType) -> DType:
    return dtypes.promote(dtype, complex)


def to_real(dtype: DType) -> DType:
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


WHERE = Function("where", "biufc", selects=True)
