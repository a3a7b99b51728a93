"""What the API asks of a device."""

from __future__ import annotations

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .._core.dtypes import HostArray
from .._core.stats import Stats
from .._core.storage import Storage
from .._core.view import View
from .._graph.fft import Fourier
from .._graph.nodes import Call, Cell, Check
from .._graph.spatial import Convolve, Packing
from .recorder import Recorder, recorders

T = TypeVar("T")


class Device(ABC):
    """Where arrays live. There is one object for each device, and `str` gives the name that selects it."""

    #: Whether a kernel that meets an absent tap multiplies it by zero, so that a filter must be inspected.
    needs_finite_filters: bool
    #: Whether elementwise ops fuse into a reduction, so that a sum of products needs no memory for them.
    fuses: bool

    def __init__(self, name: str, description: str, has_float64: bool) -> None:
        self.name = name
        self.description = description
        self.has_float64 = has_float64
        #: Held while cells are read or replaced, and while commands are encoded; never while waiting.
        self.lock = threading.RLock()
        self.counters = Stats()

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"Device({self.name!r}, {self.description!r})"

    def __reduce__(self) -> tuple[object, ...]:
        from .selection import resolve_device

        return resolve_device, (self.name,)

    def stats(self) -> Stats:
        return replace(self.counters)

    @abstractmethod
    def upload(self, values: HostArray) -> Cell:
        """A copy of an array of one of our dtypes, in row-major order."""

    @abstractmethod
    def read(self, cell: Cell, view: View) -> HostArray:
        """A new NumPy array with the view's elements."""

    @abstractmethod
    def run(self, call: Call, operands: Sequence[Cell], into: Cell | None = None) -> Cell:
        """Record or run a primitive. The result goes in a new cell, or replaces the value of `into`."""

    @abstractmethod
    def run_with_siblings(self, call: Call, operands: Sequence[Cell]) -> list[Cell]:
        """Like `run`, for a primitive with several results."""

    def cut_if_due(self) -> None:  # noqa: B027
        """Start the recorded work now, if the next `run` would. A caller may be about to hold Ctrl-C back."""

    def ask(self, check: Check) -> Cell:
        """A boolean: whether the check found no fault. A device that raises at once has no checks."""
        raise NotImplementedError

    def record(self, arguments: Sequence[Cell], body: Callable[[Recorder], T]) -> T:
        """While `body` runs, the calling thread has the device to itself, and may not read from any.

        A context manager would not do: Ctrl-C could land between its block and its clean-up.
        """
        thread = threading.get_ident()
        with self.lock:
            recorder = Recorder(self)
            try:
                recorders[thread] = recorder
                return body(recorder)
            finally:
                del recorders[thread]

    def replay_of(self, recorder: Recorder, arguments: Sequence[Cell], results: Sequence[Cell]) -> Any:
        """What `replay` takes, or None. A device that runs each primitive at once has nothing to save."""
        return None

    def replay(self, replay: Any, arguments: Sequence[Cell]) -> list[Cell] | None:
        """The results' cells, or None if nothing was done because the recording does not hold."""
        return None

    def most_elements(self, storage: Storage) -> int:
        """How many one buffer holds."""
        return sys.maxsize

    def transforms_at_once(self, op: Fourier) -> bool:
        """Whether buffers can hold what lies between the steps of the transform."""
        return True

    @abstractmethod
    def require_room(self, size: int, storage: Storage) -> None:
        """Raise MemoryError if no buffer of this device could hold such an array."""

    @abstractmethod
    def filter_packing(self, op: Convolve) -> Packing | None:
        """The form in which this device wants the filter, if not as it is."""

    @abstractmethod
    def evaluate(self, cells: Sequence[Cell]) -> None: ...

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def free_memory(self) -> None: ...
