"""Binding a fused expression to a kernel, for `lib/fused` to render."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .._core import dtypes
from .._core.storage import storage_of
from .._core.view import View
from .._graph.nodes import Leaf
from .addressing import Access, Coordinates, Walk
from .job import Expression, Operand, Term, Value
from .kernel import Kernel
from .work import evaluation


class Load(NamedTuple):
    value: Value
    #: The binding, or None where an element is its own position.
    buffer: str | None
    access: Access


class Fused(NamedTuple):
    """Renders to `<name>_chunk(indices..., own)`, which gives each lane's `<Name>Results`."""

    name: str
    indices: int
    chunk: int
    coordinates: tuple[Coordinates, ...]
    own: Value | None
    loads: tuple[Load, ...]
    scalars: tuple[Value, ...]
    terms: tuple[Term, ...]
    results: tuple[Value, ...]
    #: If not 0, `store_results(index, own)` computes this many lanes and writes them densely.
    lanes: int = 0
    #: Where a chunk goes in the binding `target`, if the store is strided.
    target: Access | None = None


def walk_of(expression: Expression, lanes: int, *, outer_size: int | None = None, **options: bool) -> Walk:
    """A walk over the expression's loads, then its stores."""
    views = [operand.view for _, operand in expression.loads] + [store.view for store in expression.stores]
    return Walk(expression.shape, views, lanes, outer_size=outer_size, **options)


def add_head(kernel: Kernel, expression: Expression, walk: Walk, name: str = "head") -> None:
    """Give the kernel `<name>_chunk`, which stores nothing."""
    kernel.fused.append(_bind(kernel, name, expression, walk))


def add_tail(
    kernel: Kernel,
    expression: Expression,
    lanes: int,
    walk: Walk | None = None,
    *,
    is_sum: bool = False,
    is_staged: bool = False,
) -> None:
    """Give the kernel `store_results(index, own)` for `lanes` elements from a multiple of `lanes`.

    A sum has no NaN payload to keep, so it may store single float16 values without atomics.
    """
    for number, store in enumerate(expression.stores):
        halves = is_sum and lanes == 1 and kernel.caps.float16 and store.storage.dtype == dtypes.float16
        kernel.write(
            f"out{number}", store, lanes, form="halves" if halves else "staged" if is_staged else None
        )
    walk = walk or walk_of(expression, lanes)
    written = {store.slot: (f"out{number}", lanes) for number, store in enumerate(expression.stores)}
    kernel.fused.append(_bind(kernel, "tail", expression, walk, written)._replace(lanes=lanes))


def add_strided_tail(kernel: Kernel, expression: Expression, walk: Walk) -> None:
    """Give the kernel `store_chunk(index, results)`, which writes through the store's view."""
    (store,) = expression.stores
    position = len(expression.loads)
    run = walk.widest_run(position, store.storage.per_vector)
    kernel.write("out0", store, run)
    target = walk.access(position, run, kernel, "out0")
    kernel.fused.append(
        _bind(kernel, "tail", expression, walk, {store.slot: ("out0", run)})._replace(target=target)
    )


def widened(write: Expression, old: Operand, axes: Iterable[tuple[int, int, int]]) -> Expression:
    """A write over more elements, which keep their `old` values. Its other loads give garbage there.

    Each of `axes` is an axis, the elements to add before the first, and the new length.
    """
    (result,), shape = write.results, write.shape
    grown = [(axis, lead, length) for axis, lead, length in axes if length > shape[axis]]
    before = Value("old", result.dtype)
    loads, terms = [*write.loads, (before, old)], list(write.terms)
    for axis, _, _ in grown:
        place, end = Value(f"place{axis}", dtypes.uint32), Value(f"end{axis}", dtypes.uint32)
        along = tuple(int(other == axis) for other in range(len(shape)))
        for value, view in (place, View(shape, along)), (end, View(shape, (0,) * len(shape), shape[axis])):
            loads.append((value, Operand(old.slot, view, storage_of(dtypes.uint32), Leaf.POSITIONS)))
        is_inside, kept = Value(f"is_inside{axis}", dtypes.bool_), Value(f"kept{axis}", result.dtype)
        terms.append(Term(is_inside, "less", (place, end), (dtypes.uint32,) * 2))
        terms.append(Term(kept, "where", (is_inside, result, before), (dtypes.bool_, kept.dtype, kept.dtype)))
        result = kept

    def grow(operand: Operand) -> Operand:
        for axis, lead, length in grown:
            operand = operand._replace(view=operand.view.narrow(axis, -lead, length))
        return operand

    store = grow(write.stores[0])
    grown_loads = tuple((value, grow(load)) for value, load in loads)
    return Expression(store.view.shape, grown_loads, tuple(terms), (result,), (store,))


def word_lanes(expression: Expression) -> int:
    """The fewest elements with which a thread owns whole words of every store."""
    return max(store.storage.per_word for store in expression.stores)


def _bind(
    kernel: Kernel,
    name: str,
    expression: Expression,
    walk: Walk,
    written: dict[int, tuple[str, int]] | None = None,
) -> Fused:
    """A load of a slot that is `written` goes through the binding of that name and run."""
    kernel.work += evaluation(expression)
    buffers = dict(written or {})
    runs = [
        walk.widest_run(i, buffers[operand.slot][1])
        if operand.slot in buffers
        else walk.widest_load(i, operand.storage.per_vector)
        for i, (_, operand) in enumerate(expression.loads)
    ]
    loads, scalars = [], list(expression.given)
    for position, (value, operand) in enumerate(expression.loads):
        prefix = f"{name}_{value.name}"
        if operand.leaf is Leaf.SCALAR:
            kernel.set_scalar(prefix, operand)
            scalars.append(value)
        elif operand.leaf is Leaf.POSITIONS:
            loads.append(Load(value, None, walk.access(position, 1, kernel, prefix)))
        else:
            if operand.slot not in buffers:
                # Views of one buffer share a binding, which has one vector width.
                widest = max(run for run, (_, one) in zip(runs, expression.loads) if one.slot == operand.slot)
                buffers[operand.slot] = (f"{prefix}_data", widest)
                kernel.read(f"{prefix}_data", operand, widest)
            buffer, run = buffers[operand.slot]
            access = walk.access(position, run if runs[position] == run else 1, kernel, prefix)
            loads.append(Load(value, buffer, access))
    return Fused(
        name,
        walk.index_count,
        walk.chunk,
        walk.coordinates(kernel, name),
        expression.own,
        tuple(loads),
        tuple(scalars),
        expression.terms,
        expression.results,
    )
