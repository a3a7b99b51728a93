"""Turning a group of nodes into a job for the kernels."""

from collections.abc import Collection, Sequence

from .._core.capabilities import Capabilities
from .._core.view import View, box_in_base, dense
from .._graph.nodes import Leaf
from .._graph.primitives import Assign, Map, Primitive, copying
from .._graph.tape import Entry
from .._kernels.fused import widened
from .._kernels.job import OWN, Expression, Job, Operand, Term, Value
from .._kernels.work import evaluation, traffic
from .groups import Group, Read, Region, call_at


def job_of(
    group: Group, entries: Sequence[Entry], caps: Capabilities, first_scratch_slot: int
) -> Job[Primitive]:
    """A node's slot is its position among the entries."""
    main = group.position if group.anchor is None else group.anchor
    call = call_at(entries, main)
    op = call.op
    operands: tuple[Operand, ...] = ()
    if group.tail is None:
        tail = Expression.storing(_operand(entries, main, call.result))
    elif group.rewrites:
        tail = _expression(group.tail, entries)
        old = _operand(entries, entries[main].inputs[0], call.views[0].split(tail.shape))
        box = box_in_base(old.view, call.size)
        assert box is not None
        tail = widened(tail._replace(stores=(old._replace(slot=main),)), old, box)
        op = copying(op.shape, op.storage)
    elif isinstance(op, Assign):
        # The result starts out as the target, so a load of the target reads the result's buffer.
        tail = _loading_from(_expression(group.tail, entries), {entries[main].inputs[0]: main})
        tail = tail._replace(stores=(_operand(entries, main, call.views[0].split(tail.shape)),))
    else:
        tail = _expression(group.tail, entries, own=group.anchor)
        tail = tail._replace(
            stores=tuple(_operand(entries, node, dense(tail.shape)) for node in group.stored)
        )
    if group.head is None and not isinstance(op, Map | Assign):
        operands = tuple(
            _operand(entries, node, view) for node, view in zip(entries[main].inputs, call.views)
        )
    siblings = tuple(
        _operand(entries, group.siblings[position], dense(shape)) if position in group.siblings else None
        for position, (shape, _) in enumerate(op.siblings)
    )
    head = _expression(group.head, entries) if group.head else None
    earlier = tuple(job_of(one, entries, caps, first_scratch_slot) for one in group.earlier)
    return Job(
        op, caps, operands, tail, head, siblings, first_scratch_slot, [], earlier, frozenset(group.unstored)
    )


def in_place(
    tail: Expression, dying: Collection[int], caps: Capabilities
) -> tuple[Expression, dict[int, int]]:
    """A map that stores into the buffers of `dying` operands, and for each such store that operand's slot.

    Where all is dense, a thread has loaded its elements before it stores them, and no other needs them.
    """
    loads = [load for _, load in tail.loads if load.leaf is Leaf.STORED and any(load.view.strides)]
    # Ctrl-C may stop a launch that is cut into pieces, and it must then be able to start again.
    is_short = evaluation(tail) + sum(map(traffic, (*loads, *tail.stores))) <= caps.submit_work
    if not is_short or any(load.view is not dense(tail.shape) for load in loads):
        return tail, {}
    scalars = {load.slot for _, load in tail.loads if load not in loads}
    free = [load for load in loads if load.slot in dying and load.slot not in scalars]
    reuses = {}
    for store in tail.stores:
        if old := next((load for load in free if load.storage is store.storage), None):
            free.remove(old)
            reuses[store.slot] = old.slot
    return _loading_from(tail, {old: new for new, old in reuses.items()}), reuses


def _loading_from(expression: Expression, slots: dict[int, int]) -> Expression:
    """With the loads of each of `slots` moved to the slot that takes its buffer over."""
    loads = ((value, load._replace(slot=slots.get(load.slot, load.slot))) for value, load in expression.loads)
    return expression._replace(loads=tuple(loads))


def _operand(entries: Sequence[Entry], node: int, view: View) -> Operand:
    source = entries[node].source
    return Operand(node, view, entries[node].storage, source if isinstance(source, Leaf) else Leaf.STORED)


def _expression(region: Region, entries: Sequence[Entry], own: int | None = None) -> Expression:
    """Values are named in the order of their first use, so equal expressions give equal kernels."""
    values: dict[Read, Value] = {}
    loads: list[tuple[Value, Operand]] = []
    terms: list[Term] = []
    own_value = None if own is None else Value(OWN, entries[own].storage.dtype)

    def canonical(read: Read) -> Read:
        return Read(read.node, read.view.split(region.shape))

    def value_of(read: Read) -> Value:
        read = canonical(read)
        if own_value and read.node == own:
            return own_value
        if read not in values:
            values[read] = Value(f"a{len(loads)}", entries[read.node].storage.dtype)
            loads.append((values[read], _operand(entries, read.node, read.view)))
        return values[read]

    fused = {canonical(read): sources for read, sources in region.fused.items()}
    for read in sorted(fused, key=lambda read: (read.node, read.view.offset, read.view.strides)):
        op = call_at(entries, read.node).op
        assert isinstance(op, Map)
        operands = tuple(map(value_of, fused[read]))
        values[read] = Value(f"v{len(terms)}", op.storage.dtype)
        terms.append(Term(values[read], op.function, operands, op.operand_dtypes))
    results = tuple(map(value_of, region.results))
    return Expression(region.shape, tuple(loads), tuple(terms), results, own=own_value)
