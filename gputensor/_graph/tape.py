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
_SCALAR = Leaf.SCALAR  # Looking up a member of an enum is slow.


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


#: The entries as one flat tuple, which is the cheapest to build and to hash. A pending node is its inputs,
#: its call and whether it is held. An input is the position of an earlier entry, or a new leaf: the storage
#: of a scalar, or else the leaf's kind, storage, size and whether it is held.
Structure: TypeAlias = tuple[Any, ...]


def entries_of(structure: Structure) -> list[Entry]:
    entries: list[Entry] = []
    inputs: list[int] = []
    items = iter(structure)
    for item in items:
        if isinstance(item, Call):
            entries.append(Entry(item, item.storage, item.size, tuple(inputs), next(items)))
            inputs.clear()
            continue
        inputs.append(item if isinstance(item, int) else len(entries))
        if isinstance(item, Storage):
            entries.append(Entry(Leaf.SCALAR, item, 1, (), False))
        elif isinstance(item, Leaf):
            entries.append(Entry(item, next(items), next(items), (), next(items)))
    return entries


class Tape:
    """Holds its nodes weakly, so dropping a result that never ran frees what it would have read."""

    def __init__(self) -> None:
        self.nodes: list[weakref.ref[Node]] = []
        #: Those recorded since the last flush.
        self.calls: list[Call] = []
        self._before_last_cut: list[Call] = []

    def append(self, node: Node, call: Call) -> None:
        self.nodes.append(weakref.ref(node))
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

    def snapshot(self) -> tuple[list[Node], dict[Node, int], Structure]:
        """The pending nodes and the leaves that they read, the positions of those, and their structure.

        A scalar is listed at each use and has no position, or a plan would depend on which were equal.
        """
        nodes: list[Node] = []
        positions: dict[Node, int] = {}
        items: list[Any] = []
        for reference in self.nodes:
            node = reference()
            if node is None or node.call is None:
                continue
            for source in node.inputs:
                if source in positions:
                    items.append(positions[source])
                    continue
                if source.leaf is _SCALAR:
                    items.append(source.storage)
                else:
                    positions[source] = len(nodes)
                    items += source.leaf, source.storage, source.size, source.holder() is not None
                nodes.append(source)
            positions[node] = len(nodes)
            nodes.append(node)
            items.append(node.call)
            items.append(node.holder() is not None)
        return nodes, positions, tuple(items)

    def drop_finished(self) -> None:
        pending = []
        for reference in self.nodes:
            if (node := reference()) is not None and node.call is not None:
                pending.append(reference)
        self.nodes = pending
        self.calls.clear()
