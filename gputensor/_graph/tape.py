"""The pending nodes of a device in program order, and their structure as a plan's key."""

from __future__ import annotations

import weakref
from typing import NamedTuple, TypeAlias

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


#: Entries as plain tuples, which are cheaper to build.
Structure: TypeAlias = tuple[tuple[Call | Leaf, Storage, int, tuple[int, ...], bool], ...]


class Tape:
    """Holds its nodes weakly, so dropping a result that never ran frees what it would have read."""

    def __init__(self) -> None:
        self._nodes: list[weakref.ref[Node]] = []
        self._calls: list[Call] = []
        self._before_last_cut: list[Call] = []

    def append(self, node: Node, call: Call) -> bool:
        """Add a node, and say whether to flush now.

        A loop is cut at the same op each time, so that its plan is found in the cache.
        """
        self._nodes.append(weakref.ref(node))
        calls = self._calls
        calls.append(call)
        if len(calls) < SHORTEST_CUT:
            return False
        landmark = calls[-_LANDMARK:]
        if self._before_last_cut and landmark != self._before_last_cut and len(calls) < LONGEST_CUT:
            return False
        self._before_last_cut = landmark
        return True

    def snapshot(self) -> tuple[dict[Node, int], Structure]:
        """The pending nodes and the leaves that they read, numbered in order, and their structure."""
        positions: dict[Node, int] = {}
        entries: list[tuple[Call | Leaf, Storage, int, tuple[int, ...], bool]] = []
        for reference in self._nodes:
            node = reference()
            if node is None or node.call is None:
                continue
            inputs = []
            for source in node.inputs:
                position = positions.get(source)
                if position is None:
                    position = positions[source] = len(entries)
                    entries.append((source.leaf, source.storage, source.size, (), source.is_held))
                inputs.append(position)
            positions[node] = len(entries)
            entries.append((node.call, node.storage, node.size, tuple(inputs), node.is_held))
        return positions, tuple(entries)

    def drop_finished(self) -> None:
        self._nodes = [ref for ref in self._nodes if (node := ref()) is not None and node.call is not None]
        self._calls.clear()
