"""Copying bytes between host arrays and device buffers.

Large arrays go in chunks through staging buffers that are kept. The device moves one chunk while the
host copies another, and as that copy is the slower, several threads share it.
"""

from __future__ import annotations

import os
import threading
from collections import defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from functools import cache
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
#: A smaller upload is left to wgpu, which needs no submit for it.
_STAGED_UPLOAD_BYTES = 2 * 2**20
_BYTES_PER_THREAD = 2 * 2**20
_THREADS = min(os.cpu_count() or 1, 8)

_FOR_READING = lib.WGPUBufferUsage_MapRead | lib.WGPUBufferUsage_CopyDst
_FOR_WRITING = lib.WGPUBufferUsage_MapWrite | lib.WGPUBufferUsage_CopySrc


class Transfers:
    def __init__(self, device: Any, stream: Stream, lock: threading.RLock) -> None:
        self._device = device
        self._stream = stream
        self._lock = lock
        self._unsubmitted_bytes = 0
        self._idle_for_reading: defaultdict[int, list[Buffer]] = defaultdict(list)
        #: Each with the submit that last read it, oldest first.
        self._for_writing: deque[tuple[Buffer, int]] = deque()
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
        if len(data) >= _STAGED_UPLOAD_BYTES:
            for start in range(0, len(data), _CHUNK_BYTES):
                self._upload_chunk(target, start, data[start : start + _CHUNK_BYTES])
            return
        if len(data) % WORD_BYTES:
            data = np.concatenate([data, np.zeros(-len(data) % WORD_BYTES, np.uint8)])
        self._stream.write(target, 0, data)
        # wgpu keeps its own copy of each write until that is submitted and done.
        self._unsubmitted_bytes += len(data)
        if self._unsubmitted_bytes >= _CHUNK_BYTES:
            self._unsubmitted_bytes = 0
            self._stream.submit()

    def download(self, source: Buffer, start: int, target: HostArray) -> None:
        """Fill a flat array of bytes from `source`, once all encoded work has run."""
        skipped = start % WORD_BYTES
        step = _CHUNK_BYTES - _SMALL_CHUNK_BYTES  # Which leaves room for the bytes that are skipped.
        size = _SMALL_CHUNK_BYTES if skipped + len(target) <= _SMALL_CHUNK_BYTES else _CHUNK_BYTES
        idle, stream = self._idle_for_reading[size], self._stream
        fetching: deque[tuple[Buffer, int]] = deque()

        def fetch(done: int) -> None:
            with self._lock, uninterrupted:
                staging = idle.pop() if idle else Buffer(self._device, size, _FOR_READING)
                nbytes = round_up(skipped + min(step, len(target) - done), WORD_BYTES)
                fetching.append(
                    (staging, stream.submit_copy(source, start - skipped + done, staging, 0, nbytes))
                )

        try:
            fetch(0)
            for done in range(0, len(target), step):
                (staging, ticket), part = fetching[0], target[done : done + step]
                # Mapping comes after the wait, which is the only part that Ctrl-C may break.
                stream.wait(ticket)
                if done + step < len(target):
                    fetch(done + step)
                with self._lock, uninterrupted:
                    mapped = self._map(staging, lib.WGPUMapMode_Read, skipped + len(part), ticket)
                    _copy(part, mapped[skipped:])
                    lib.wgpuBufferUnmap(staging.handle)
                    idle.append(fetching.popleft()[0])
        finally:
            for staging, _ in fetching:
                staging.release()  # It may be mapped, and submitting a mapped buffer aborts.

    def trim(self) -> None:
        for idle in self._idle_for_reading.values():
            while idle:
                idle.pop().release()
        while self._for_writing:
            self._for_writing.pop()[0].release()

    def _upload_chunk(self, target: Buffer, start: int, chunk: HostArray) -> None:
        if len(self._for_writing) < 2:
            self._for_writing.appendleft((Buffer(self._device, _CHUNK_BYTES, _FOR_WRITING), 0))
        self._stream.wait(self._for_writing[0][1])
        with uninterrupted:
            staging, ticket = self._for_writing.popleft()
            _copy(self._map(staging, lib.WGPUMapMode_Write, len(chunk), ticket), chunk)
            lib.wgpuBufferUnmap(staging.handle)
            ticket = self._stream.submit_copy(staging, 0, target, start, round_up(len(chunk), WORD_BYTES))
            self._for_writing.append((staging, ticket))

    def _map(self, staging: Buffer, mode: int, nbytes: int, ticket: int) -> HostArray:
        self._map_statuses.clear()
        whole_words = round_up(nbytes, WORD_BYTES)
        lib.wgpuBufferMapAsync(staging.handle, mode, 0, whole_words, self._map_request[0])
        self._stream.block_until(ticket)
        if self._map_statuses != [lib.WGPUMapAsyncStatus_Success]:
            raise RuntimeError("a transfer to or from the device failed; it may have been lost")
        pointer = lib.wgpuBufferGetMappedRange(staging.handle, 0, whole_words)
        return np.frombuffer(ffi.buffer(pointer, nbytes), np.uint8)


@cache
def _copiers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_THREADS, "gputensor-copy")


def _copy(target: HostArray, source: HostArray) -> None:
    parts = min(_THREADS, len(source) // _BYTES_PER_THREAD)
    # Once the main thread has ended, Python takes no more work for other threads.
    if parts < 2 or not threading.main_thread().is_alive():
        target[:] = source
    else:
        list(_copiers().map(np.copyto, np.array_split(target, parts), np.array_split(source, parts)))
