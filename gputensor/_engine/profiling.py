"""Timing each kernel that a device runs.

While a profile lasts, it shadows the few methods through which all work passes. So it costs nothing at
other times.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from .._graph.nodes import Call, Cell, Node
from .cpu_device import CpuDevice
from .device import Device
from .reports import KernelReport, report_of_call, report_of_step

if TYPE_CHECKING:
    from .._webgpu.stream import Burst
    from .compiled import Compiled
    from .webgpu_device import WebGpuDevice


@dataclass
class KernelTime:
    """All the runs of one kernel."""

    kernel: KernelReport
    calls: int = 0
    seconds: float = 0.0

    @property
    def gigabytes_per_second(self) -> float:
        return self.calls * self.kernel.nbytes / self.seconds / 1e9 if self.seconds else float("nan")

    def add(self, seconds: float) -> None:
        self.seconds += seconds


class Times(dict[KernelReport, KernelTime]):
    def called(self, kernel: KernelReport) -> KernelTime:
        row = self.setdefault(kernel, KernelTime(kernel))
        row.calls += 1
        return row


@contextmanager
def timing(device: Device, times: Times) -> Iterator[str]:
    """Add all that the block runs, or leaves pending, to `times`. Gives a description of the clock."""
    device.synchronize()
    timer = (
        _on_cpu(device, times)
        if isinstance(device, CpuDevice)
        else _on_gpu(cast("WebGpuDevice", device), times)
    )
    with timer as clock:
        yield clock
        device.synchronize()


@contextmanager
def _on_cpu(device: CpuDevice, times: Times) -> Iterator[str]:
    def call(plain: Callable[..., Any], call: Call, operands: Sequence[Cell]) -> Any:
        start = time.perf_counter()
        result = plain(call, operands)
        seconds = time.perf_counter() - start
        with device.lock:
            times.called(report_of_call(call, operands)).add(seconds)
        return result

    with _shadowed(device, device, "_call", call):
        yield "host clock around each NumPy call"


@contextmanager
def _on_gpu(device: WebGpuDevice, times: Times) -> Iterator[str]:
    from .._webgpu.timestamps import DeviceClock, HostClock  # Loads wgpu's native library.

    stream, has_timestamps = device._stream, "timestamp-query" in device.wgpu_device.features
    with device.lock:
        clock = (
            DeviceClock(device.wgpu_device, stream, device._transfers)
            if has_timestamps
            else HostClock(stream)
        )
    #: For each dispatch to come, its kernel and whether it is that kernel's first.
    expected: deque[tuple[KernelReport, bool]] = deque()

    def encode(plain: Callable[..., bool], compiled: Compiled, nodes: list[Node], may_stop: bool) -> bool:
        for step in compiled.plan.steps:
            kernel = report_of_step(step)
            expected.extend((kernel, not number) for number in range(len(step.launches)))
        try:
            return plain(compiled, nodes, may_stop)
        finally:
            expected.clear()

    def dispatch(plain: Callable[..., None], burst: Burst, table: Sequence[Any]) -> None:
        for command in burst.commands:
            kernel, is_first = expected.popleft()
            alone = partial(plain, burst._replace(commands=[command]), table)
            clock.time(alone, (times.called(kernel) if is_first else times[kernel]).add)

    try:
        with (
            _shadowed(device, device._executor, "encode", encode),
            _shadowed(device, stream, "dispatch", dispatch),
        ):
            yield clock.description
    finally:
        with device.lock:
            clock.close()


@contextmanager
def _shadowed(device: Device, owner: object, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """Calls of the method go to `wrapper`, which gets the method first."""
    with device.lock:
        if name in vars(owner):
            raise RuntimeError(f"profile: {device} is being profiled already, and profiles do not nest")
        setattr(owner, name, partial(wrapper, getattr(owner, name)))
    try:
        yield
    finally:
        with device.lock:
            delattr(owner, name)
