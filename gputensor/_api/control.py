"""Deciding when work runs, and looking at devices."""

from __future__ import annotations

from .._array import Array
from .._core.stats import Stats
from .._engine.device import Device
from .._engine.selection import device_names, opened_devices, resolve_device
from .._graph.nodes import Cell

__all__ = ["devices", "evaluate", "free_memory", "stats", "synchronize"]


def evaluate(*arrays: Array) -> None:
    """Start computing the arrays, without waiting. The work runs even if they are then dropped."""
    if len(arrays) == 1 and type(arrays[0]) is Array:
        return arrays[0]._device.evaluate((arrays[0]._cell,))
    cells: dict[Device, list[Cell]] = {}
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"evaluate: takes gputensor arrays, one to an argument, got {type(x).__name__}")
        cells.setdefault(x._device, []).append(x._cell)
    for device, on_device in cells.items():
        device.evaluate(on_device)


def synchronize(device: Device | str | None = None) -> None:
    """Run all pending work, on one device or on all that are open, and wait until it is done."""
    for target in opened_devices() if device is None else [resolve_device(device)]:
        target.synchronize()


def devices() -> list[Device]:
    """The devices of this machine, best first. Each is accepted wherever `device=` is."""
    return [resolve_device(name) for name in device_names()]


def free_memory(device: Device | str | None = None) -> None:
    """Give the buffers kept for reuse back to the driver, on one device or on all that are open."""
    for target in opened_devices() if device is None else [resolve_device(device)]:
        target.free_memory()


def stats(device: Device | str | None = None) -> Stats:
    """A snapshot of the counters of a device, by default the default one."""
    return resolve_device(device).stats()
