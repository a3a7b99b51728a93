"""Copying bytes between host arrays and device buffers, in chunks of bounded size."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._core.interrupts import uninterrupted
from .._core.storage import WORD_BYTES
from .._core.view import round_up
from .native import ffi, lib
from .pool import Buffer
from .stream import Stream

_CHUNK_BYTES = 16 * 2**20
_SMALL_CHUNK_BYTES = 64 * 2**10


class Transfers:
    def __init__(self, device: Any, stream: Stream, lock: threading.RLock) -> None:
        self._device = device
        self._stream = stream
        self._lock = lock
        self._unsubmitted_bytes = 0
        self._idle_staging: dict[int, list[Buffer]] = {_SMALL_CHUNK_BYTES: [], _CHUNK_BYTES: []}
        self._map_statuses: list[int] = []
        self._on_mapped = ffi.callback(
            "void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)",
            lambda status, *_: self._map_statuses.append(status),
        )
        self._map_request = ffi.new("WGPUBufferMapCallbackInfo *")
        self._map_request.mode = lib.WGPUCallbackMode_AllowProcessEvents
        self._map_request.callback = self._on_mapped

    def upload(self, target: Buffer, data: HostArray) -> None:
        """Copy a flat array of bytes to the start of `target`. The lock is held."""
        for start in range(0, len(data), _CHUNK_BYTES):
            chunk = data[start : start + _CHUNK_BYTES]
            if len(chunk) % WORD_BYTES:
                chunk = np.concatenate([chunk, np.zeros(-len(chunk) % WORD_BYTES, np.uint8)])
            self._stream.write(target, start, chunk)
            # wgpu keeps its own copy of each write until that is submitted and done.
            self._unsubmitted_bytes += len(chunk)
            if self._unsubmitted_bytes >= _CHUNK_BYTES:
                self._unsubmitted_bytes = 0
                self._stream.submit()

    def download(self, source: Buffer, start: int, target: HostArray) -> None:
        """Fill a flat array of bytes from `source`, once all encoded work has run."""
        for done in range(0, len(target), _CHUNK_BYTES // 2):
            self._download_chunk(source, start + done, target[done : done + _CHUNK_BYTES // 2])

    def trim(self) -> None:
        for idle in self._idle_staging.values():
            while idle:
                idle.pop().release()

    def _download_chunk(self, source: Buffer, start: int, target: HostArray) -> None:
        skipped = start % WORD_BYTES
        nbytes = round_up(skipped + len(target), WORD_BYTES)
        size = _SMALL_CHUNK_BYTES if nbytes <= _SMALL_CHUNK_BYTES else _CHUNK_BYTES
        with self._lock:
            idle = self._idle_staging[size]
            usage = lib.WGPUBufferUsage_MapRead | lib.WGPUBufferUsage_CopyDst
            staging = idle.pop() if idle else Buffer(self._device, size, usage)
        try:
            with self._lock, uninterrupted:
                self._stream.copy(source, start - skipped, staging, 0, nbytes)
                ticket = self._stream.submit()
            # Mapping comes after the wait, which is the only part that Ctrl-C may break.
            self._stream.wait(ticket)
            with self._lock, uninterrupted:
                target[:] = self._map(staging, nbytes, ticket)[skipped : skipped + len(target)]
                lib.wgpuBufferUnmap(staging.handle)
        except BaseException:
            staging.release()  # It may be mapped, and submitting a mapped buffer aborts.
            raise
        idle.append(staging)

    def _map(self, staging: Buffer, nbytes: int, ticket: int) -> HostArray:
        self._map_statuses.clear()
        lib.wgpuBufferMapAsync(staging.handle, lib.WGPUMapMode_Read, 0, nbytes, self._map_request[0])
        self._stream.block_until(ticket)
        if self._map_statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise RuntimeError("reading from the device failed; it may have been lost")
        pointer = lib.wgpuBufferGetConstMappedRange(staging.handle, 0, nbytes)
        return np.frombuffer(ffi.buffer(pointer, nbytes), np.uint8)
