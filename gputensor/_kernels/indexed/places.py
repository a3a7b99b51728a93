"""From an element of the region to its place in the indexed array, for `indexed/places` to render."""

from collections.abc import Sequence
from math import gcd, prod
from typing import NamedTuple

from ..._core.dtypes import DType
from ..._core.view import Shape, View
from ..addressing import Coordinates, Walk
from ..job import Operand
from ..kernel import Kernel
from ..work import SCATTERED


class Places(NamedTuple):
    """Renders to `place_of(element)`. Strings are WGSL expressions."""

    #: The dtype of each index array, and where the element's index is in it.
    indices: tuple[tuple[DType, str], ...]
    #: The fields of a `Place`. The indices then move "offset" and "key".
    fields: tuple[tuple[str, str], ...]
    coordinates: tuple[Coordinates, ...]
    #: Whether a bad index is reported in the status words.
    reports: bool


def over_region(x: View, rank: int) -> View:
    """The elements that index 0 would select."""
    return View(x.shape[:rank], x.strides[:rank], x.offset)


def add_places(
    kernel: Kernel, shape: Shape, x: View, indices: Sequence[Operand], reports: bool, **fields: View
) -> Places:
    """Bind the index arrays. Each field is an element's offset in one view, which broadcasts to `shape`."""
    views = [index.view for index in indices] + list(fields.values())
    names = [f"indices{which}" for which in range(len(indices))] + list(fields)
    walk = Walk(shape, [view.broadcast_to(shape) for view in views], 1)
    starts = [walk.access(number, 1, kernel, name).start for number, name in enumerate(names)]
    for which, index in enumerate(indices):
        axis = len(shape) + which
        kernel.read(names[which], index)
        kernel.set(**{f"size{which}": x.shape[axis], f"stride{which}": x.strides[axis]})
    # Along an axis on which no index changes, places lie together.
    places = prod(n for axis, n in enumerate(shape) if any(index.view.strides[axis] for index in indices))
    kernel.work += places * SCATTERED
    if reports:
        kernel.use_status()
    return Places(
        tuple((index.storage.dtype, start) for index, start in zip(indices, starts)),
        tuple(zip(fields, starts[len(indices) :])),
        walk.coordinates(kernel, "region"),
        reports,
    )


def row_run(region: Shape, operand: Operand, indices: Sequence[Operand]) -> int:
    """The longest aligned run of `operand` that no index changes along, if it lies in whole rows."""
    last, view = len(region) - 1, operand.view
    if not region or view.strides[last] != 1 or any(index.view.strides[last] for index in indices):
        return 1
    others = view.strides[:last] + view.strides[last + 1 :]
    return gcd(operand.storage.per_vector, region[last], view.offset, *others)
