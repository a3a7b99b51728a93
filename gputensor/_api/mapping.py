"""Recording an elementwise function: promotion, broadcasting and scalars, in one memoised lookup."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.dtypes import DType
from .._core.storage import Storage, storage_for_moved, storage_of
from .._core.view import MEMO_SIZE, dense
from .._engine.device import Device
from .._engine.selection import resolve_device
from .._graph.nodes import Call, call_of
from .._graph.primitives import Map
from . import creation
from .arguments import broadcast_shapes
from .host_data import has_doubles, holds_arrays
from .recording import copy_of, device_within, filled, require, scalar_cell

_KIND_NAMES = {"b": "boolean", "i": "integer", "u": "integer", "f": "real floating", "c": "complex"}


@dataclass(frozen=True, eq=False)
class Function:
    """An elementwise function: `<name>_<type>` in wgsl/functions, and `<name>` on NumPy."""

    name: str
    #: The dtype kinds that it is defined for, once its operands are promoted.
    kinds: str
    #: Whether integers are first promoted to floats, as in division.
    is_floating: bool = False
    #: The result's dtype, from that of the promoted operands.
    result: Callable[[DType], DType] = lambda dtype: dtype
    #: Whether the first operand is a condition and the result is one of the others, unchanged.
    selects: bool = False
    #: The kinds that it leaves as they are, as `floor` does integers.
    keeps: str = ""
    #: What booleans become first, if it does arithmetic on them.
    bools_as: DType = dtypes.bool_
    #: Whether it takes only the truth of each operand.
    is_logical: bool = False
    #: The same comparison of Python integers, if it is one. Integers compare exactly, whatever their dtypes.
    comparison: Callable[[int, int], bool] | None = None
    #: The name to use for float16, if computing in float32 and rounding will not do.
    half_name: str | None = None
    #: The name that errors give, if users know it by another.
    public_name: str | None = None

    def __str__(self) -> str:
        return self.public_name or self.name


#: The call, the dtypes that it takes its operands in, which of those are Python scalars, and whether a wide
#: integer becomes a float32 for want of float64. A plain tuple unpacks faster than a named one.
_Recipe = tuple[Call, tuple[DType, ...], tuple[int, ...], bool]


def apply(function: Function, *operands: Any) -> Array:
    device: Device | None = None
    # Two items for each operand: an array's view and storage, or None and a Python scalar's type.
    signature: tuple[Any, ...] = ()
    cells = []
    for operand in operands:
        kind = type(operand)
        if kind is Array and (device is None or operand._device is device):
            device = operand._device
            cell = operand._cell
            signature += (operand._view, cell.node.storage)
            cells.append(cell)
        elif kind in dtypes.DEFAULTS:
            signature += (None, kind)
            cells.append(operand)
        else:
            return _apply_to_any(function, operands)
    if device is None:
        return _apply_to_any(function, operands)
    call, operand_dtypes, scalars, may_round = _recipe(function, device.has_float64, signature)
    if may_round:
        return apply(
            function, *(to_float(x, dtype, str(function)) for x, dtype in zip(operands, operand_dtypes))
        )
    try:
        for position in scalars:
            cells[position] = scalar_cell(cells[position], operand_dtypes[position])
    except OverflowError as error:
        if function.comparison is None or operand_dtypes[0].kind not in "iu":
            raise OverflowError(
                f"{function}: {error}; convert the array to a wider dtype with astype"
            ) from None
        # The integer lies beyond every element, so each compares with it as 0 does.
        verdict = function.comparison(*(0 if type(x) is Array else x for x in operands))
        return filled(device, call.op.shape, verdict, dtypes.bool_)
    return Array(device, device.run(call, cells), call.result)


def _apply_to_any(function: Function, operands: tuple[Any, ...]) -> Array:
    """Make the operands arrays on one device or Python scalars, and at least one an array."""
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
    return apply(function, *converted)


@lru_cache(MEMO_SIZE)
def _recipe(function: Function, has_float64: bool, signature: tuple[Any, ...]) -> _Recipe:
    views, forms = [view or dense(()) for view in signature[::2]], signature[1::2]
    types = [form.dtype if isinstance(form, Storage) else form for form in forms]
    promoted = types[function.selects :]
    dtype = _common_dtype(function, promoted, has_float64)
    name, operand_dtypes = function.name, (dtypes.bool_,) * function.selects + (dtype,) * len(promoted)
    if dtype.kind in function.keeps:
        name = "copy"
    elif dtype == dtypes.float16 and function.half_name:
        name = function.half_name
    elif function.comparison and dtype.kind == "f" and all(map(_is_integer_dtype, types)):
        # Only uint64 with a signed integer promotes to a float.
        name, dtype = f"{name}_mixed", dtypes.int64
        operand_dtypes = tuple(dtypes.int64 if source.kind == "i" else dtypes.uint64 for source in types)

    storage = storage_of(function.result(dtype))
    moved = forms[function.selects :]
    if (function.selects or name == "copy") and all(isinstance(form, Storage) for form in moved):
        storage = storage_for_moved(dtype, *moved)
    shape = broadcast_shapes(str(function), *(view.shape for view in views))
    op = Map(shape, storage, name, operand_dtypes)
    may_round = any(isinstance(source, np.dtype) and _may_round(source, dtype) for source in promoted)
    call = call_of(op, tuple(view.broadcast_to(shape) for view in views))
    scalars = tuple(position for position, form in enumerate(forms) if isinstance(form, type))
    return call, operand_dtypes, scalars, may_round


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


def _is_integer_dtype(item: object) -> bool:
    return isinstance(item, np.dtype) and item.kind in "iu"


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


def to_bool(dtype: DType) -> DType:
    return dtypes.bool_


def to_complex(dtype: DType) -> DType:
    return dtypes.promote(dtype, complex)


def to_real(dtype: DType) -> DType:
    return np.finfo(dtype).dtype if dtype.kind == "c" else dtype


EQUAL = Function("equal", "biufc", result=to_bool, comparison=operator.eq)
WHERE = Function("where", "biufc", selects=True)
