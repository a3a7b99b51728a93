"""Copies that stand where NumPy has a view. A write to one goes on to the array that it came from.

A view of `x[i]`, with a scalar `i` that is on the device, would have to wait for the index. And no view
has another dtype than its cell, as the parts of a complex array do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import is_
from weakref import ref

from .._array import Array
from .._engine.recorder import current_recorder
from .._graph.nodes import Cell, Node
from . import writing

#: How to take the excerpt from its source, and how to put it back.
Take = Callable[[Array], Array]
Put = Callable[[Array, Array], None]
Key = tuple[object, ...]


class Origin:
    """Where a cell's elements came from."""

    def __init__(self, source: Array, part: Array, take: Take, put: Put, key: Key) -> None:
        cell, recorder = source._cell, current_recorder()
        # Once nothing else has the source, a write to it cannot be seen, unless it too passes writes on.
        self._source: Callable[[], Cell | None] = (lambda: cell) if cell.origin else ref(cell)
        self._source_view, self._view, self._take, self._put = source._view, part._view, take, put
        self._recorder = ref(recorder) if recorder else lambda: None
        self._key = key
        #: The source's node and the excerpt's, as the last write that was passed on left them.
        self._in_step: tuple[ref[Node], ...] = ()

    def holds(self, part: Array, source: Array, key: Key) -> bool:
        """Whether `source[key]` has just been given all of `part`, and neither was written since."""
        return (
            [node() for node in self._in_step] == [source._cell.node, part._cell.node]
            and (source._view, part._view) == (self._source_view, self._view)
            and len(key) == len(self._key)
            and all(map(is_, key, self._key))
            and current_recorder() is self._recorder()
        )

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
                part[...] = self._take(source)  # Or the old copy would undo later writes to the source.
            yield
            self._put(source, part)
            self._in_step = ref(source_cell.node), ref(cell.node)
        finally:
            cell.origin = self


def as_excerpt(part: Array, source: Array, take: Take, put: Put, key: Key = ()) -> Array:
    """`part`, which is new and equals `take(source)`. A scalar cannot be written, so it is left as it is."""
    if not part.ndim:
        return part
    part._cell.origin = Origin(source, part, take, put, key)
    part._is_read_only = not writing.is_writable(source)
    return part


def is_passed_on(value: object, source: Array, key: Key) -> bool:
    """Whether `source[key] = value` would only repeat a write that `value` has passed on."""
    if not isinstance(value, Array) or value._cell.origin is None:
        return False
    return bool(value._cell.origin.holds(value, source, key))
