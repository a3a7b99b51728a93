"""The pending nodes of a device in program order, and their structure as a plan's key."""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple, TypeAlias

from .._core.storage import Storage
from .nodes import Call, Leaf, Node

#: A tape is cut somewhere between these lengths.
SHORTEST_CUT = 256
LONGEST_CUT = 1024
#: So many calls before a cut identify that place in a loop.
_LANDMARK = 4


class Entry(NamedTuple):
    """A node without its data. `inputs` are positions of earlier entries."""

    source: Call | Leaf
    storage: Storage
    size: int
    inputs: tuple[int, ...]
    is_held: bool

    @property
    def is_generated(self) -> bool:
        """Whether it is a leaf that has no buffer."""
        return self.source in (Leaf.SCALAR, Leaf.POSITIONS)


#: The entries as one flat tuple, which is the cheapest to build and to hash: for a leaf its kind, storage,
#: size and whether it is held; for a pending node its inputs, call and whether it is held.
Structure: TypeAlias = tuple[Any, ...]


def entries_of(structure: Structure) -> list[Entry]:
    entries = []
    # A node's inputs are interrupted by those leaves that it is the first to read.
    inputs: list[int] = []
    items = iter(structure)
    for item in items:
        if isinstance(item, Leaf):
            entries.append(Entry(item, next(items), next(items), (), next(items)))
        elif isinstance(item, Call):
            entries.append(Entry(item, item.storage, item.size, tuple(inputs), next(items)))
            inputs.clear()
        else:
            inputs.append(item)
    return entries


class Tape:
    """Holds its nodes weakly, so dropping a result that never ran frees what it would have read."""

    def __init__(self) -> None:
        self._nodes: list[weakref.ref[Node]] = []
        #: Those recorded since the last flush.
        self.calls: list[Call] = []
        self._before_last_cut: list[Call] = []

    def append(self, node: Node, call: Call) -> None:
        self._nodes.append(weakref.ref(node))
        self.calls.append(call)

    def ends_here(self) -> bool:
        """Whether to flush a tape that has reached `SHORTEST_CUT`.

        A loop is cut at the same op each time, so that its plan is found in the cache.
        """
        landmark = self.calls[-_LANDMARK:]
        if self._before_last_cut and landmark != self._before_last_cut and len(self.calls) < LONGEST_CUT:
            return False
        self._before_last_cut = landmark
        return True

    def snapshot(self) -> tuple[dict[Node, int], Structure]:
        """The pending nodes and the leaves that they read, numbered in order, and their structure."""
        positions: dict[Node, int] = {}
        items: list[Any] = []
        for reference in self._nodes:
            node = reference()
            if node is None or node.call is None:
                continue
            for source in node.inputs:
                position = positions.get(source)
                if position is None:
                    position = positions[source] = len(positions)
                    holder = source.holder
                    items += (
                        source.leaf,
                        source.storage,
                        source.size,
                        holder is not None and holder() is not None,
                    )
                items.append(position)
            positions[node] = len(positions)
            holder = node.holder
            items += (node.call, holder is not None and holder() is not None)
        return positions, tuple(items)

    def is_empty(self) -> bool:
        return not self._nodes

    def drop_finished(self) -> None:
        pending = []
        for reference in self._nodes:
            if (node := reference()) is not None and node.call is not None:
                pending.append(reference)
        self._nodes = pending
        self.calls.clear()
