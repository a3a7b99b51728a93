"""What fusion makes of a tape: groups of nodes, each of which becomes one job. The notes are in `fusion`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._core.view import Shape, View
from .._graph.nodes import Call
from .._graph.primitives import Assign
from .._graph.tape import Entry


class Read(NamedTuple):
    node: int
    view: View


@dataclass(eq=False)
class Region:
    """Elementwise nodes fused over one shape. The shape's axes may be split as more of them join."""

    group: Group
    shape: Shape
    #: For each fused node and the view through which it is read, what it reads in turn.
    fused: dict[Read, tuple[Read, ...]] = field(default_factory=dict)
    #: What is read and not fused. Views keep the shape that the region had when they were made.
    loads: set[Read] = field(default_factory=set)
    results: list[Read] = field(default_factory=list)
    #: See Note [Running totals].
    keeps_alive: bool = False


@dataclass(eq=False)
class Group:
    """The nodes of one job."""

    position: int
    #: The one node that is not a `Map`, if any.
    anchor: int | None = None
    #: Before and after the anchor. An `Assign` has only a tail, which computes its value.
    head: Region | None = None
    tail: Region | None = None
    stored: list[int] = field(default_factory=list)
    siblings: dict[int, int] = field(default_factory=dict)
    #: For an `Assign`: see Note [Stencils].
    rewrites: bool = False
    #: Groups that run first in the same kernel, and those of their nodes that then need no buffer.
    earlier: list[Group] = field(default_factory=list)
    unstored: set[int] = field(default_factory=set)

    @property
    def members(self) -> list[Group]:
        return [*self.earlier, self]

    @property
    def stores(self) -> list[int]:
        """The nodes that its kernels give a buffer."""
        nodes = [node for one in reversed(self.members) for node in (*one.stored, *one.siblings.values())]
        return [node for node in nodes if node not in self.unstored]

    def reads(self, entries: Sequence[Entry]) -> set[int]:
        """The nodes that it takes from outside. Those of `earlier` count as outside."""
        regions = filter(None, (self.head, self.tail))
        nodes = {read.node for region in regions for read in region.loads if read.node != self.anchor}
        if self.anchor is not None and self.head is None:
            anchor = entries[self.anchor]
            nodes.update(anchor.inputs[:1] if is_call_of(anchor, Assign) else anchor.inputs)
        return nodes


def is_call_of(entry: Entry, kind: type) -> bool:
    return isinstance(entry.source, Call) and isinstance(entry.source.op, kind)


def call_at(entries: Sequence[Entry], node: int) -> Call:
    call = entries[node].source
    assert isinstance(call, Call)
    return call
