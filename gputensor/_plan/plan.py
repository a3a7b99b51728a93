"""A plan: the steps that store the wanted nodes of a tape, and when each buffer is taken and freed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.capabilities import Capabilities, fits
from .._core.storage import Storage
from .._core.view import dense
from .._graph.nodes import Leaf
from .._graph.primitives import Assign, Map, Primitive, Sibling
from .._graph.tape import Entry, Structure, entries_of
from .._kernels.job import Job, Launch, Variant, choose
from .._kernels.registry import VARIANTS
from .._kernels.work import traffic
from .fusion import Fuser, Group, call_at, is_call_of
from .lowering import job_of

#: An elementwise result stays pending, and is recomputed by each reader, if it has at least this
#: many elements, is this many times as large as what it is computed from, and takes this few ops.
_LAZY_SIZE = 2**16
_LAZY_GROWTH = 8
_LAZY_OPS = 16
#: Every flush walks what is still pending, so only the largest few stay so.
_MOST_HELD_LAZY = 16
_THIN_OPS = 3


@dataclass(frozen=True)
class Step:
    """One job. Slots below the plan's `node_count` are the tape's nodes; the others are scratch."""

    job: Job[Primitive]
    variant: Variant[Any]
    launches: tuple[Launch, ...]
    #: Slots to give a buffer, and its size in bytes.
    allocates: tuple[tuple[int, int], ...]
    #: For a write: the slot of its target, that of its result, and whether it can take the buffer over.
    overwrites: tuple[int, int, bool] | None
    #: The node whose check the launches report to or ask about.
    checked: int | None
    stores: tuple[int, ...]
    frees: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...]
    node_count: int
    slot_count: int


def require_fit(size: int, storage: Storage, caps: Capabilities) -> int:
    """The bytes of such an array, if one buffer can hold it."""
    if not fits(size, storage, caps):
        raise MemoryError(
            f"an array of {size:,} {storage.dtype} elements needs {size * storage.itemsize:,} bytes, and one "
            f"buffer of this device holds at most {caps.binding_bytes:,}. Work on it in parts, as dask does"
        )
    return size * storage.itemsize


def make_plan(structure: Structure, targets: Collection[int], stores_held: bool, caps: Capabilities) -> Plan:
    """Store `targets` and, if `stores_held`, whatever else arrays hold that is worth its memory."""
    entries = entries_of(structure)
    held = {node for node, entry in enumerate(entries) if entry.is_held}
    lazy = _lazy_nodes(entries, caps)
    lazy -= set(sorted(held & lazy, key=lambda node: -entries[node].size)[_MOST_HELD_LAZY:])
    wanted = set(targets)
    if stores_held:
        beneath_lazy = _pending_ancestry(entries, (held & lazy) - wanted, through=lazy)
        wanted |= {
            node
            for node in (held | beneath_lazy) - lazy
            if fits(entries[node].size, entries[node].storage, caps)
        }
    # Only the primitive that makes a sibling can store it, so that is now or never.
    wanted |= _needed_siblings(entries, _pending_ancestry(entries, wanted, through=range(len(entries))))
    groups = Fuser(entries, wanted, lazy | _thin_nodes(entries), caps).groups()

    stored = {node for group in groups for node in (*group.stored, *group.siblings.values())}
    survivors = _pending_ancestry(entries, held | set(targets), through=set(range(len(entries))) - stored)
    last_use = {node: number for number, group in enumerate(groups) for node in _buffers_of(group, entries)}
    steps = []
    slot_count = len(entries)
    for number, group in enumerate(groups):
        dying = [
            node for node in _buffers_of(group, entries) if last_use[node] == number and node not in survivors
        ]
        step, scratches = _step(group, entries, dying, caps)
        steps.append(step)
        slot_count = max(slot_count, len(entries) + scratches)
    return Plan(tuple(steps), len(entries), slot_count)


def _lazy_nodes(entries: Sequence[Entry], caps: Capabilities) -> set[int]:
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
    return lazy


def _thin_nodes(entries: Sequence[Entry]) -> set[int]:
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


def _pending_ancestry(entries: Sequence[Entry], nodes: set[int], through: Collection[int]) -> set[int]:
    """`nodes`, and all that they reach by way of the inputs of nodes in `through`."""
    reached = set(nodes)
    for node in reversed(range(len(entries))):
        if node in reached and node in through:
            reached.update(entries[node].inputs)
    return reached


def _needed_siblings(entries: Sequence[Entry], running: set[int]) -> set[int]:
    return {
        node
        for node, entry in enumerate(entries)
        if is_call_of(entry, Sibling) and entry.inputs[0] in running
    }


def _buffers_of(group: Group, entries: Sequence[Entry]) -> list[int]:
    """The nodes whose buffers the group reads or writes."""
    nodes = [*group.stored, *group.siblings.values()]
    for region in filter(None, (group.head, group.tail)):
        nodes += sorted(read.node for read in region.loads if read.node != group.anchor)
    if group.anchor is not None and group.head is None:
        anchor = entries[group.anchor]
        nodes += anchor.inputs[:1] if is_call_of(anchor, Assign) else anchor.inputs
    return [node for node in dict.fromkeys(nodes) if not entries[node].is_generated]


def _step(group: Group, entries: Sequence[Entry], dying: list[int], caps: Capabilities) -> tuple[Step, int]:
    """The step, and how many scratch slots it uses."""
    stores = (*group.stored, *group.siblings.values())
    allocates = [(node, require_fit(entries[node].size, entries[node].storage, caps)) for node in stores]
    job = job_of(group, entries, caps, first_scratch_slot=len(entries))
    variant = choose(VARIANTS[type(job.op)], job.op, caps)
    launches = tuple(piece for launch in variant.build(job) for piece in launch.cut())
    allocates += [(one.slot, require_fit(one.view.size, one.storage, caps)) for one in job.scratches]

    overwrites = None
    if job.op.overwrites:
        target = entries[group.position].inputs[0]
        overwrites = (target, group.position, target in dying)
        if target in dying:
            allocates = allocates[1:]
        else:  # The target is copied first, which takes time too.
            whole = job.result._replace(view=dense(job.op.shape))
            load = launches[0].load + 2 * traffic(whole) / caps.submit_work
            launches = (launches[0]._replace(load=load), *launches[1:])
    step = Step(
        job=job,
        variant=variant,
        launches=launches,
        allocates=tuple(allocates),
        overwrites=overwrites,
        checked=group.anchor if any(launch.has_status for launch in launches) else None,
        stores=stores,
        frees=(*dying, *(scratch.slot for scratch in job.scratches)),
    )
    return step, len(job.scratches)
