"""Deciding which nodes share a kernel.

Nodes are visited last to first, so each one's readers are already in groups. A node joins the
group that reads it, or starts its own. A group runs where its last node stood in the program.

Note [Earlier readers run first]. A write takes over its target's buffer only if nothing reads the
old value later. So a node does not join a group across a write to one of its operands:

    before = x + 1      # stored here, although only one kernel reads it
    x[0] = 5            # in place
    y = before * 2

Note [Running totals]. Fused whole, `total = total + f(x)` in a loop would run last, and keep the `x` of
every round until then. So a region that keeps one array alive past other groups takes no more nodes from
before them, unless those are small and would need a dispatch of their own.

Note [Side by side]. The variables of a loop, as in a Mandelbrot set's, do not all read each other. With a
group each, they would store whatever they share. So related maps of one size become results of one kernel.

Note [Stencils]. A write in place may read its target only at the element that the same thread overwrites.
Any other value would be stored first, and then copied. So a write that covers most of its target, as
`u[1:-1] += u[2:]` does, instead computes the whole of a new buffer, with the old values around the new.
But a value far smaller than a large target, as in `x[1:] *= 1 / x[0]`, is cheaper to store than that buffer.

Note [Room for lazy nodes]. A lazy node may be too large to store, and its reader is formed before it is
visited. So no other node joins that group unless the bindings to compute the lazy one are still left.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import prod

from .._core.capabilities import Capabilities, fits
from .._core.view import Shape, box_in_base, compose, dense, split_to_compose
from .._graph.nodes import Call
from .._graph.primitives import Assign, Map, Reduce, Sibling
from .._graph.tape import Entry
from .groups import Group, Read, Region, call_at, is_call_of

#: More would compile slowly and run out of registers.
MAX_FUSED_OPS = 64
MAX_FUSED_LOADS = 96
#: Computing this many elements again takes about as long as one more dispatch.
_MAX_REPEATS = 2**21
#: From this many elements, an array's memory matters more than a dispatch.
_LARGE = 2**20
#: The share of its target from which a write had better make all of it anew.
_MOST_OF_A_TARGET = 3 / 4


class Fuser:
    """`wanted` nodes must be stored. `lazy` ones are recomputed by each reader instead."""

    def __init__(
        self,
        entries: Sequence[Entry],
        wanted: Collection[int],
        lazy: Collection[int],
        further_bindings: Mapping[int, int],
        caps: Capabilities,
    ) -> None:
        self._entries = entries
        self._wanted = wanted
        self._lazy = lazy
        self._further_bindings = further_bindings
        self._caps = caps
        self._groups: list[Group] = []
        self._regions_loading: defaultdict[int, dict[Region, None]] = defaultdict(dict)
        #: Groups whose anchor takes the node straight from its buffer.
        self._groups_binding: defaultdict[int, list[Group]] = defaultdict(list)
        self._overwritten_at: dict[int, int] = {}
        self._siblings: defaultdict[int, dict[int, int]] = defaultdict(dict)

    def groups(self) -> list[Group]:
        """In the order in which they run."""
        for node in reversed(range(len(self._entries))):
            is_read = self._regions_loading[node] or self._groups_binding[node] or self._siblings[node]
            if isinstance(self._entries[node].source, Call) and (is_read or node in self._wanted):
                self._place(node)
        return self._groups[::-1]

    def _place(self, node: int) -> None:
        op = call_at(self._entries, node).op
        if isinstance(op, Sibling):
            self._siblings[self._entries[node].inputs[0]][op.position] = node
            return
        regions = sorted(self._regions_loading[node], key=lambda region: region.group.position)
        if isinstance(op, Map) and self._is_cheap(node) and not self._must_be_stored(node):
            regions = [region for region in regions if not self._fuse(node, region)]
            if not regions:
                return
        elif self._joins_a_group(node, regions):
            return
        if not (isinstance(op, Map) and self._belongs_beside(node, regions) and self._adjoin(node, regions)):
            self._start_group(node)

    def _joins_a_group(self, node: int, readers: list[Region]) -> bool:
        op = call_at(self._entries, node).op
        if not readers or not (isinstance(op, Map) or op.takes_epilogue):
            return False
        is_urgent = isinstance(op, Map) and self._had_better_not_wait(node, readers[0])
        return (is_urgent and self._adjoin(node, readers)) or self._join(node, readers)

    def _next_map(self) -> Region | None:
        """The group that runs right after the node being placed, if it is only elementwise."""
        return self._groups[-1].tail if self._groups and self._groups[-1].anchor is None else None

    def _shared_with_next(self, node: int) -> list[int]:
        """Its operands of its own size that the next map loads too."""
        entry, region = self._entries[node], self._next_map()
        same_size = [source for source in entry.inputs if self._entries[source].size == entry.size]
        return [source for source in same_size if region and any(one.node == source for one in region.loads)]

    def _had_better_not_wait(self, node: int, reader: Region) -> bool:
        """Whether its reader runs after other groups, and would keep temporaries alive until then."""
        if reader.group is self._groups[-1]:
            return False
        return reader.keeps_alive or any(
            is_call_of(self._entries[source], Map)
            and not self._entries[source].is_held
            and not self._is_cheap(source)
            for source in self._shared_with_next(node)
        )

    def _belongs_beside(self, node: int, readers: list[Region]) -> bool:
        """Whether it has an operand or a reader in common with the next map."""
        region = self._next_map()
        of_next = (
            {reader for one in region.group.stored for reader in self._regions_loading[one]} if region else ()
        )
        return bool(self._shared_with_next(node)) or any(reader in of_next for reader in readers[:1])

    def _must_be_stored(self, node: int) -> bool:
        return node in self._wanted or bool(self._groups_binding[node])

    def _is_cheap(self, node: int) -> bool:
        """Whether each reader had better compute it than load it."""
        inputs = self._entries[node].inputs
        return node in self._lazy or all(self._entries[source].is_generated for source in inputs)

    def _join(self, node: int, regions: list[Region]) -> bool:
        """Compute `node` in the first region that reads it, and store it from there if others do."""
        region, group = regions[0], regions[0].group
        entry = self._entries[node]
        views = {read.view.split(region.shape) for read in region.loads if read.node == node}
        is_stored = self._must_be_stored(node) or len(regions) > 1
        is_aligned = views == {dense(region.shape)} and dense(region.shape).size == entry.size
        stores_densely = region is group.tail and (group.anchor is None or self._takes_epilogue(group.anchor))
        others = [other.group for other in regions[1:]] + self._groups_binding[node]
        if is_stored and not (
            is_aligned and stores_densely and all(group.position < g.position for g in others)
        ):
            return False
        if is_call_of(entry, Map):
            joined = len(views) == 1 and self._fuse(node, region, extra_bindings=is_stored)
        else:
            joined = is_aligned and stores_densely and self._anchor(node, region, extra_bindings=is_stored)
        if joined and is_stored:
            region.results.append(next(read for read in (*region.fused, *region.loads) if read.node == node))
            group.stored.append(node)
        return joined

    def _adjoin(self, node: int, readers: list[Region]) -> bool:
        """Make `node` one more result of the next map. See Note [Side by side]."""
        region = self._next_map()
        if region is None or region in readers or prod(region.shape) != self._entries[node].size:
            return False
        result = Read(node, dense(region.shape))
        region.loads.add(result)
        if not self._fuse(node, region, extra_bindings=1):
            region.loads.remove(result)
            return False
        region.results.append(result)
        region.group.stored.append(node)
        return True

    def _takes_epilogue(self, node: int) -> bool:
        return call_at(self._entries, node).op.takes_epilogue

    def _crosses_a_write(self, node: int, group: Group) -> bool:
        """See Note [Earlier readers run first]."""
        inputs = self._entries[node].inputs
        return any(self._overwritten_at.get(source, group.position) < group.position for source in inputs)

    def _fuse(self, node: int, region: Region, extra_bindings: int = 0) -> bool:
        """Replace the region's loads of the `Map` at `node` by its computation, if all limits allow."""
        call, inputs = call_at(self._entries, node), self._entries[node].inputs
        reads = [read for read in region.loads if read.node == node]
        if len(region.fused) + len(reads) > MAX_FUSED_OPS or self._crosses_a_write(node, region.group):
            return False
        is_put_off = region.group is not self._groups[-1]
        if is_put_off and region.keeps_alive and call.size >= _LARGE and node not in self._lazy:
            return False
        if self._is_better_stored(node, reads):
            return False
        shape = region.shape
        for read in reads:
            for inner in call.views:
                if compose(read.view.split(shape), inner) is None:
                    shape = split_to_compose(read.view.split(shape), inner)
        fused = {}
        for read in reads:
            views = [compose(read.view.split(shape), inner) for inner in call.views]
            fused[read] = tuple(Read(source, view) for source, view in zip(inputs, views) if view)
            if len(fused[read]) < len(inputs):
                return False
        added = {source for sources in fused.values() for source in sources}
        loads = region.loads.difference(reads) | added
        growth = self._buffer_count(loads) - self._buffer_count(region.loads) + extra_bindings
        if region.fused and node not in self._further_bindings:
            growth += self._reserved(region.group, inputs)
        if len(loads) > MAX_FUSED_LOADS or not self._has_room(region.group, growth):
            return False
        rewrites = region.group.rewrites or any(self._races(source, region.group, shape) for source in added)
        if rewrites and not self._can_rewrite(region.group, shape, call.size):
            return False
        region.shape, region.loads, region.group.rewrites = shape, loads, rewrites
        region.fused.update(fused)
        if is_put_off and any(self._would_be_freed(source, region.group, call.size) for source in inputs):
            region.keeps_alive = True
        for source in added:
            self._regions_loading[source.node][region] = None
        return True

    def _would_be_freed(self, node: int, group: Group, size: int) -> bool:
        """Whether it is a temporary, large or of this size, that will be stored and no later group needs."""
        entry = self._entries[node]
        if entry.size < min(size, _LARGE) or entry.is_held or not isinstance(entry.source, Call):
            return False
        readers = [region.group for region in self._regions_loading[node]] + self._groups_binding[node]
        if not readers:
            return not is_call_of(entry, Map)
        return all(reader.position < group.position for reader in readers)

    def _is_better_stored(self, node: int, reads: Collection[Read]) -> bool:
        """A costly function is not repeated for each use, as `sqrt` would be in `x / sqrt(variances)`."""
        call = call_at(self._entries, node)
        assert isinstance(call.op, Map)
        repeats = sum(read.view.size for read in reads) - call.size
        return call.op.is_costly and repeats > _MAX_REPEATS and fits(call.size, call.storage, self._caps)

    def _races(self, read: Read, group: Group, shape: Shape) -> bool:
        """Whether it reads what another thread of a write in place overwrites."""
        if group.anchor is None or not is_call_of(self._entries[group.anchor], Assign):
            return False
        target, view = self._entries[group.anchor].inputs[0], call_at(self._entries, group.anchor).views[0]
        return read.node == target and read.view.split(shape) is not view.split(shape)

    def _can_rewrite(self, write: Group, shape: Shape, value_size: int) -> bool:
        """See Note [Stencils]."""
        call = call_at(self._entries, write.position)
        if not write.rewrites and call.size >= max(_LARGE, 4 * value_size):
            return False
        view = call.views[0].split(shape)
        return view.size >= _MOST_OF_A_TARGET * call.size and box_in_base(view, call.size) is not None

    def _anchor(self, node: int, region: Region, extra_bindings: int) -> bool:
        """Make the region the epilogue of `node`."""
        group = region.group
        # A sibling's readers may run before this group does.
        if group.anchor is not None or self._siblings[node] or self._crosses_a_write(node, group):
            return False
        op, inputs = call_at(self._entries, node).op, self._entries[node].inputs
        reserved = self._reserved(group, inputs if isinstance(op, Reduce) else ())
        if not self._has_room(group, len(inputs) - 1 + op.scratch_bindings + reserved + extra_bindings):
            return False
        self._set_anchor(node, group)
        return True

    def _reserved(self, group: Group, new_loads: Iterable[int]) -> int:
        """See Note [Room for lazy nodes]."""
        if not self._further_bindings:
            return 0
        return sum(
            self._further_bindings.get(node, 0) for node in group.reads(self._entries).union(new_loads)
        )

    def _buffer_count(self, loads: Collection[Read]) -> int:
        return sum(not self._entries[node].is_generated for node in {read.node for read in loads})

    def _has_room(self, group: Group, more_bindings: int) -> bool:
        used = len(group.stored) + len(group.siblings)
        for region in filter(None, (group.head, group.tail)):
            used += self._buffer_count([read for read in region.loads if read.node != group.anchor])
        if group.anchor is not None:
            op = call_at(self._entries, group.anchor).op
            binds_operands = op.takes_epilogue and group.head is None
            used += op.scratch_bindings + binds_operands * len(self._entries[group.anchor].inputs)
        return used + more_bindings <= self._caps.storage_bindings

    def _start_group(self, node: int) -> None:
        call, entry = call_at(self._entries, node), self._entries[node]
        group = Group(node, stored=[node])
        self._groups.append(group)
        if isinstance(call.op, Map):
            group.tail = self._start_region(group, Read(node, call.result))
            is_fused = self._fuse(node, group.tail)
            assert is_fused
        elif isinstance(call.op, Assign):
            group.anchor = node
            group.tail = self._start_region(group, Read(entry.inputs[1], call.views[1]))
            self._groups_binding[entry.inputs[0]].append(group)
        else:
            self._set_anchor(node, group)
        if call.op.overwrites:
            self._overwritten_at[entry.inputs[0]] = node

    def _set_anchor(self, node: int, group: Group) -> None:
        call, inputs = call_at(self._entries, node), self._entries[node].inputs
        group.anchor, group.siblings = node, self._siblings[node]
        if isinstance(call.op, Reduce):
            group.head = self._start_region(group, Read(inputs[0], call.views[0]))
        else:
            for source in inputs:
                self._groups_binding[source].append(group)

    def _start_region(self, group: Group, result: Read) -> Region:
        region = Region(group, result.view.shape, loads={result}, results=[result])
        self._regions_loading[result.node][region] = None
        return region
