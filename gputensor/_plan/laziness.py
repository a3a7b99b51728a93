"""Which elementwise results each reader had better compute than load."""

from collections import Counter
from collections.abc import Collection, Sequence

from .._core.capabilities import Capabilities, fits
from .._graph.nodes import Leaf
from .._graph.primitives import Map
from .._graph.tape import Entry
from .groups import call_at, is_call_of

#: An elementwise result stays pending, and is recomputed by each reader, if it has at least this
#: many elements, is this many times as large as what it is computed from, and takes this few ops.
_LAZY_SIZE = 2**16
_LAZY_GROWTH = 8
_LAZY_OPS = 16
#: Every flush walks what is still pending, so only the largest few stay so.
_MOST_HELD_LAZY = 16
#: The most ops that each reader of a thin node repeats.
_THIN_OPS = 3


def lazy_nodes(entries: Sequence[Entry], caps: Capabilities) -> set[int]:
    """Those that stay pending even while an array holds them."""
    lazy = set()
    footprints: list[int] = []
    costs: list[int] = []
    for node, entry in enumerate(entries):
        footprint = 0 if entry.is_generated else entry.size
        cost = 0
        if is_call_of(entry, Map):
            sources = set(entry.inputs)
            smallest = max(footprints[source] for source in sources)
            ops = 1 + sum(costs[source] for source in sources)
            is_cheap = entry.size >= max(_LAZY_SIZE, _LAZY_GROWTH * smallest) and ops <= _LAZY_OPS
            if is_cheap or not fits(entry.size, entry.storage, caps):
                lazy.add(node)
                footprint, cost = smallest, ops
        footprints.append(footprint)
        costs.append(cost)
    held = [node for node, entry in enumerate(entries) if entry.is_held and node in lazy]
    return lazy - set(sorted(held, key=lambda node: -entries[node].size)[_MOST_HELD_LAZY:])


def further_bindings(entries: Sequence[Entry], lazy: Collection[int]) -> dict[int, int]:
    """For each lazy node, how many more buffers a reader binds to compute it than to load it."""
    beneath: dict[int, set[int]] = {}
    for node in sorted(lazy):
        sources = [source for source in entries[node].inputs if not entries[source].is_generated]
        beneath[node] = {leaf for source in sources for leaf in beneath.get(source, (source,))}
    return {node: max(0, len(leaves) - 1) for node, leaves in beneath.items()}


def thin_nodes(entries: Sequence[Entry]) -> set[int]:
    """Those a few ops away from one array that is stored anyway, and is no more to read than they are.

    In a softmax, both readers of `exp(x - peaks)` had better compute it from `x`.
    """
    readers = Counter(source for entry in entries for source in set(entry.inputs))
    depths: dict[int, int] = {}
    for node, entry in enumerate(entries):
        if not is_call_of(entry, Map):
            continue
        reads = set(zip(entry.inputs, call_at(entries, node).views))
        large = [(source, view) for source, view in reads if _LAZY_GROWTH * entries[source].size > entry.size]
        if len(large) == 1 and large[0][1].is_contiguous:
            source, below = large[0][0], entries[large[0][0]]
            is_kept = below.source is Leaf.STORED or below.is_held or readers[source] > 1
            depth = depths.get(source, 0 if is_kept else _THIN_OPS) + 1
            if depth <= _THIN_OPS and below.storage.itemsize <= entry.storage.itemsize:
                depths[node] = depth
    return set(depths)
