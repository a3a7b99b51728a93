"""Where the elements of strided operands lie, for a thread that knows only its flat index.

A thread works on *chunks*: runs of consecutive indices that form a small box in the last axes. It
finds coordinates once for each chunk, and each operand's share of the box is loaded in vectors if
it happens to be aligned. That makes a shuffle as fast as a copy: in the box (2 pixels, 2 phases)
of `depth_to_space`, each phase is one 8-byte load.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import gcd, prod
from typing import NamedTuple

from .._core.view import Shape, View, ceil_div, merge_axes, row_major_strides
from .kernel import Kernel

#: A last axis up to this long joins the box whole even if it is odd, as the channels of RGB do.
_SHORT_AXIS = 7


class Access(NamedTuple):
    """How one operand's share of a chunk is reached. Strings are WGSL expressions."""

    start: str
    #: Elements moved by each access, and the offset of each access from `start`.
    run: int
    blocks: tuple[str, ...]
    #: For each lane of the chunk, its block and its place in that.
    lanes: tuple[tuple[int, int], ...]


class Coordinates(NamedTuple):
    """How one flat index is taken apart: a name and a divisor for each axis, innermost first."""

    name: str
    chunk: int
    peeled: tuple[tuple[str, str], ...]
    outermost: str


class _Index(NamedTuple):
    """One flat index: the axes left once the box is taken out, and each operand's strides on them."""

    shape: Shape
    strides: list[Shape]
    chunk: int


class Walk:
    """The operands `views` over one flat index, or over two if the first counts to `outer_size`.

    The box lies in the last index and has at most `lanes` elements, times a short odd axis if
    `odd_boxes`. With `overruns`, the last chunk may reach past the end.
    """

    def __init__(
        self,
        shape: Shape,
        views: Sequence[View],
        lanes: int,
        *,
        outer_size: int | None = None,
        overruns: bool = False,
        odd_boxes: bool = False,
    ) -> None:
        self._offsets = [view.offset for view in views]
        self._indices = []
        cut = 0
        if outer_size is not None:
            cut = next(axis for axis in range(len(shape) + 1) if prod(shape[:axis]) == outer_size)
            self._indices.append(_Index(*merge_axes(shape[:cut], [view.strides[:cut] for view in views]), 1))
        merged, strides = merge_axes(shape[cut:], [view.strides[cut:] for view in views])
        self._box = _choose_box(merged, lanes, overruns, odd_boxes)
        self.chunk = prod(self._box)
        first = len(merged) - len(self._box)
        self._box_strides = [operand[first:] for operand in strides]
        if self._box:
            # The box's first axis is cut in two, and the rest of the box leaves the index.
            part = self._box[0]
            merged = (*merged[:first], ceil_div(merged[first], part))
            strides = [(*operand[:first], operand[first] * part) for operand in strides]
            if merged[-1] == 1 and first > 0:
                merged, strides = merged[:-1], [operand[:-1] for operand in strides]
        self._indices.append(_Index(merged, strides, self.chunk))
        self._needs_coordinates: set[int] = set()

    def widest_run(self, operand: int, per_vector: int) -> int:
        """The longest aligned run in which this operand's share of every chunk can be moved."""
        places = set(self._lane_offsets(operand))
        run = gcd(
            per_vector,
            self._offsets[operand],
            *(s for index in self._indices for s in index.strides[operand]),
        )
        while run > 1 and len({place // run for place in places}) * run != len(places):
            run //= 2
        return run

    def widest_load(self, operand: int, per_vector: int) -> int:
        """Like `widest_run`. But a load may be shifted: it then takes one more vector, and drops the ends."""
        strides = (stride for index in self._indices for stride in index.strides[operand])
        is_in_order = self._lane_offsets(operand) == list(range(self.chunk))
        if is_in_order and gcd(per_vector, self.chunk, *strides) == per_vector:
            return per_vector
        return self.widest_run(operand, per_vector)

    def access(self, operand: int, run: int, kernel: Kernel, name: str) -> Access:
        """Sets the parameters that the access needs on `kernel`, with `name` as their prefix."""

        def scaled(factor: str, stride: int, parameter: str, is_literal: bool) -> list[str]:
            if stride == 0:
                return []
            if not is_literal:
                kernel.set(**{parameter: stride})
                return [f"{factor} * p.{parameter}"]
            return [factor if stride == 1 else f"{factor} * {stride}u"]

        start = []
        shift = self._offsets[operand] % run
        if self._offsets[operand]:
            kernel.set(**{f"{name}_offset": self._offsets[operand] - shift})
            start.append(f"p.{name}_offset")
        for number, (shape, strides, chunk) in enumerate(self._indices):
            if shape and strides[operand] == tuple(chunk * stride for stride in row_major_strides(shape)):
                start.append(f"index{number}")
                continue
            for axis, stride in enumerate(strides[operand]):
                if stride:
                    self._needs_coordinates.add(number)
                is_literal = axis == len(shape) - 1 and stride in (1, run, chunk)
                start += scaled(f"c{number}_{axis}", stride, f"{name}_stride{number}_{axis}", is_literal)

        if shift:
            shifted = tuple(divmod(lane + shift, run) for lane in range(self.chunk))
            vectors = tuple(f" + {first}u" for first in range(0, self.chunk + run, run))
            return Access(" + ".join(start), run, vectors, shifted)

        places = self._lane_offsets(operand)
        corners = list(product(*map(range, self._box)))
        block_places = list(dict.fromkeys(place - place % run for place in places))
        blocks = []
        for place in block_places:
            terms = []
            for axis, (at, stride) in enumerate(
                zip(corners[places.index(place)], self._box_strides[operand])
            ):
                terms += (
                    scaled(f"{at}u", stride, f"{name}_step{axis}", 0 < stride <= self.chunk) if at else []
                )
            blocks.append("".join(f" + {term}" for term in terms))
        lanes = tuple((block_places.index(place - place % run), place % run) for place in places)
        return Access(" + ".join(start) or "0u", run, tuple(blocks), lanes)

    def coordinates(self, kernel: Kernel, name: str) -> tuple[Coordinates, ...]:
        """Those that the accesses so far use."""
        found = []
        for number in sorted(self._needs_coordinates):
            shape, _, chunk = self._indices[number]
            peeled = tuple(
                (f"c{number}_{axis}", f"{name}{number}_size{axis}") for axis in range(1, len(shape))
            )
            kernel.set_divisors(**{divisor: n for (_, divisor), n in zip(peeled, shape[1:])})
            found.append(Coordinates(f"index{number}", chunk, peeled[::-1], f"c{number}_0"))
        return tuple(found)

    @property
    def index_count(self) -> int:
        return len(self._indices)

    def _lane_offsets(self, operand: int) -> list[int]:
        strides = self._box_strides[operand]
        return [
            sum(at * stride for at, stride in zip(corner, strides))
            for corner in product(*map(range, self._box))
        ]


def _choose_box(shape: Shape, lanes: int, overruns: bool, odd_boxes: bool) -> Shape:
    """Extents in the last axes: whole ones, and a part of the one before them."""
    box: list[int] = []
    for axis in reversed(range(len(shape))):
        n = shape[axis]
        if axis == 0 and overruns:
            part = lanes
        elif odd_boxes and not box and n <= _SHORT_AXIS:
            part = n
        else:
            part = gcd(n, lanes)
        if part == 1:
            break
        box.insert(0, part)
        lanes //= gcd(part, lanes)
        if part != n:
            break
    return tuple(box)
