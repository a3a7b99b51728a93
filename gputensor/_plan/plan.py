"""A plan: the steps that store the wanted nodes of a tape, and when each buffer is taken and freed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.capabilities import Capabilities, fits, require_fit
from .._core.view import dense
from .._graph.nodes import Call
from .._graph.primitives import Primitive, Sibling
from .._graph.tape import Entry, Structure, entries_of
from .._kernels.job import Job, Launch, Variant, choose, size_of
from .._kernels.registry import VARIANTS
from .._kernels.rows import ROW_CHAIN
from .._kernels.work import traffic
from .chains import chained
from .fusion import Fuser
from .groups import Group, is_call_of
from .laziness import further_bindings, lazy_nodes, thin_nodes
from .lowering import in_place, job_of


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
    #: Each slot that takes over the buffer of an operand, and that operand's.
    reuses: tuple[tuple[int, int], ...]
    #: The node whose check the launches report to or ask about.
    checked: int | None
    stores: tuple[int, ...]
    frees: tuple[int, ...]


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    #: Of each of the tape's nodes.
    nbytes: tuple[int, ...]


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
    fuser = Fuser(entries, wanted, lazy | thin_nodes(entries), further_bindings(entries, lazy), caps)
    groups = chained(fuser.groups(), entries, wanted, caps)

    stored = {node for group in groups for node in group.stores}
    survivors = _pending_ancestry(entries, held | set(targets), through=set(range(len(entries))) - stored)
    last_use = {node: number for number, group in enumerate(groups) for node in _buffers_of(group, entries)}
    steps = []
    for number, group in enumerate(groups):
        dying = [
            node for node in _buffers_of(group, entries) if last_use[node] == number and node not in survivors
        ]
        steps.append(_step(group, entries, dying, caps))
    return Plan(tuple(steps), tuple(entry.size * entry.storage.itemsize for entry in entries))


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
    reads = {node for one in group.members for node in one.reads(entries)} - group.unstored
    return [node for node in dict.fromkeys([*group.stores, *sorted(reads)]) if not entries[node].is_generated]


def _is_new(entry: Entry) -> bool:
    """Whether this plan gave it a buffer. An older one may be shared, or read back by another thread."""
    return isinstance(entry.source, Call) and not entry.source.op.overwrites


def _step(group: Group, entries: Sequence[Entry], dying: list[int], caps: Capabilities) -> Step:
    stores = tuple(group.stores)
    job = job_of(group, entries, caps, first_scratch_slot=len(entries))
    reuses: dict[int, int] = {}
    if group.anchor is None:
        # One kernel cannot have a buffer under two names if it writes to it.
        taken = {node for one in group.earlier for node in (*one.reads(entries), *one.stored)}
        made = [
            n for n in dying if n not in taken and _is_new(entries[n]) and entries[n].size == size_of(job.op)
        ]
        job.tail, reuses = in_place(job.tail, made, caps)
    allocates = [
        (node, require_fit(entries[node].size, entries[node].storage, caps))
        for node in stores
        if node not in reuses
    ]
    variant = ROW_CHAIN if job.earlier else choose(VARIANTS[type(job.op)], job.op, caps)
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
        reuses=tuple(reuses.items()),
        checked=group.anchor if any(launch.has_status for launch in launches) else None,
        stores=stores,
        frees=(*dying, *(scratch.slot for scratch in job.scratches)),
    )
