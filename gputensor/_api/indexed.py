"""Reading and writing the elements that index arrays select: the steps that all such functions end in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from .._array import Array, new_array
from .._core import dtypes
from .._core.capabilities import MAX_ELEMENTS
from .._core.storage import Storage, storage_of
from .._core.view import MEMO_SIZE, Shape, View, dense, merge_axes
from .._graph.indexed import MAX_INDEX_ARRAYS, Bounds, Gather, Scatter, TrustedGather
from .._graph.nodes import Call, Leaf, call_of
from . import creation, joining, parts, writing
from .arguments import broadcast_shapes
from .recording import copy_of, device_of, filled, storage_of_array, with_view

#: Up to this size, a gather is served by the cache in any order.
_SMALL_SELECTION = 2**18
#: Elements so far apart share no line of the cache.
_FAR = 32
_POSITIONS = Leaf.POSITIONS


class Index(NamedTuple):
    """An integer array, and the axis along which it chooses."""

    array: Array
    axis: int
    size: int
    #: Whether all of it is known to be in range.
    is_trusted: bool


class Selection(NamedTuple):
    """Some elements of `x`. `op` is the name that errors give."""

    op: str
    x: Array
    #: The elements that index 0 would select. It has the shape of the selection, as each index does.
    origin: View
    indices: tuple[Index, ...]
    strides: Shape


def as_index(value: Any, x: Array, axis: int, size: int, op: str) -> Index:
    """Indices that are on the host are checked here. Those on the device are checked when they are used."""
    values = value if isinstance(value, Array) else creation.indices_from(value, op)
    if values.dtype.kind not in "iu":
        raise IndexError(f"{op}: an array of indices must have an integer dtype, got {values.dtype}")
    if isinstance(values, Array):
        if values._device is not x._device:
            device_of(op, x, values)
        return Index(values, axis, size, is_trusted=False)
    lowest, highest = (int(values.min()), int(values.max())) if values.size else (size, -1)
    if highest >= size or lowest < -size:
        raise Bounds(op, ((axis, size),)).error(0, highest if highest >= size else lowest)
    return Index(creation.as_array(values, x._device, op, dtypes.int32), axis, size, is_trusted=True)


def select(x: Array, indices: Mapping[int, Index], place: int, op: str) -> Selection:
    """Index some axes of `x`. The indices broadcast, and their axes go at `place` among the others."""
    given = tuple([(axis, index.array._view) for axis, index in indices.items()])
    return _selection(op, x, indices.values(), *_views_across(x._view, given, place, op))


def select_along(x: Array, index: Index, op: str) -> Selection:
    """One index for each element. The other axes of `x` and of the indices broadcast."""
    return _selection(op, x, (index,), *_views_along(x._view, index.array._view, index.axis, op))


def _selection(
    op: str, x: Array, indices: Iterable[Index], origin: View, views: Sequence[View], strides: Shape
) -> Selection:
    aligned = [Index(with_view(index.array, view), *index[1:]) for index, view in zip(indices, views)]
    return Selection(op, x, origin, tuple(aligned), strides)


@lru_cache(MEMO_SIZE)
def _views_across(
    x: View, indices: tuple[tuple[int, View], ...], place: int, op: str
) -> tuple[View, Sequence[View], Shape]:
    """The origin, the indices' views and their strides, as `Selection` has them."""
    views = dict(indices)
    try:
        picked = broadcast_shapes(op, *(view.shape for view in views.values()))
    except ValueError as error:
        raise IndexError(f"{error}, as index arrays must") from None
    kept = [pair for axis, pair in enumerate(zip(x.shape, x.strides)) if axis not in views]
    axes = kept[:place] + [(n, 0) for n in picked] + kept[place:]
    origin = View(tuple(n for n, _ in axes), tuple(stride for _, stride in axes), x.offset)
    after = len(kept) - place
    aligned = [
        View(view.shape + (1,) * after, view.strides + (0,) * after, view.offset).broadcast_to(origin.shape)
        for view in views.values()
    ]
    return origin, aligned, tuple(x.strides[axis] for axis in views)


@lru_cache(MEMO_SIZE)
def _views_along(x: View, index: View, axis: int, op: str) -> tuple[View, Sequence[View], Shape]:
    if len(index.shape) != len(x.shape):
        raise ValueError(
            f"{op}: indices must have the {len(x.shape)} axes of the array, got shape {index.shape}"
        )
    first = View((*x.shape[:axis], 1, *x.shape[axis + 1 :]), x.strides, x.offset)
    if any(n != m and 1 not in (n, m) for n, m in zip(first.shape, index.shape)):
        raise IndexError(f"{op}: shapes {x.shape} and {index.shape} must broadcast, apart from axis {axis}")
    shape = broadcast_shapes(op, first.shape, index.shape)
    return first.broadcast_to(shape), [index.broadcast_to(shape)], (x.strides[axis],)


