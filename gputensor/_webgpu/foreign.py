"""Devices and buffers that other wgpu code also holds."""

from __future__ import annotations

from functools import cache
from typing import Any

import wgpu

from .._core.storage import VECTOR_BYTES, WORD_BYTES
from .._core.view import round_up
from .native import GPUError, lib
from .pipelines import create_bind_group
from .pool import ARRAY_USAGE, Buffer, Lease

GPUBuffer: type[Any] = wgpu.GPUBuffer
GPUDevice: type[Any] = wgpu.GPUDevice
_USAGE_NAMES = ("STORAGE", "COPY_SRC", "COPY_DST")
#: Whatever a renderer may want to do with the elements.
_EXPORT_USAGE = (
    ARRAY_USAGE
    | lib.WGPUBufferUsage_Vertex
    | lib.WGPUBufferUsage_Index
    | lib.WGPUBufferUsage_Uniform
    | lib.WGPUBufferUsage_Indirect
)


class ForeignBuffer(Buffer):
    """The start of a `wgpu.GPUBuffer`, which owns the handle."""

    __slots__ = ("owner",)

    def __init__(self, owner: Any, nbytes: int) -> None:
        self.owner, self.handle, self.nbytes = owner, owner._internal, nbytes

    def require_usable(self) -> None:
        """Submitting a command on a mapped or destroyed buffer would abort the process."""
        if self.owner.map_state != "unmapped" or self._is_destroyed():
            raise RuntimeError("the wgpu buffer that this array shares is mapped or was destroyed")

    def _is_destroyed(self) -> bool:
        """Before a submit, wgpu tells only by refusing to bind it."""
        device = self.owner._device
        try:
            group = create_bind_group(device, _one_buffer_layout(device)._internal, [(self, WORD_BYTES)])
        except GPUError:
            return True
        lib.wgpuBindGroupRelease(group)
        return False


@cache
def _one_buffer_layout(device: Any) -> Any:
    entry = {"binding": 0, "visibility": wgpu.ShaderStage.COMPUTE, "buffer": {"type": "storage"}}
    return device.create_bind_group_layout(entries=[entry])


class Loan(Lease):
    """A lease that no pool gets back. wgpu frees the buffer when nobody holds it."""

    __slots__ = ()
    buffer: ForeignBuffer

    def __init__(self, owner: Any, nbytes: int) -> None:
        super().__init__(ForeignBuffer(owner, round_up(nbytes, VECTOR_BYTES)))


def create_for_export(device: Any, nbytes: int) -> Any:
    try:
        return device.create_buffer(size=round_up(nbytes, VECTOR_BYTES), usage=_EXPORT_USAGE)
    except GPUError as error:
        raise MemoryError(f"to_wgpu: the device has no room for {nbytes:,} more bytes") from error


def missing_usages(buffer: Any, is_copied: bool) -> list[str]:
    needed = _USAGE_NAMES[:2] if is_copied else _USAGE_NAMES
    return [name for name in needed if not buffer.usage & getattr(wgpu.BufferUsage, name)]
