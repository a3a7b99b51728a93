"""A plan: the steps that store the wanted nodes of a tape, and when each buffer is taken and freed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.capabilities import Capabilities, fits, require_fit
from .._core.view import dense
from .._graph.primitives import Assign, Primitive, Sibling
from .._graph.tape import Entry, Structure, entries_of
from .._kernels.job import Job, Launch, Variant, choose
from .._kernels.registry import VARIANTS
from .._kernels.work import traffic
from .fusion import Fuser, Group, is_call_of
from .laziness import lazy_nodes, thin_nodes
from .lowering import job_of


@dataclass(frozen=True)
class Step:
    """One job. The first slots are the tape's nodes, and those after them are scratch."""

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


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]


def make_plan(structure: Structure, targets: Collection[int], stores_held: bool, caps: Capabilities) -> Plan:
    """Store `targets` and, if `stores_held`, whatever else arrays hold that is worth its memory."""
    entries = entries_of(structure)
    held = {node for node, entry in enumerate(entries) if entry.is_held}
    lazy = lazy_nodes(entries, caps)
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
    groups = Fuser(entries, wanted, lazy | thin_nodes(entries), caps).groups()

    stored = {node for group in groups for node in (*group.stored, *group.siblings.values())}
    survivors = _pending_ancestry(entries, held | set(targets), through=set(range(len(entries))) - stored)
    last_use = {node: number for number, group in enumerate(groups) for node in _buffers_of(group, entries)}
    steps = []
    for number, group in enumerate(groups):
        dying = [
            node for node in _buffers_of(group, entries) if last_use[node] == number and node not in survivors
        ]
        steps.append(_step(group, entries, dying, caps))
    return Plan(tuple(steps))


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


def _step(group: Group, entries: Sequence[Entry], dying: list[int], caps: Capabilities) -> Step:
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
    return Step(
        job=job,
        variant=variant,
        launches=launches,
        allocates=tuple(allocates),
        overwrites=overwrites,
        checked=group.anchor if any(launch.has_status for launch in launches) else None,
        stores=stores,
        frees=(*dying, *(scratch.slot for scratch in job.scratches)),
    )
