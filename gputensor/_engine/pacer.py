"""When `evaluate` submits.

A submit costs several times as much as a dispatch. So the first `evaluate` after a pause submits at
once, and those in a burst share ever larger submits while the device is busy with the earlier ones.
They grow by one: if they doubled, a device barely slower than the host would run dry at each step.
Work that a fast card does in less time than a submit takes counts as only that fraction of one.
A timer submits what the burst left over.
"""

from __future__ import annotations

import atexit
import contextlib
import threading
import time

from .._core.stats import Stats
from .._webgpu.stream import Stream

#: No evaluated work waits much longer than this to be submitted.
_PAUSE_SECONDS = 2e-3
_MOST_IN_A_SUBMIT = 16
#: In the units of `Capabilities.submit_work`: what a fast card does during a submit, and a dispatch.
_SUBMIT_WORK = 2**31
_DISPATCH_WORK = 2**27


class Pacer:
    """Every method expects the device's lock to be held."""

    def __init__(self, stream: Stream, lock: threading.RLock, counters: Stats, submit_work: int) -> None:
        self._stream = stream
        self._counters = counters
        self._submit_work = submit_work
        self._work = 0.0
        self._lock = lock
        self._waiting = 0.0
        self._batch = 1
        self._last_submit = 0.0
        self._has_work = threading.Event()
        self._timer: threading.Thread | None = None
        self._is_stopped = False

    def submit_soon(self) -> None:
        work = self._stream.total_load * self._submit_work + self._counters.dispatches * _DISPATCH_WORK
        if work == self._work and (self._waiting or not self._stream.has_work):
            return  # As when the results of a replay are evaluated.
        share, self._work = (work - self._work) / _SUBMIT_WORK, work
        self._waiting += share if 0 < share < 1 else 1
        if time.perf_counter() - self._last_submit > _PAUSE_SECONDS:
            self._batch = 1
        if self._batch == 1 or self._waiting >= self._batch:
            batch = self._batch
            self.submit()
            self._batch = min(batch + 1, _MOST_IN_A_SUBMIT)
        elif not self._has_work.is_set():
            self._has_work.set()
            if self._timer is None:
                self._timer = threading.Thread(target=self._submit_leftovers, name="gputensor", daemon=True)
                self._timer.start()
                atexit.register(self._stop)

    def submit(self) -> None:
        """Submit what is waiting, and end the burst."""
        if self._waiting:
            self._stream.submit()
            self._last_submit = time.perf_counter()
        self._waiting, self._batch = 0, 1

    def _submit_leftovers(self) -> None:
        while self._has_work.wait():
            time.sleep(_PAUSE_SECONDS)
            if time.perf_counter() - self._last_submit >= _PAUSE_SECONDS:
                # A failed stream raises again for whoever uses it next.
                with self._lock, contextlib.suppress(RuntimeError):
                    self._has_work.clear()
                    if not self._is_stopped:
                        self.submit()

    def _stop(self) -> None:
        """The timer must not be inside the driver while the interpreter shuts down."""
        self._is_stopped = True
        if self._lock.acquire(timeout=1):
            self._lock.release()
