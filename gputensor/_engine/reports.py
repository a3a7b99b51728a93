"""A plan's steps, described for people: what `explain` lists and `profile` counts by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, NamedTuple, cast

from .._core.view import Shape, View, dense
from .._graph.indexed import Gather, Scatter
from .._graph.nodes import Call, Cell, Leaf
from .._graph.primitives import Map, Primitive
from .._graph.tape import entries_of
from .._graph.user import UserFunction, UserLoop, UserShader
from .._plan.plan import Step, make_plan
from .device import Device
from .recorder import refuse_while_recording

if TYPE_CHECKING:
    from .webgpu_device import WebGpuDevice


class KernelReport(NamedTuple):
    """A primitive with the elementwise ops fused into it. It may take several dispatches."""

    #: The primitive, or "Map" if there are only elementwise ops.
    operation: str
    shape: Shape
    dtype: str
    #: The elementwise functions that run inside it, in order.
    fused: tuple[str, ...]
    variant: str
    #: Why that variant was chosen.
    why: str
    #: The bytes of its operands and results, each counted once.
    nbytes: int
    #: The source of each dispatch.
    wgsl: tuple[str, ...]

    def __str__(self) -> str:
        runs = [(name, len(list(run))) for name, run in groupby(self.fused)]
        names = ", ".join(name + f" x{count}" * (count > 1) for name, count in runs)
        return f"{self.operation} {self.shape} {self.dtype}" + f" with {names}" * bool(names)


class _Access(NamedTuple):
    buffer: Hashable
    view: View
    itemsize: int


def pending_kernels(device: Device, cells: Sequence[Cell]) -> tuple[list[KernelReport], int]:
    """The steps that would compute the cells, and how many more the same flush would run for other arrays."""
    refuse_while_recording("called explain")
    with device.lock:
        nodes = [cell.node for cell in cells if cell.node.call is not None]
        if not nodes:
            return [], 0
        gpu = cast("WebGpuDevice", device)
        _, positions, structure = gpu._tape.snapshot()
    needed = {positions[node] for node in nodes}
    steps = make_plan(structure, tuple(needed), True, gpu.caps).steps
    for position, entry in reversed(list(enumerate(entries_of(structure)))):
        if position in needed:
            needed.update(entry.inputs)
    reports = [report_of_step(step) for step in steps if not needed.isdisjoint(step.stores)]
    return reports, len(steps) - len(reports)


def report_of_step(step: Step) -> KernelReport:
    job = step.job
    jobs = (*job.earlier, job)
    expressions = [expression for one in jobs for expression in (one.head, one.tail) if expression]
    handed_on = {store.slot for one in job.earlier for store in one.tail.stores}
    read = [*job.operands, *(operand for expression in expressions for _, operand in expression.loads)]
    read = [operand for operand in read if operand.slot not in handed_on]
    stores = [store for one in jobs for store in one.tail.stores if store.slot not in job.unstored]
    reads, writes = (
        [
            _Access(one.slot, one.view, one.storage.itemsize)
            for one in group
            if one and one.leaf is Leaf.STORED
        ]
        for group in (read, [*stores, *job.siblings])
    )
    fused = tuple(_function_name(term.function) for expression in expressions for term in expression.terms)
    return KernelReport(
        " + ".join(_operation_name(one.op) for one in jobs),
        job.op.shape,
        job.op.storage.dtype.name,
        fused,
        step.variant.name,
        step.variant.note,
        _traffic(job.op, reads, writes),
        tuple(launch.shader.source for launch in step.launches),
    )


def report_of_call(call: Call, operands: Sequence[Cell]) -> KernelReport:
    """For the cpu device, which fuses nothing."""
    op = call.op
    reads = [
        _Access(cell, view, cell.node.storage.itemsize)
        for cell, view in zip(operands, call.views)
        if cell.node.leaf is Leaf.STORED
    ]
    results = [(op.shape, op.storage), *op.siblings]
    writes = [_Access(n, dense(shape), storage.dtype.itemsize) for n, (shape, storage) in enumerate(results)]
    if op.overwrites and not isinstance(op, Scatter | UserShader):
        reads, writes = reads[1:], reads[:1]
    fused = (_function_name(op.function),) if isinstance(op, Map) else ()
    nbytes = _traffic(op, reads, writes)
    return KernelReport(_operation_name(op), op.shape, op.storage.dtype.name, fused, "numpy", "", nbytes, ())


def _operation_name(op: Primitive) -> str:
    if isinstance(op, UserLoop | UserShader):
        return op.function.own_name if isinstance(op, UserLoop) else op.name
    return "Map" if isinstance(op, Map) else type(op).__name__


def _function_name(function: str) -> str:
    return function.own_name if isinstance(function, UserFunction) else function


def _traffic(op: Primitive, reads: list[_Access], writes: list[_Access]) -> int:
    # Indices touch only the elements that they select, however large the array.
    if isinstance(op, Gather):
        return prod(op.shape) * reads[0].itemsize + _distinct_bytes(reads[1:]) + _distinct_bytes(writes)
    if isinstance(op, Scatter):
        return reads[1].view.size * reads[0].itemsize + _distinct_bytes(reads[1:])
    return _distinct_bytes(reads) + _distinct_bytes(writes)


def _distinct_bytes(accesses: Iterable[_Access]) -> int:
    """Views of one buffer, as in a stencil, count for no more than the stretch that they span."""
    by_buffer: defaultdict[Hashable, list[_Access]] = defaultdict(list)
    for access in dict.fromkeys(accesses):
        by_buffer[access.buffer].append(access)
    total = 0
    for group in by_buffer.values():
        views = [access.view for access in group]
        elements = sum(view.unrepeated_size for view in views)
        ends = [
            view.offset + sum(side(0, (n - 1) * stride) for n, stride in zip(view.shape, view.strides))
            for view in views
            for side in (min, max)
        ]
        total += min(elements, max(ends) - min(ends) + 1) * group[0].itemsize
    return total
