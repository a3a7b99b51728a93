"""Writes to arrays and their views."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from .._array import Array
from .._core import dtypes
from .._core.interrupts import uninterrupted
from .._core.storage import Storage, storage_for_moved
from .._core.view import MEMO_SIZE, Shape, View, dense
from .._engine.recorder import current_recorder
from .._graph.nodes import Call, Check, call_of, open_checks
from .._graph.primitives import Assign, copying
from . import creation, manipulation, mapping
from .host_data import read_back
from .recording import copy_call, copy_of, device_of, device_within, filled, storage_of_array, with_view

#: A value with more open checks than this waits for their verdicts, rather than ask each on the device.
_MAX_GUARDS = 4


def update(target: Array, result: Array) -> Array:
    """The write that ends `target += value` and its kin."""
    if result.dtype is not target.dtype and not np.can_cast(result.dtype, target.dtype, "same_kind"):
        raise TypeError(
            f"an in-place result of dtype {result.dtype} cannot be kept in an array of {target.dtype}"
        )
    if result._view.shape != target._view.shape:
        raise ValueError(f"an in-place result of shape {result.shape} cannot be kept in shape {target.shape}")
    assign(target, result, "in-place operator")
    return target


def assign(target: Array, value: Any, op: str) -> None:
    """`target[...] = value`. The value is read whole before anything is written."""
    require_writable(target, op)
    cell, view = target._cell, target._view
    value = fitted(as_value_for(target, value, op), view.shape, op)
    if not view.size or (value._cell is cell and value._view is view):
        return
    with target._device.lock:
        if cell.origin:
            with cell.origin.passing_on(target, target._view.covers(cell.node.size)):
                return assign(target, value, op)
        guards = value._cell.node.checks and guards_of(target, value)
        if not guards and not cell.node.skipped_writes:
            return overwrite(target, value)
        if guards:
            value = mapping.apply(mapping.WHERE, all_passed(target, guards), value, target)
        skip_on_fault(target, guards, lambda: overwrite(target, value))


def assign_where(target: Array, mask: Any, value: Array, op: str) -> None:
    """`target[...] = where(mask, value, target)`, with no other write between its read and its own."""
    require_writable(target, op)
    with target._device.lock:
        if origin := target._cell.origin:
            with origin.passing_on(target, replaces_all=False):
                return assign_where(target, mask, value, op)
        assign(target, mapping.apply(mapping.WHERE, mask, value, target), op)


@contextmanager
def flattened(target: Array, op: str) -> Iterator[Array]:
    """`target` along one axis, to be written. A copy is written back before any other thread can write."""
    require_writable(target, op)
    with target._device.lock:
        flat = manipulation.reshape(target, -1)
        yield flat
        if flat._cell is not target._cell:
            assign(target, manipulation.reshape(flat, target.shape), op)


def written_on_host(op: str, target: Any, *arguments: Any, **options: Any) -> bool:
    """If the target is a NumPy array, let NumPy's function of that name write to it."""
    if not isinstance(target, Array | np.ndarray):
        raise TypeError(f"{op}: writes to a gputensor or NumPy array, got {type(target).__name__}")
    if not isinstance(target, Array):
        options = {name: read_back(value) for name, value in options.items()}
        getattr(np, op)(target, *map(read_back, arguments), **options)
    return not isinstance(target, Array)


def is_writable(x: Array) -> bool:
    return not (x._is_read_only or x._view.repeats_elements)


def require_writable(target: Array, op: str) -> None:
    if not is_writable(target):
        raise ValueError(
            f"{op}: the target is read-only, as a broadcast view and the imag of a real array are; "
            "write to a copy of it"
        )


def as_value_for(target: Array, value: Any, op: str) -> Array:
    """`value` as an array of the target's dtype, on its device."""
    device = target._device
    if isinstance(value, Array):
        if value._device is not device:
            device_of(op, target, value)
        return value if value.dtype is target.dtype else creation.cast(value, target.dtype)
    if isinstance(value, np.number | np.bool_) and value.dtype != target.dtype:
        value = value.item()  # So that one which does not fit raises, rather than wraps.
    if isinstance(value, bool | int | float | complex | np.number | np.bool_):
        try:
            return filled(device, (), value, target.dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"{op}: an array of {target.dtype} cannot hold {value!r}: {error}") from None
    return creation.as_array(value, device_within(op, target, value), op, target.dtype)


