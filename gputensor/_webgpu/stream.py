"""The one ordered stream of commands to a device.

Dispatches gather in an open compute pass until something needs them to have run. Every method
expects the device's lock to be held, except `wait`, which takes it only to poll.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._core.interrupts import uninterrupted
from .._core.stats import Stats
from .._core.view import round_up
from .native import NULL, GPUError, checked, ffi, lib, noticing_loss, raise_if_lost
from .pipelines import Bindings, Pipeline, Pipelines
from .pool import Batch, Buffer

#: A longer batch is submitted, so that the device works while the rest is encoded.
_MAX_DISPATCHES = 128
#: With more submits unfinished, the host waits for the oldest.
_MAX_IN_FLIGHT = 32
_ARENA_BYTES = 2**18
_ARENA_ALIGNMENT = 256
#: A wait spins this long before it starts to sleep between polls.
_SPIN_SECONDS = 2e-3
_LONGEST_SLEEP_SECONDS = 1e-3

_set_pipeline, _set_bind_group = lib.wgpuComputePassEncoderSetPipeline, lib.wgpuComputePassEncoderSetBindGroup
_set_immediates = lib.wgpuComputePassEncoderSetImmediates
_dispatch_workgroups = lib.wgpuComputePassEncoderDispatchWorkgroups


class Command(NamedTuple):
    """One dispatch."""

    pipeline: Pipeline
    #: Picks the pipeline, and then the buffers to bind, from a table.
    bindings_in: Callable[[Sequence[Any]], Bindings]
    parameters: bytes
    #: Where in the table the rest of the parameters are.
    varying: tuple[int, ...]
    x: int
    y: int
    z: int


class Burst(NamedTuple):
    """Commands that go into the same batch."""

    commands: list[Command]
    #: Their share of the dispatches, or of the arena, that one batch may have.
    share: float
    #: Their share of the time that it may take.
    load: float


def bursts_of(commands: Sequence[Command], loads: Sequence[float]) -> list[Burst]:
    bursts: list[Burst] = []
    for command, load in zip(commands, loads):
        nbytes = round_up(command.pipeline.shader.parameter_bytes, _ARENA_ALIGNMENT)
        share = max(1 / _MAX_DISPATCHES, nbytes / _ARENA_BYTES)
        if bursts and bursts[-1].share + share <= 1 / 2 and bursts[-1].load + load <= 1:
            last = bursts.pop()
            bursts.append(Burst([*last.commands, command], last.share + share, last.load + load))
        else:
            bursts.append(Burst([command], share, load))
    return bursts


class Stream:
    def __init__(self, device: Any, is_vulkan: bool, lock: threading.RLock, stats: Stats) -> None:
        self._device = device._internal
        self._queue = device.queue._internal
        self._lock = lock
        self._stats = stats
        # Parameters too large for immediates. They are written just before their batch is submitted.
        usage = lib.WGPUBufferUsage_Uniform | lib.WGPUBufferUsage_CopyDst
        self._arena = Buffer(self._device, _ARENA_BYTES, usage)
        self._arena_bytes = bytearray()
        self.pipelines = Pipelines(device, is_vulkan, self._arena, stats)
        self._encoder: Any = None
        self._pass: Any = None
        self._pass_descriptor: Any = NULL
        #: How full the open batch is, by its commands and by its time. See `Burst`.
        self._share = self._load = 0.0
        #: That of all batches so far.
        self.total_load = 0.0
        self._in_flight: deque[int] = deque()
        self._has_writes = False
        #: The open batch, and whether the driver ever rejected one.
        self.batch = Batch()
        self.has_failed = False
        self._offset = ffi.new("uint32_t[]", 1)
        self._commands = ffi.new("WGPUCommandBuffer[]", 1)
        self._ticket = ffi.new("uint64_t[]", 1)

    def dispatch(self, burst: Burst, table: Sequence[Any]) -> None:
        """Encode the commands into one batch. They find their buffers and varying parameters in `table`."""
        commands, share, load = burst
        if self._share + share > 1:
            self.submit()
        elif self._load + load > 1 and self._share:
            # Not `submit`, whose wait for older work would hold Ctrl-C back until nearly all was done.
            self._submit_batch()
        self._share += share
        self._load += load
        self.total_load += load
        self._stats.dispatches += len(commands)
        groups, compute = self.pipelines.bind_groups, self._pass
        if compute is None:
            compute = self._pass = lib.wgpuCommandEncoderBeginComputePass(
                self._open_encoder(), self._pass_descriptor
            )
        for pipeline, bindings_in, parameters, varying, x, y, z in commands:
            bindings = bindings_in(table)
            group = groups.get(bindings) or self.pipelines.bind(bindings)
            for position in varying:
                parameters += table[position]
            _set_pipeline(compute, pipeline.handle)
            if pipeline.has_immediates:
                _set_bind_group(compute, 0, group, 0, NULL)
                _set_immediates(compute, 0, parameters, len(parameters))
            else:
                self._offset[0] = len(self._arena_bytes)
                self._arena_bytes += parameters.ljust(round_up(len(parameters), _ARENA_ALIGNMENT), b"\0")
                _set_bind_group(compute, 0, group, 1, self._offset)
            _dispatch_workgroups(compute, x, y, z)

    def copy(self, source: Buffer, start: int, target: Buffer, target_start: int, nbytes: int) -> None:
        self._end_pass()
        lib.wgpuCommandEncoderCopyBufferToBuffer(
            self._open_encoder(), source.handle, start, target.handle, target_start, nbytes
        )

    def submit_copy(self, source: Buffer, start: int, target: Buffer, target_start: int, nbytes: int) -> int:
        """Copy and submit. If other commands spoil the batch, the copy is made again alone."""
        for _ in range(2):
            batch = self.batch
            self.copy(source, start, target, target_start, nbytes)
            ticket = self.submit()
            if batch.failure is None:
                return ticket
        raise RuntimeError(f"the driver rejected a copy: {batch.failure}")

    def describe_passes(self, descriptor: Any) -> None:
        """End the open pass. Later ones begin with this descriptor, which may ask for timestamps."""
        self._end_pass()
        self._pass_descriptor = descriptor

    def resolve(self, queries: Any, count: int, target: Buffer) -> None:
        self._end_pass()
        lib.wgpuCommandEncoderResolveQuerySet(self._open_encoder(), queries, 0, count, target.handle, 0)

    def write(self, target: Buffer, start: int, data: Any) -> None:
        # A write overtakes all that is not yet submitted, which may still use a recycled buffer.
        if self._encoder is not None:
            self.submit()
        source = ffi.from_buffer(data)
        with noticing_loss():
            checked.wgpuQueueWriteBuffer(self._queue, target.handle, start, source, len(source))
        self._has_writes = True

    @property
    def has_work(self) -> bool:
        """Whether a submit would start anything."""
        return self._encoder is not None or self._has_writes

    def submit(self) -> int:
        """Start all that was encoded or written. Returns a ticket for `wait`."""
        if self.has_work:
            with uninterrupted:
                self._submit_batch()
        if len(self._in_flight) > _MAX_IN_FLIGHT:
            self.block_until(self._in_flight[_MAX_IN_FLIGHT // 2])
        return self._in_flight[-1] if self._in_flight else 0

    def wait(self, ticket: int) -> None:
        """Wait for a submit by short polls, between which Ctrl-C and other threads get their turn."""
        start = time.perf_counter()
        while True:
            with self._lock:
                if not self._in_flight or self._in_flight[0] > ticket:
                    return
                # The header says uint32, but the library returns one byte and leaves garbage above it.
                if lib.wgpuDevicePoll(self._device, False, NULL) & 0xFF:
                    self._in_flight.clear()
                    return
                if self._in_flight[-1] > ticket:
                    # A poll only tells whether the whole queue is empty, which it may never be.
                    self.block_until(ticket)
                    return
            waited = time.perf_counter() - start
            if waited > _SPIN_SECONDS:
                time.sleep(min(waited / 100, _LONGEST_SLEEP_SECONDS))

    def block_until(self, ticket: int) -> None:
        """Wait inside the driver, which also runs the callbacks that are due."""
        self._ticket[0] = ticket
        lib.wgpuDevicePoll(self._device, True, self._ticket)
        while self._in_flight and self._in_flight[0] <= ticket:
            self._in_flight.popleft()

    def _submit_batch(self) -> None:
        encoder = self._open_encoder()
        self._end_pass()
        batch, self.batch, self._encoder = self.batch, Batch(), None
        self._share = self._load = 0.0
        try:
            if self._arena_bytes:
                source = bytes(self._arena_bytes)
                self._arena_bytes.clear()
                checked.wgpuQueueWriteBuffer(self._queue, self._arena.handle, 0, source, len(source))
            self._commands[0] = checked.wgpuCommandEncoderFinish(encoder, NULL)
        except GPUError as error:
            # Submitting it would abort. Its results, and all that is made of them, raise when they are read.
            batch.failure, self.has_failed = str(error), True
            raise_if_lost(error)
            return
        finally:
            lib.wgpuCommandEncoderRelease(encoder)
        self._in_flight.append(lib.wgpuQueueSubmitForIndex(self._queue, 1, self._commands))
        self._has_writes = False
        self._stats.submits += 1
        lib.wgpuCommandBufferRelease(self._commands[0])

    def _open_encoder(self) -> Any:
        if self._encoder is None:
            self._encoder = lib.wgpuDeviceCreateCommandEncoder(self._device, NULL)
        return self._encoder

    def _end_pass(self) -> None:
        if self._pass is not None:
            compute, self._pass = self._pass, None
            lib.wgpuComputePassEncoderEnd(compute)
            lib.wgpuComputePassEncoderRelease(compute)
