"""Copies that stand where NumPy has a view: `x[i]` with a scalar `i` that is on the device.

A view would have to wait for the index. So the part is copied, and a write to the copy goes on to `x`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import ref

from .._array import Array
from .._engine.recorder import current_recorder
from .._graph.nodes import Cell


class Origin:
    """Where a cell's elements came from."""

    def __init__(self, source: Array, key: tuple[Any, ...], part: Array) -> None:
        cell, recorder = source._cell, current_recorder()
        # Once nothing else has the source, a write to it cannot be seen, unless it too passes writes on.
        self._source: Callable[[], Cell | None] = (lambda: cell) if cell.origin else ref(cell)
        self._source_view, self._key, self._view = source._view, key, part._view
        self._recorder = ref(recorder) if recorder else lambda: None

    @contextmanager
    def passing_on(self, target: Array, replaces_all: bool) -> Iterator[None]:
        """Around a write to `target`, during which its cell is an ordinary one."""
        cell, source_cell = target._cell, self._source()
        cell.origin = None
        if source_cell is None:
            yield
            return
        if (recorder := current_recorder()) and recorder is not self._recorder():
            recorder.is_whole = False  # A replay would write to this source, whatever it was given.
        source = Array(target._device, source_cell, self._source_view)
        part = Array(target._device, cell, self._view)
        try:
            if not replaces_all:
                part[...] = source[self._key]  # Or the old copy would undo later writes to the source.
            yield
            source[self._key] = part
        finally:
            cell.origin = self


def as_excerpt(part: Array, source: Array, key: tuple[Any, ...]) -> Array:
    """`part`, which is a new copy of `source[key]`."""
    part._cell.origin = Origin(source, key, part)
    part._is_read_only = source._is_read_only or source._view.repeats_elements
    return part
