"""Handing an array to another library through DLPack. It gets a copy in host memory."""

from __future__ import annotations

from enum import IntEnum
from typing import Any

from .._array import Array


class DeviceType(IntEnum):
    """DLPack's numbers for the kinds of device that arrays live on."""

    CPU = 1
    VULKAN = 7
    METAL = 8
    WEBGPU = 15


def device_of(x: Array) -> tuple[DeviceType, int]:
    """The standard's list lacks WebGPU, so an adapter goes by its backend wherever the list has that."""
    kind, _, number = x.device.name.partition(":")
    backend = "CPU" if kind == "cpu" else x.device.description.rpartition("(")[2].rstrip(")").upper()
    return DeviceType.__members__.get(backend, DeviceType.WEBGPU), int(number or 0)


def export(
    x: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if stream is not None:
        raise ValueError(f"__dlpack__: {x.device} has no streams, so stream must be None, got {stream!r}")
    if device is not None and tuple(device) != (DeviceType.CPU, 0):
        raise BufferError(f"__dlpack__: can export only to host memory, dl_device=(1, 0), got {device}")
    if copy is False:
        raise BufferError(f"__dlpack__: copy=False, but an array on {x.device} cannot share its memory")
    return x.numpy().__dlpack__(max_version=max_version)
