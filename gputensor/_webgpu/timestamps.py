"""Timing single dispatches."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .native import NULL, checked, ffi, lib
from .pool import Buffer
from .stream import Stream
from .transfer import Transfers

#: WebGPU allows no larger set.
_QUERIES = 4096
_QUERY_BYTES = 8

#: Is told how many seconds a dispatch took, once that is known.
Receiver = Callable[[float], None]


class HostClock:
    """For a device without timestamps. It waits around each dispatch, so a submit's latency is counted."""

    description = "host clock around each dispatch, which adds a submit's latency"

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def time(self, dispatch: Callable[[], None], receiver: Receiver) -> None:
        self._drain()
        start = time.perf_counter()
        dispatch()
        self._drain()
        receiver(time.perf_counter() - start)

    def close(self) -> None:
        """Every time was reported at once."""

    def _drain(self) -> None:
        self._stream.wait(self._stream.submit())


class DeviceClock:
    """Each dispatch gets a pass of its own, at whose ends the device writes the time."""

    description = "timestamps on the device"

    def __init__(self, device: Any, stream: Stream, transfers: Transfers) -> None:
        self._device = device
        self._stream = stream
        self._transfers = transfers
        self._queries = device.create_query_set(type="timestamp", count=_QUERIES)
        self._receivers: list[Receiver] = []
        self._writes = ffi.new("WGPUPassTimestampWrites *")
        self._writes.querySet = self._queries._internal
        self._descriptor = ffi.new("WGPUComputePassDescriptor *")
        self._descriptor.timestampWrites = self._writes

    def time(self, dispatch: Callable[[], None], receiver: Receiver) -> None:
        if 2 * len(self._receivers) == _QUERIES:
            self._report()
        self._writes.beginningOfPassWriteIndex = 2 * len(self._receivers)
        self._writes.endOfPassWriteIndex = 2 * len(self._receivers) + 1
        self._stream.describe_passes(self._descriptor)
        try:
            dispatch()
        finally:
            self._stream.describe_passes(NULL)
        self._receivers.append(receiver)

    def close(self) -> None:
        if self._receivers:
            self._report()

    def _report(self) -> None:
        ticks = np.empty((len(self._receivers), 2), np.int64)
        usage = lib.WGPUBufferUsage_QueryResolve | lib.WGPUBufferUsage_CopySrc
        buffer = Buffer(self._device._internal, _QUERIES * _QUERY_BYTES, usage)
        try:
            self._stream.wait(self._stream.submit())  # Some drivers resolve a query before it is written.
            self._stream.resolve(self._queries._internal, ticks.size, buffer)
            self._transfers.download(buffer, 0, ticks.reshape(-1).view(np.uint8))
        finally:
            buffer.release()
        seconds_per_tick = 1e-9 * checked.wgpuQueueGetTimestampPeriod(self._device.queue._internal)
        receivers, self._receivers = self._receivers, []
        for receiver, (start, end) in zip(receivers, ticks.tolist()):
            receiver(max(end - start, 0) * seconds_per_tick)
