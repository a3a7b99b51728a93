"""Holding back Ctrl-C while the device's state is half updated."""

# The public module converts handlers to and from enums, which makes a swap ten times as slow.
import _signal  # type: ignore[import-not-found]
import os
from threading import get_ident, main_thread
from types import FrameType
from typing import Any

_SIGINT = _signal.SIGINT


class _Uninterrupted:
    """Within this, Ctrl-C is only noted. Its handler runs when the outermost block ends."""

    def __init__(self) -> None:
        self.find_main_thread()
        self._depth = 0
        self._handler: Any = None
        self.was_interrupted = False

    def find_main_thread(self) -> None:
        self._main_thread = main_thread().ident

    def __enter__(self) -> None:
        # Only the main thread is ever interrupted.
        if get_ident() == self._main_thread:
            if not self._depth:
                self._handler = _signal.getsignal(_SIGINT)
                if callable(self._handler):
                    _signal.signal(_SIGINT, self._note)
            self._depth += 1

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if get_ident() == self._main_thread:
            self._depth -= 1
            if not self._depth and callable(self._handler):
                _signal.signal(_SIGINT, self._handler)
                if self.was_interrupted:
                    self.was_interrupted = False
                    self._handler(_SIGINT, None)

    def is_holding_back(self) -> bool:
        """Whether a Ctrl-C would be handled if the present block ended now."""
        return self.was_interrupted and self._depth == 1 and get_ident() == self._main_thread

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.was_interrupted = True


uninterrupted = _Uninterrupted()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=uninterrupted.find_main_thread)