def fitted(value: Array, shape: Shape, op: str) -> Array:
    """`value` broadcast to `shape`. As in NumPy, it may have surplus leading axes of size 1."""
    if value._view.shape == shape:
        return value
    surplus = value.ndim - len(shape)
    if surplus > 0 and value.shape[:surplus] == (1,) * surplus:
        value = with_view(value, value._view.split(value.shape[surplus:]))
    return manipulation.stretched(value, shape, op)


def guards_of(target: Array, *sources: Array) -> tuple[Check, ...]:
    """The checks that could still void a source. If one fails, a write from them must be skipped whole."""
    checks = [check for source in sources for check in source._cell.node.checks]
    if not checks:
        return ()
    own = set(target._cell.node.checks)
    checks = [check for check in checks if check not in own]
    if len(open_checks(checks)) > _MAX_GUARDS and not current_recorder():
        target._device.synchronize()
    return open_checks(checks)


def all_passed(like: Array, checks: tuple[Check, ...]) -> Array:
    """A 0-d boolean on the device of `like`: whether none of the checks found a fault."""
    device = like._device
    result = filled(device, (), True, dtypes.bool_)
    for check in checks:
        passed = Array(device, device.ask(check), dense(()))
        result = mapping.apply(mapping.WHERE, passed, result, passed)
    return result


def skip_on_fault(target: Array, guards: tuple[Check, ...], write: Callable[[], object]) -> None:
    """Record a write that does nothing if one of `guards` fails, or its own check. Those void nothing."""
    cell = target._cell
    # A failed guard could displace the check that voids the target already.
    voiding, skipped = cell.node.checks if guards else (), cell.node.skipped_writes
    target._device.cut_if_due()
    with uninterrupted:  # Until the last line, the guards do void the target.
        write()
        node = cell.node
        deciding = (*guards, node.check) if node.check else guards
        node.skipped_writes = open_checks(node.skipped_writes + skipped + deciding)
        node.checks = open_checks(check for check in voiding + node.checks if check not in deciding)


def to_be_filled_from(blank: Array, *sources: Array) -> Array:
    """A new array, which a function is about to fill from `sources` and return.

    A fault in one of them would only skip those writes, and leave the blank to be read. Now it voids it.
    """
    node = blank._cell.node
    node.checks = open_checks(check for x in (blank, *sources) for check in x._cell.node.checks)
    return blank


def widen_for(target: Array, value: Array) -> None:
    """Give one-word 64-bit integers their second word, if `value` may need it."""
    cell = target._cell
    storage = storage_for_moved(target.dtype, cell.node.storage, storage_of_array(value))
    if storage.itemsize > cell.node.storage.itemsize:
        target._device.require_room(cell.node.size, storage)
        whole = dense((cell.node.size,))
        target._device.run(call_of(copying(whole.shape, storage), (whole,)), (cell,), into=cell)


def overwrite(target: Array, value: Array) -> None:
    """Write a value of the target's shape and dtype. If a check voids the value, it voids the target."""
    device, cell = target._device, target._cell
    if target._view.covers(cell.node.size):
        # Nothing of the old value is left, so the cell just takes a new one.
        device.run(copy_call(value._view, storage_of_array(value), value.dtype), (value._cell,), into=cell)
        return
    if value._cell.node.storage is not cell.node.storage:
        widen_for(target, value)
    if value._cell is cell:
        value = copy_of(value)  # The planner stores this first if it overlaps the target.
    call = _assign_call(target._view, value._view, cell.node.size, cell.node.storage)
    device.run(call, (cell, value._cell), cell)


@lru_cache(MEMO_SIZE)
def _assign_call(target: View, value: View, size: int, storage: Storage) -> Call:
    # Neighbouring threads should write neighbouring elements, whatever order the view has.
    order = sorted(range(len(target.shape)), key=lambda axis: -abs(target.strides[axis]))
    return call_of(Assign((size,), storage), (target.permute(order), value.permute(order)))