def read(selection: Selection) -> Array:
    """A new array of the selected elements. Those of a `counter` are computed, so it is never stored."""
    x, shape = selection.x, selection.origin.shape
    if not selection.origin.size:
        return filled(x._device, shape, 0, x.dtype)
    if x._cell.node.leaf is _POSITIONS:
        return with_view(x, selection.origin) + _offsets(selection)
    selection = _prepared(selection)
    if selection.origin.size <= _SMALL_SELECTION:
        return _gathered(selection)
    nodes = [index.array._cell.node for index in selection.indices]
    if any(node.size > x._device.most_elements(node.storage) for node in nodes):
        return _gathered_in_parts(selection)
    if order := _faster_order(selection):
        # Gathering along memory and then transposing is several times faster than gathering across it.
        indices = tuple(index._replace(array=index.array.transpose(order)) for index in selection.indices)
        gathered = _gathered(selection._replace(origin=selection.origin.permute(order), indices=indices))
        return copy_of(gathered.transpose([order.index(axis) for axis in range(len(order))]))
    return _gathered(selection)


def _faster_order(selection: Selection) -> Shape | None:
    """The axes with another one last, if neighbours along that are close in memory and those now are not."""
    origin, pairs = selection.origin, list(zip(selection.indices, selection.strides))
    distances = {
        axis: abs(step) + sum(abs(stride) for index, stride in pairs if index.array._view.strides[axis])
        for axis, (n, step) in enumerate(zip(origin.shape, origin.strides))
        if n > 1
    }
    long = [axis for axis in distances if origin.shape[axis] >= _FAR and distances[axis] == 1]
    if not selection.x._device.fuses or not long or distances[max(distances)] < _FAR:
        return None
    return (*(axis for axis in range(len(origin.shape)) if axis != long[-1]), long[-1])


def _gathered_in_parts(selection: Selection) -> Array:
    """For indices that are lazy, and wider than what they select, so that no buffer could hold them."""
    x, shape, pieces = selection.x, selection.origin.shape, []
    for box in parts.boxes(shape, x._device.most_elements(storage_of(dtypes.uint64))):
        indices = tuple(index._replace(array=_copied(index.array[box])) for index in selection.indices)
        origin = with_view(x, selection.origin)[box]._view
        pieces.append(_gathered(selection._replace(origin=origin, indices=indices)))
    return with_view(joining.concat(pieces, axis=None), dense(shape))


def _gathered(selection: Selection) -> Array:
    x, shape = selection.x, selection.origin.shape
    arrays = [index.array for index in selection.indices]
    call = _gather_call(_layout(selection), tuple([array._view for array in arrays]), storage_of_array(x))
    return new_array(x._device, x._device.run(call, [x._cell, *[one._cell for one in arrays]]), dense(shape))


def write(selection: Selection, value: Any, *, is_unique: bool = False) -> None:
    """Write in place. Of the values for one element the last wins, unless there is only one: `is_unique`."""
    target, op = selection.x, selection.op
    writing.require_writable(target, op)
    value = writing.fitted(writing.as_value_for(target, value, op), selection.origin.shape, op)
    if not selection.origin.size:
        return
    device, cell = target._device, target._cell
    with device.lock:
        if cell.origin:
            with cell.origin.passing_on(target, replaces_all=False):
                return write(selection, value, is_unique=is_unique)
        selection = _prepared(selection)
        sources = [value, *[index.array for index in selection.indices]]
        # The write must not touch what it reads.
        sources = [_copied(source) if source._cell is cell else source for source in sources]
        guards = writing.guards_of(target, *sources)
        if value._cell.node.storage is not cell.node.storage:
            writing.widen_for(target, value)
        views = tuple([source._view for source in sources])
        call = _scatter_call(
            _layout(selection), views, cell.node.size, cell.node.storage, is_unique, bool(guards)
        )
        sources += [writing.all_passed(target, guards)] if guards else []
        cells = [cell, *[source._cell for source in sources]]
        writing.skip_on_fault(target, guards, lambda: device.run(call, cells, into=cell))


def _copied(x: Array) -> Array:
    """A copy that is still broadcast where `x` is."""
    copy = copy_of(with_view(x, _unbroadcast(x._view)))
    return with_view(copy, copy._view.broadcast_to(x.shape))


def _prepared(selection: Selection) -> Selection:
    """An equal selection that a primitive can take. It is not empty."""
    op, indices = selection.op, selection.indices
    largest = selection.origin.size
    for index in indices:
        if not index.size:
            raise IndexError(f"{op}: every index is out of bounds for axis {index.axis} with size 0")
        largest = max(largest, index.size)
    if largest > MAX_ELEMENTS:
        raise MemoryError(f"{op}: can index at most {MAX_ELEMENTS:,} elements, got {largest:,}")

    return selection if len(indices) <= MAX_INDEX_ARRAYS else _with_one_index(selection)


