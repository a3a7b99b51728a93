"""Binding a fused expression to a kernel, for `lib/fused` to render."""

from __future__ import annotations

from typing import NamedTuple

from .._core import dtypes
from .._graph.nodes import Leaf
from .addressing import Access, Coordinates, Walk
from .job import Expression, Term, Value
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


def add_head(kernel: Kernel, expression: Expression, walk: Walk) -> None:
    kernel.fused.append(_bind(kernel, "head", expression, walk))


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
    kernel.fused.append(_bind(kernel, "tail", expression, walk)._replace(lanes=lanes))


def add_strided_tail(kernel: Kernel, expression: Expression, walk: Walk) -> None:
    """Give the kernel `store_chunk(index, results)`, which writes through the store's view."""
    (store,) = expression.stores
    position = len(expression.loads)
    run = walk.widest_run(position, store.storage.per_vector)
    kernel.write("out0", store, run)
    target = walk.access(position, run, kernel, "out0")
    kernel.fused.append(_bind(kernel, "tail", expression, walk, {store.slot: "out0"})._replace(target=target))


def word_lanes(expression: Expression) -> int:
    """The fewest elements with which a thread owns whole words of every store."""
    return max(store.storage.per_word for store in expression.stores)


def _bind(
    kernel: Kernel, name: str, expression: Expression, walk: Walk, bound: dict[int, str] | None = None
) -> Fused:
    kernel.work += evaluation(expression)
    buffers = dict(bound or {})
    # A buffer that is also written has the runs of its stores.
    runs = [
        (walk.widest_run if operand.slot in buffers else walk.widest_load)(i, operand.storage.per_vector)
        for i, (_, operand) in enumerate(expression.loads)
    ]
    loads, scalars = [], []
    for position, (value, operand) in enumerate(expression.loads):
        prefix = f"{name}_{value.name}"
        if operand.leaf is Leaf.SCALAR:
            kernel.set_scalar(prefix, operand)
            scalars.append(value)
        elif operand.leaf is Leaf.POSITIONS:
            loads.append(Load(value, None, walk.access(position, 1, kernel, prefix)))
        else:
            # Views of one buffer share a binding, which has one vector width.
            widest = max(run for run, (_, other) in zip(runs, expression.loads) if other.slot == operand.slot)
            if operand.slot not in buffers:
                buffers[operand.slot] = f"{prefix}_data"
                kernel.read(buffers[operand.slot], operand, widest)
            run = widest if runs[position] == widest else 1
            loads.append(Load(value, buffers[operand.slot], walk.access(position, run, kernel, prefix)))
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
