"""Sharing devices and buffers with other wgpu code. wgpu is imported only when one of these is called."""

from __future__ import annotations

from math import prod
from typing import Any

from .._api import creation
from .._api.arguments import as_device_dtype, as_shape
from .._api.writing import require_writable
from .._array import Array
from .._core.storage import WORD_BYTES, storage_of
from .._core.view import dense, round_up
from .._engine.device import Device
from .._engine.selection import resolve_device

__all__ = ["from_wgpu", "from_wgpu_device", "to_wgpu", "to_wgpu_device"]


def to_wgpu_device(device: Device | str | None = None, /) -> Any:
    """The `wgpu.GPUDevice` behind a device, by default the default one."""
    return _on_webgpu(resolve_device(device), "to_wgpu_device").wgpu_device


def from_wgpu_device(wgpu_device: Any, /) -> Device:
    """A device, for `device=`, that computes on a `wgpu.GPUDevice` of other code, such as pygfx's.

    It uses the features that the `wgpu.GPUDevice` was opened with, so it may lack float64.
    """
    from .._engine import sharing

    if not isinstance(wgpu_device, sharing.GPUDevice):
        raise TypeError(f"from_wgpu_device: takes a wgpu.GPUDevice, got {type(wgpu_device).__name__}")
    return sharing.device_around(wgpu_device)


def to_wgpu(x: Array, /) -> Any:
    """The `wgpu.GPUBuffer` that holds the elements of `x` from now on, row-major and with NumPy's bytes.

    Writes to `x` go to that buffer, and what other code writes there shows in `x`. To keep both in the
    order of the program, each op on `x` is submitted at once.
    """
    if not isinstance(x, Array):
        raise TypeError(f"to_wgpu: takes a gputensor array, got {type(x).__name__}")
    device = _on_webgpu(x._device, "to_wgpu")
    if not x.size:
        raise ValueError(f"to_wgpu: wgpu cannot bind an empty buffer, got shape {x.shape}")
    from .._engine import sharing

    size = x._cell.node.size
    padding = (size - x.size) * x.itemsize
    if isinstance(x._cell, sharing.SharedCell) and padding < WORD_BYTES:
        size = x.size  # As `from_wgpu` made it.
    if not x._view.covers(size):
        raise ValueError(
            "to_wgpu: x is a slice, transpose or broadcast of another array; share that one, or x.copy()"
        )
    require_writable(x, "to_wgpu")
    return sharing.as_sharing(device).export(x._as_variable()._cell)


def from_wgpu(buffer: Any, /, shape: Any = None, dtype: Any = "float32", *, copy: bool = False) -> Array:
    """An array whose elements are the start of a `wgpu.GPUBuffer`, on that buffer's device.

    The two share memory, as after `to_wgpu`; the buffer needs the usages STORAGE, COPY_SRC and COPY_DST.
    With `copy=True` the array is a snapshot, made on the device, and COPY_DST is not needed. Without a shape,
    it is a vector over the whole buffer.
    """
    from .._engine import sharing

    if not isinstance(buffer, sharing.GPUBuffer):
        raise TypeError(f"from_wgpu: takes a wgpu.GPUBuffer, got {type(buffer).__name__}")
    if missing := sharing.missing_usages(buffer, copy):
        advice = ", or pass copy=True" if missing == ["COPY_DST"] else ""
        raise ValueError(f"from_wgpu: the buffer needs the usage {' and '.join(missing)}; add that{advice}")
    device = sharing.as_sharing(sharing.device_around(buffer._device))
    storage = storage_of(as_device_dtype(dtype, device, "from_wgpu"))
    sizes = (buffer.size // storage.itemsize,) if shape is None else as_shape(shape, "from_wgpu")
    nbytes = round_up(prod(sizes) * storage.itemsize, WORD_BYTES)
    if nbytes > buffer.size:
        raise ValueError(
            f"from_wgpu: {storage.dtype} of shape {sizes} takes {nbytes:,} bytes, and the buffer has "
            f"{buffer.size:,}"
        )
    if not nbytes:
        return creation.zeros(sizes, storage.dtype, device=device)
    # Kernels write whole words. As a view of those, the array leaves the rest of its last word alone.
    size = prod(sizes) if copy else nbytes // storage.itemsize
    cell = (device.snapshot if copy else device.adopt)(buffer, size, storage)
    return Array(device, cell, dense(sizes))._as_variable()


def _on_webgpu(device: Device, op: str) -> Any:
    if not device.fuses:
        raise ValueError(f'{op}: the "cpu" device does not use wgpu; use device "gpu" or "software"')
    return device