def _offsets(selection: Selection) -> Array:
    """How far the indices move each element from the origin, as uint32 that wraps. This checks them."""
    device = selection.x._device
    total = filled(device, (), 0, dtypes.uint32)
    for index, stride in zip(selection.indices, selection.strides):
        array = with_view(index.array, _unbroadcast(index.array._view))
        if not index.is_trusted or not index.size:
            zeros = with_view(filled(device, (), 0, dtypes.uint8), View((index.size,), (0,)))
            total = total + read(select(zeros, {0: index._replace(array=array)}, 0, selection.op))
        total = total + (copy_of(array, dtypes.uint32) + index.size) % index.size * (stride % 2**32)
    return total


def _with_one_index(selection: Selection) -> Selection:
    op, x, origin, indices, strides = selection
    reaches = [stride * (index.size - 1) for index, stride in zip(indices, strides)]
    back, span = -sum(min(0, reach) for reach in reaches), 1 + sum(map(abs, reaches))
    total, lowest = _offsets(selection) + back, origin.offset - back
    index = Index(with_view(total, total._view.broadcast_to(origin.shape)), 0, span, is_trusted=True)
    return Selection(op, x, View(origin.shape, origin.strides, lowest), (index,), (1,))


class _Layout(NamedTuple):
    """A selection without its arrays."""

    origin: View
    sizes: Shape
    strides: Shape
    bounds: Bounds | None


def _layout(selection: Selection) -> _Layout:
    op, _, origin, indices, strides = selection
    return _layout_of(op, origin, strides, *[index[1:] for index in indices])


@lru_cache(MEMO_SIZE)
def _layout_of(op: str, origin: View, strides: Shape, *indices: tuple[int, int, bool]) -> _Layout:
    axes, sizes, are_trusted = zip(*indices)
    return _Layout(origin, sizes, strides, None if all(are_trusted) else Bounds(op, tuple(zip(axes, sizes))))


def _unbroadcast(view: View) -> View:
    return View(
        tuple(n if stride else 1 for n, stride in zip(view.shape, view.strides)), view.strides, view.offset
    )


def _operands(layout: _Layout, origin: View, others: Sequence[View]) -> tuple[Shape, tuple[View, ...]]:
    """The region in the fewest axes, and the views that `Indexed` describes."""
    views = [origin, *others]
    region, strides = merge_axes(origin.shape, [view.strides for view in views])
    x, *rest = (_unbroadcast(View(region, steps, view.offset)) for steps, view in zip(strides, views))
    return region, (View(x.shape + layout.sizes, x.strides + layout.strides, x.offset), *rest)


@lru_cache(MEMO_SIZE)
def _gather_call(layout: _Layout, indices: tuple[View, ...], storage: Storage) -> Call:
    region, views = _operands(layout, layout.origin, indices)
    kind = TrustedGather if layout.bounds is None else Gather
    return call_of(kind(region, storage, region, layout.bounds), views)


@lru_cache(MEMO_SIZE)
def _scatter_call(
    layout: _Layout, sources: tuple[View, ...], size: int, storage: Storage, is_unique: bool, is_guarded: bool
) -> Call:
    origin, (value, *indices) = layout.origin, sources
    has_rivals = False
    for axis, n in enumerate(origin.shape):
        if any(index.strides[axis] for index in indices):
            has_rivals |= not is_unique and value.strides[axis] != 0 and not origin.strides[axis]
        elif not origin.strides[axis]:
            # All along this axis the place is the same, so only the last value counts.
            origin, value, *indices = (view.narrow(axis, n - 1, 1) for view in (origin, value, *indices))
    region, views = _operands(layout, origin, (value, *indices))
    op = Scatter((size,), storage, region, layout.bounds, has_rivals, is_guarded)
    return call_of(op, views + (dense(()),) * is_guarded)


def gather(x: Array, indices: Array, axis: int = 0) -> Array:
    """`take`, for indices that are known to be in range."""
    return read(select(x, {axis: Index(indices, axis, x.shape[axis], True)}, axis, "gather"))


def gather_along(x: Array, indices: Array, axis: int) -> Array:
    """`take_along_axis`, for indices that are known to be in range."""
    return read(select_along(x, Index(indices, axis, x.shape[axis], True), "gather"))


def scatter(target: Array, indices: Array, value: Any, axis: int = 0, *, is_unique: bool = False) -> None:
    """Write what `gather` would read."""
    index = Index(indices, axis, target.shape[axis], True)
    write(select(target, {axis: index}, axis, "scatter"), value, is_unique=is_unique)
