"""Arrays whose buffer other wgpu code also uses.

That code may read or write the buffer between any two of our calls. So after each call that involves such
an array, three things hold: its value is in that buffer, nothing pending reads the buffer, and all commands
are submitted. The order of the queue is then the order of the program.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import ref

from .._core.capabilities import require_fit
from .._core.dtypes import HostArray
from .._core.interrupts import uninterrupted
from .._core.storage import VECTOR_BYTES, WORD_BYTES, Storage, storage_of
from .._core.view import View, dense, round_up
from .._graph.nodes import Call, Cell, Node, call_of
from .._graph.primitives import copying
from .._webgpu import foreign
from .._webgpu.adapter import adapter_of_device, capabilities_of
from .._webgpu.foreign import ForeignBuffer, Loan
from .._webgpu.foreign import GPUBuffer as GPUBuffer
from .._webgpu.foreign import GPUDevice as GPUDevice
from .._webgpu.foreign import missing_usages as missing_usages
from . import selection
from .device import Device, T
from .recorder import Recorder, current_recorder, refuse_while_recording
from .replay import Replay
from .webgpu_device import WebGpuDevice


class SharedCell(Cell):
    """Its value can change unseen, so nothing derived from it is kept."""

    __slots__ = ()

    def recall(self, key: Hashable) -> Any:
        return uuid4().hex if key == "token" else None


class _Share(NamedTuple):
    loan: Loan
    storage: Storage


class SharingDevice(WebGpuDevice):
    """What a device turns into when it first shares a buffer. Until then, its ops pay nothing for this."""

    _shares: dict[ref[Cell], _Share]
    _has_ended_shares = False

    def export(self, cell: Cell) -> Any:
        """The `wgpu.GPUBuffer` that holds the cell's value from now on."""
        refuse_while_recording("shared a buffer")
        with self.lock:
            if isinstance(cell, SharedCell):
                return self._shares[ref(cell)].loan.buffer.owner
            storage = storage_of(cell.node.storage.dtype)
            nbytes = require_fit(cell.node.size, storage, self.caps)
            self._flush((cell.node,))
            if cell.node.checks or cell.node.skipped_writes:
                self._raise_faults(cell.node)  # Other code could not know that the value is void.
            owner = foreign.create_for_export(self.wgpu_device, nbytes)
            self._share(cell, Loan(owner, nbytes), storage)
            self._settle([cell], ())
            return owner

    def adopt(self, owner: Any, size: int, storage: Storage) -> Cell:
        """The cell whose value is the start of a `wgpu.GPUBuffer`."""
        refuse_while_recording("shared a buffer")
        nbytes = require_fit(size, storage, self.caps)
        if owner.size < round_up(nbytes, VECTOR_BYTES):
            raise ValueError(
                f"from_wgpu: kernels load {VECTOR_BYTES} bytes at a time, so a shared buffer needs "
                f"{round_up(nbytes, VECTOR_BYTES):,} bytes, got {owner.size:,}; enlarge it, or pass copy=True"
            )
        with self.lock:
            # wgpu refuses a kernel that reads and writes one buffer under two names, so there is one cell.
            for reference, share in self._shares.copy().items():
                if (cell := reference()) and share.loan.buffer.owner is owner:
                    if (cell.node.size, share.storage) != (size, storage):
                        raise ValueError(
                            f"from_wgpu: the buffer is already shared as {cell.node.size:,} "
                            f"{share.storage.dtype} elements; take a view of that array, or pass copy=True"
                        )
                    return cell
            loan = Loan(owner, nbytes)
            loan.buffer.require_usable()
            cell = Cell(Node(storage, size, loan))
            self._share(cell, loan, storage)
            return cell

    def snapshot(self, owner: Any, size: int, storage: Storage) -> Cell:
        """A copy of the start of a `wgpu.GPUBuffer`."""
        refuse_while_recording("copied a wgpu buffer")
        source = ForeignBuffer(owner, round_up(require_fit(size, storage, self.caps), WORD_BYTES))
        with self.lock, uninterrupted:
            source.require_usable()
            cell = Cell(Node(storage, size, self._copy_of(source)))
            self._stream.submit()
        return cell

    def read(self, cell: Cell, view: View) -> HostArray:
        with self.lock:
            self._shared_among([cell])
        return super().read(cell, view)

    def run(self, call: Call, operands: Sequence[Cell], into: Cell | None = None) -> Cell:
        with self.lock:
            shared = self._shared_among([*operands, into])
            result = super().run(call, operands, into)
            self._settle(shared, [result.node])
        return result

    def run_with_siblings(self, call: Call, operands: Sequence[Cell]) -> list[Cell]:
        with self.lock:
            shared = self._shared_among(operands)
            results = super().run_with_siblings(call, operands)
            self._settle(shared, [cell.node for cell in results])
        return results

    def record(self, arguments: Sequence[Cell], body: Callable[[Recorder], T]) -> T:
        begun: list[Recorder] = []

        def noted(recorder: Recorder) -> T:
            begun.append(recorder)
            return body(recorder)

        with self.lock:
            try:
                return super().record(arguments, noted)
            finally:
                for recorder in begun:
                    shared = [cell for cell in recorder.inputs if isinstance(cell, SharedCell)]
                    self._settle(shared, list(recorder.recorded))

    def replay(self, replay: Replay, arguments: Sequence[Cell]) -> list[Cell] | None:
        with self.lock:
            inputs = [*arguments, *replay._captured]
            shared = self._shared_among(inputs)
            results = super().replay(replay, arguments)
            self._settle(shared, [cell.node for cell in (*inputs, *(results or ()))])
        return results

    def _share(self, cell: Cell, loan: Loan, storage: Storage) -> None:
        if self._has_ended_shares:
            self._has_ended_shares = False
            self._stream.pipelines.drop_bind_groups()  # They would keep those buffers allocated.
        cell.__class__ = SharedCell
        self._shares[ref(cell, self._end_share)] = _Share(loan, storage)

    def _end_share(self, reference: ref[Cell]) -> None:
        del self._shares[reference]
        self._has_ended_shares = True

    def _shared_among(self, cells: Iterable[Cell | None]) -> list[Cell]:
        shared: list[Cell] = [cell for cell in dict.fromkeys(cells) if isinstance(cell, SharedCell)]
        for cell in shared:
            self._shares[ref(cell)].loan.buffer.require_usable()
        return shared

    def _settle(self, shared: Sequence[Cell], new_nodes: Iterable[Node]) -> None:
        """Restore what the module promises. In a recording, that waits for its end."""
        if not shared or ((recorder := current_recorder()) and recorder.device is self):
            return
        with uninterrupted:
            for cell in shared:
                storage, whole = self._shares[ref(cell)].storage, dense((cell.node.size,))
                if cell.node.storage is not storage:
                    super().run(call_of(copying(whole.shape, storage), (whole,)), (cell,), cell)
            self._flush([cell.node for cell in shared])
            still_read = self._tape.snapshot()[1]
            for cell in shared:
                self._move_home(cell, {*still_read, *new_nodes}, cell.node in still_read)
            self._stream.submit()

    def _move_home(self, cell: Cell, others: set[Node], is_still_read: bool) -> None:
        """Put the cell's value in its shared buffer, and give any other node that uses that a copy."""
        loan, node = self._shares[ref(cell)].loan, cell.node
        data = node.data
        for other in others:
            if other.data is loan and (other is not node or is_still_read):
                other.data = self._copy_of(loan.buffer)
        if data is not loan:
            nbytes = round_up(node.size * node.storage.itemsize, WORD_BYTES)
            self._stream.copy(data.buffer, 0, loan.buffer, 0, nbytes)
        if node.data is not loan:
            home = Node(node.storage, node.size, loan)
            home.checks, home.skipped_writes = node.checks, node.skipped_writes
            cell.replace(home)

    def _copy_of(self, source: ForeignBuffer) -> Any:
        lease = self._pool.take(source.nbytes)
        self._stream.copy(source, 0, lease.buffer, 0, source.nbytes)
        return lease


class _AdoptedDevice(SharingDevice):
    def __reduce__(self) -> tuple[object, ...]:
        return _adopted_named, (self.name,)


def _adopted_named(name: str) -> Device:
    """Only the process that adopted a device has it."""
    return selection._opened.get(name) or selection.resolve_device(name)


def as_sharing(device: WebGpuDevice) -> SharingDevice:
    with device.lock:
        if not isinstance(device, SharingDevice):
            device.__dict__["_shares"] = {}
            device.__class__ = SharingDevice
    assert isinstance(device, SharingDevice)
    return device


def device_around(wgpu_device: Any) -> WebGpuDevice:
    """Our device for a `wgpu.GPUDevice`, made at the first call."""
    with selection._lock:
        opened = [device for device in selection.opened_devices() if isinstance(device, WebGpuDevice)]
        for device in opened:
            if device.wgpu_device is wgpu_device:
                return device
        name = f"wgpu:{sum(isinstance(device, _AdoptedDevice) for device in opened)}"
        adapter = adapter_of_device(wgpu_device)
        adopted = selection._opened[name] = _AdoptedDevice(name, adapter, capabilities_of(adapter))
        adopted._shares = {}
        return adopted
