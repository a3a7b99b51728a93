"""The status words in which kernels report faults in their data."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._core.interrupts import uninterrupted
from .._core.shader import STATUS_WORDS
from .._graph.nodes import Check
from .._webgpu.pool import ARRAY_USAGE, Buffer, Lease
from .._webgpu.stream import Stream
from .._webgpu.transfer import Transfers

#: With this many checks open, the host waits for their verdicts before it goes on.
_SLOTS = 4096
#: Every op merges the open checks of its operands. Where one array has this many, waiting is cheaper.
CROWD = 128
#: Settled checks point at these two slots, so that kernels can still ask about them.
_PASSED, _FAILED = 0, 1
_FIRST_OPEN = 2
_SLOT_BYTES = 4 * STATUS_WORDS


class Ledger:
    """Every method expects the device's lock to be held."""

    def __init__(self, device: Any, stream: Stream, transfers: Transfers) -> None:
        self._stream = stream
        self._transfers = transfers
        self.lease = Lease(Buffer(device, _SLOTS * _SLOT_BYTES, ARRAY_USAGE))
        self._open: list[Check] = []
        #: Whether an array has had a crowd of checks since the last verdicts.
        self.is_crowded = False
        stream.write(self.lease.buffer, _FAILED * _SLOT_BYTES, np.ones(1, np.uint32))

    def parameter_for(self, check: Check) -> bytes:
        """The index of the check's first status word, as a kernel parameter."""
        if check.slot is None:
            if len(self._open) >= (CROWD if self.is_crowded else _SLOTS - _FIRST_OPEN):
                self.settle()
            check.slot = _FIRST_OPEN + len(self._open)
            self._open.append(check)
        return (check.slot * STATUS_WORDS).to_bytes(4, "little")

    def settle(self) -> None:
        """Wait for the verdicts of all checks that were encoded, and free their slots."""
        if not self._open:
            return
        words = np.empty((len(self._open), STATUS_WORDS), np.uint32)
        self._transfers.download(
            self.lease.buffer, _FIRST_OPEN * _SLOT_BYTES, words.reshape(-1).view(np.uint8)
        )
        with uninterrupted:
            for check, status in zip(self._open, words.tolist()):
                check.error = check.op.fault(status) if status[0] else None
                check.slot = _FAILED if status[0] else _PASSED
                check.is_settled = True
            self._stream.write(self.lease.buffer, _FIRST_OPEN * _SLOT_BYTES, np.zeros_like(words))
            self._open.clear()
            self.is_crowded = False
