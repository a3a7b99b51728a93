"""Device buffers, recycled by size class."""

from __future__ import annotations

import gc
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from heapq import heappop, heappush
from typing import Any
from weakref import ref

from .._core.stats import Stats
from .._core.view import MEMO_SIZE, round_up
from .adapter import BUFFER_ALIGNMENT
from .native import GPUError, checked, ffi, lib, noticing_loss

ARRAY_USAGE = lib.WGPUBufferUsage_Storage | lib.WGPUBufferUsage_CopySrc | lib.WGPUBufferUsage_CopyDst
#: Idle buffers may take this much, or as much as was ever in use at once if that is more.
_IDLE_BYTES = 256 * 2**20
_serials = itertools.count()


class Buffer:
    __slots__ = ("handle", "nbytes", "serial")

    def __init__(self, device: Any, nbytes: int, usage: int) -> None:
        descriptor = ffi.new("WGPUBufferDescriptor *")
        descriptor.size, descriptor.usage = nbytes, usage
        try:
            with noticing_loss():
                self.handle = checked.wgpuDeviceCreateBuffer(device, descriptor)
        except GPUError as error:
            # Exhaustion is a validation error too.
            if "memory" not in str(error).lower():
                raise
            raise MemoryError(f"the device has no room for {nbytes:,} more bytes") from None
        self.nbytes = nbytes
        self.serial = next(_serials)

    def release(self) -> None:
        """wgpu keeps it for work already encoded. Destroying it instead would abort that work's submit."""
        lib.wgpuBufferRelease(self.handle)


class Batch:
    """The commands of one submit."""

    #: Why they never ran, if the driver rejected them.
    failure: str | None = None


class Lease:
    """A buffer in use. Dropping a lease from a pool returns it, from any thread and at any moment."""

    __slots__ = ("__weakref__", "batch", "buffer")

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        #: The batch that computes the contents, or an earlier one that they depend on and that failed.
        self.batch: Batch | None = None


def size_class(nbytes: int) -> int:
    """Eight classes to each doubling, so at most an eighth of a buffer is waste."""
    return round_up(max(nbytes, 1), max(BUFFER_ALIGNMENT, 1 << max(0, nbytes.bit_length() - 4)))


class Pool:
    """Commands run in order, so a buffer can be reused as soon as its last reader is encoded."""

    def __init__(self, device: Any, largest: int, stats: Stats, before_trim: Callable[[], None]) -> None:
        self._device = device
        self._size_for = lru_cache(MEMO_SIZE)(lambda nbytes: min(size_class(nbytes), largest))
        self._stats = stats
        self._before_trim = before_trim
        self._lent: dict[ref[Lease], Buffer] = {}
        # Weak references append themselves. In a finaliser written in Python, a Ctrl-C would be lost.
        self._returned: list[ref[Lease]] = []
        self._give_back = self._returned.append
        # Heaps by age: a repeated step then gets the same buffers, and finds its bind groups cached.
        self._idle: defaultdict[int, list[tuple[int, Buffer]]] = defaultdict(list)

    def take(self, nbytes: int) -> Lease:
        if self._returned:
            self.collect()
        nbytes = self._size_for(nbytes)
        idle = self._idle[nbytes]
        if idle:
            buffer = heappop(idle)[1]
            self._stats.pooled_bytes -= nbytes
        else:
            buffer = self._create(nbytes)
        self._stats.add_live(nbytes)
        lease = Lease(buffer)
        self._lent[ref(lease, self._give_back)] = buffer
        return lease

    def reserve(self, sizes: Iterable[int]) -> None:
        """Make sure of idle buffers of these sizes, or raise MemoryError."""
        leases = [self.take(nbytes) for nbytes in sizes]
        leases.clear()

    def collect(self) -> None:
        """Take back the buffers of dropped leases."""
        stats = self._stats
        while self._returned:
            buffer = self._lent.pop(self._returned.pop())
            heappush(self._idle[buffer.nbytes], (buffer.serial, buffer))
            stats.live_bytes -= buffer.nbytes
            stats.pooled_bytes += buffer.nbytes

    def trim(self) -> None:
        """Give every idle buffer back to the driver."""
        self.collect()
        self._before_trim()
        idle, self._idle = self._idle, defaultdict(list)
        self._stats.pooled_bytes = 0
        for _, buffer in itertools.chain.from_iterable(idle.values()):
            buffer.release()

    def _create(self, nbytes: int) -> Buffer:
        stats = self._stats
        if stats.pooled_bytes > max(_IDLE_BYTES, stats.peak_bytes):
            self.trim()
        try:
            return Buffer(self._device, nbytes, ARRAY_USAGE)
        except MemoryError:
            gc.collect()
            self.trim()
        try:
            return Buffer(self._device, nbytes, ARRAY_USAGE)
        except MemoryError as error:
            raise MemoryError(f"{error}; arrays hold {stats.live_bytes:,}. Drop some and try again") from None
