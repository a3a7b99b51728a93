"""A WebGPU device: primitives are recorded on a tape, and run when a result is needed."""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, NoReturn

import numpy as np

from .._core import dtypes
from .._core.capabilities import Capabilities, most_elements, require_fit
from .._core.dtypes import HostArray
from .._core.interrupts import uninterrupted
from .._core.stats import Stats
from .._core.storage import Storage, storage_for_values, storage_of
from .._core.view import View, dense
from .._graph.fft import Fourier
from .._graph.nodes import Call, Cell, Check, Node, call_of, open_checks, pending
from .._graph.primitives import Map, Passed, Sibling, copying
from .._graph.spatial import Convolve, Packing
from .._graph.tape import SHORTEST_CUT, Tape
from .._kernels.conv import filter_packing
from .._kernels.fft.transform import line_bytes
from .._webgpu.adapter import Adapter, open_device
from .._webgpu.pool import Pool
from .._webgpu.stream import Stream
from .._webgpu.transfer import Transfers
from .device import Device, T
from .executor import Executor
from .ledger import CROWD, Ledger
from .pacer import Pacer
from .recorder import Recorder, current_recorder, recorder_for, recorders, refuse_while_recording
from .replay import Replay

#: Pending work keeps its inputs alive, so it runs once this many bytes were uploaded since the last flush.
_MAX_PINNED_BYTES = 256 * 2**20
_NODE = attrgetter("node")


class _Forked:
    """Stands in for the lock in a forked child, where any use of the driver would hang."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "a GPU cannot be used in a process forked after it was opened; "
            'start processes with multiprocessing.get_context("spawn")'
        )

    def __exit__(self, *exception: object) -> None: ...


def _forget_passed_checks(nodes: Collection[Node]) -> bool:
    """Returns whether none is left."""
    for node in nodes:
        node.checks, node.skipped_writes = open_checks(node.checks), open_checks(node.skipped_writes)
    return not any(node.checks or node.skipped_writes for node in nodes)


class WebGpuDevice(Device):
    needs_finite_filters = True
    fuses = True

    def __init__(self, name: str, adapter: Adapter, caps: Capabilities) -> None:
        super().__init__(name, f"{adapter.description} ({adapter.backend})", caps.float64)
        self.caps = caps
        self.wgpu_device = open_device(adapter, caps)
        handle = self.wgpu_device._internal
        self._tape = Tape()
        self._stream = Stream(self.wgpu_device, adapter.backend == "Vulkan", self.lock, self.counters)
        self._pool = Pool(handle, caps.binding_bytes, self.counters, self._let_go_of_buffers)
        self._transfers = Transfers(handle, self._stream, self.lock)
        self._ledger = Ledger(handle, self._stream, self._transfers)
        self._executor = Executor(caps, self._stream, self._pool, self._ledger)
        self._pacer = Pacer(self._stream, self.lock, self.counters, caps.submit_work)
        self._pinned_bytes = 0
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "lock", _Forked()))

    def upload(self, values: HostArray) -> Cell:
        storage = storage_for_values(values)
        nbytes = require_fit(values.size, storage, self.caps)
        node = Node(storage, values.size)
        data = np.ascontiguousarray(values, storage.host).reshape(-1).view(np.uint8)
        with self.lock:
            if self._pinned_bytes > _MAX_PINNED_BYTES:
                self._flush(())
            if nbytes:
                with uninterrupted:
                    node.data = self._pool.take(nbytes)
                self._transfers.upload(node.data.buffer, data)
            self._pinned_bytes += nbytes
            self.counters.uploads += 1
        if recorders and recorder_for(self):
            # The upload is a constant of the recording, so the function must not get to write to it.
            return self._copy(Cell(node), dense(values.shape))
        return Cell(node)

    def read(self, cell: Cell, view: View) -> HostArray:
        refuse_while_recording("read an array")
        with self.lock:
            source = node = cell.node
            is_lazy = node.call is not None and isinstance(node.call.op, Map)
            if not view.is_contiguous or (is_lazy and 2 * view.size < node.size):
                # Only the part is computed, if the whole is not worth its memory.
                part = self._copy(cell, view)
                node, offset = part.node, 0
            else:
                offset = view.offset
            self._flush((node,))
            lease = node.data
            self._pacer.submit()
            self.counters.readbacks += 1
        values = np.empty(view.size, node.storage.host)
        if view.size:
            self._transfers.download(lease.buffer, offset * node.storage.itemsize, values.view(np.uint8))
            if lease.batch and lease.batch.failure:
                raise RuntimeError(
                    f"this array depends on work that the driver rejected: {lease.batch.failure}"
                )
        self._raise_faults(source)
        return values.astype(node.storage.dtype, copy=False).reshape(view.shape)

    def run(self, call: Call, operands: Sequence[Cell], into: Cell | None = None) -> Cell:
        with self.lock:
            tape, recorder = self._tape, recorder_for(self) if recorders else None
            if recorder:
                recorder.note([*operands, into] if into else operands)
            elif len(tape.calls) >= SHORTEST_CUT and type(call.op) is not Sibling:
                self.cut_if_due()
            cell = pending(call, operands)
            node = cell.node
            if node.checks or node.skipped_writes:
                self._ledger.is_crowded |= max(len(node.checks), len(node.skipped_writes)) > CROWD
            if call.size:  # Empty arrays never reach wgpu.
                tape.append(node, call)
                if recorder:
                    recorder.add(node, call)
            if into is None:
                return cell
            into.replace(node)
            return into

    def run_with_siblings(self, call: Call, operands: Sequence[Cell]) -> list[Cell]:
        # No flush may part them, and a device that shares buffers would flush after each.
        run = partial(WebGpuDevice.run, self)
        with self.lock:
            cells = [run(call, operands)]
            for position, (shape, storage) in enumerate(call.op.siblings):
                cells.append(run(call_of(Sibling(shape, storage, position), (call.result,)), cells[:1]))
        return cells

    def cut_if_due(self) -> None:
        with self.lock:
            if len(self._tape.calls) >= SHORTEST_CUT and self._tape.ends_here():
                self._flush(())
                self._pacer.submit_soon()

    def ask(self, check: Check) -> Cell:
        with self.lock:
            cell = self.run(call_of(Passed((), storage_of(dtypes.bool_)), ()), ())
            cell.node.check = check
            return cell

    def record(self, arguments: Sequence[Cell], body: Callable[[Recorder], T]) -> T:
        with self.lock:
            self._store_cleanly(arguments)
            result = super().record(arguments, body)
            self.evaluate(())
            return result

    def replay_of(self, recorder: Recorder, arguments: Sequence[Cell], results: Sequence[Cell]) -> Any:
        recorder.note(results)
        # A check from outside would be part of every replay.
        has_faults = any(node.checks or node.skipped_writes for node in recorder.inputs.values())
        if has_faults:
            self._ledger.settle()
            _forget_passed_checks(recorder.inputs.values())
        if has_faults or not recorder.is_whole:
            return None
        try:
            return Replay(recorder, self._executor, arguments, results)
        except MemoryError:
            return None  # A result is too large to store, so it has to stay lazy.

    def replay(self, replay: Replay, arguments: Sequence[Cell]) -> list[Cell] | None:
        with self.lock:
            cells = replay.inputs_for(arguments) if replay.executor is self._executor else None
            if cells is None or not self._store_cleanly(cells):
                return None
            if self._tape.nodes and not self._tape.snapshot()[1].keys().isdisjoint(
                replay.written_among(cells)
            ):
                return None  # A lazy array still reads what would be overwritten in place.
            results = replay.run(cells)
            self._pacer.submit_soon()
            return results

    def filter_packing(self, op: Convolve) -> Packing | None:
        return filter_packing(op, self.caps)

    def evaluate(self, cells: Sequence[Cell]) -> None:
        with self.lock:
            if self._tape.nodes:
                self._flush([*map(_NODE, cells)])
            self._pacer.submit_soon()

    def synchronize(self) -> None:
        refuse_while_recording("waited for the device")
        with self.lock:
            self._flush(())
            self._pacer.submit()
            ticket = self._stream.submit()
        self._stream.wait(ticket)
        with self.lock:
            self._ledger.settle()

    def free_memory(self) -> None:
        self.synchronize()
        with self.lock, uninterrupted:
            self._pool.trim()
            self._transfers.trim()

    def most_elements(self, storage: Storage) -> int:
        return most_elements(storage, self.caps)

    def transforms_at_once(self, op: Fourier) -> bool:
        return line_bytes(op) <= self.caps.binding_bytes

    def require_room(self, size: int, storage: Storage) -> None:
        require_fit(size, storage, self.caps)

    def stats(self) -> Stats:
        with self.lock:
            self._pacer.submit()
            self._pool.collect()
            return super().stats()

    @contextlib.contextmanager
    def overriding(self, **capabilities: Any) -> Iterator[None]:
        """For tests and tuning: plan as if for a lesser device, or with `forced` variants."""
        with self.lock:
            self._flush(())
            earlier, self.caps = self._executor, replace(self.caps, **capabilities)
            self._executor = Executor(self.caps, self._stream, self._pool, self._ledger)
        try:
            yield
        finally:
            with self.lock:
                self._flush(())
                self._executor, self.caps = earlier, earlier.caps

    def _copy(self, cell: Cell, view: View) -> Cell:
        return self.run(call_of(copying(view.shape, cell.node.storage), (view,)), (cell,))

    def _flush(self, targets: Sequence[Node]) -> None:
        if recorders and (recorder := current_recorder()) and recorder.device is self:
            return  # The recorded nodes read values that the tape would take for dead.
        self._pinned_bytes = 0
        try:
            self._executor.flush(self._tape, targets, stores_held=True)
        except Exception:
            # What failed may be another array. It stays pending, and raises when it is itself needed.
            retry = True
        else:
            retry = False
        if retry:  # Outside the handler, whose traceback holds the buffers of the failed step.
            self._executor.flush(self._tape, targets, stores_held=False)
        self._tape.drop_finished()

    def _store_cleanly(self, cells: Sequence[Cell]) -> bool:
        """Store the cells and wait for their open checks. Returns whether all passed."""
        if self._tape.nodes:
            self._flush([*map(_NODE, cells)])
        for cell in cells:
            if cell.node.checks or cell.node.skipped_writes:
                self._ledger.settle()
                return _forget_passed_checks([*map(_NODE, cells)])
        return True

    def _raise_faults(self, node: Node) -> None:
        with self.lock:
            self._ledger.settle()
            node.checks = open_checks(node.checks)
            skipped, node.skipped_writes = node.skipped_writes, ()
        for check in (*node.checks, *skipped):
            if check.error:
                raise copy.copy(check.error)  # Raising the one object again would pile up tracebacks.

    def _let_go_of_buffers(self) -> None:
        """Bind groups and unfinished commands would keep a released buffer allocated."""
        self._stream.pipelines.drop_bind_groups()
        self._stream.wait(self._stream.submit())
