"""The primitives that slide a window over the spatial axes of a batch of images."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from .._core.dtypes import int64
from .._core.storage import Storage, storage_for_range
from .._core.view import Shape
from .primitives import Primitive

IndexScope: TypeAlias = Literal["tensor", "plane"]


class Axis(NamedTuple):
    """Tap `t` of window `i` lies at position `i * stride - begin + t * dilation`.

    Pooling and convolution read positions and write windows; their adjoints do the reverse.
    """

    positions: int
    windows: int
    kernel: int
    stride: int
    dilation: int
    begin: int

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def reaches_padding(self) -> bool:
        """Whether some tap lies outside the positions."""
        return self.begin > 0 or (self.windows - 1) * self.stride + self.extent > self.positions


def image_shape(batch: int, channels: int, spatial: Sequence[int], channels_last: bool) -> Shape:
    return (batch, *spatial, channels) if channels_last else (batch, channels, *spatial)


def split_image_shape(shape: Shape, channels_last: bool) -> tuple[int, int, Shape]:
    """The inverse of `image_shape`."""
    return (shape[0], shape[-1], shape[1:-1]) if channels_last else (shape[0], shape[1], shape[2:])


@dataclass(frozen=True, eq=False)
class Windowed(Primitive):
    """Only memoised functions make these, so they compare by identity, which saves hashing the axes."""

    axes: tuple[Axis, ...]
    channels_last: bool

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def batch(self) -> int:
        return self.shape[0]

    @property
    def result_channels(self) -> int:
        return self.shape[-1 if self.channels_last else 1]

    @property
    def positions(self) -> Shape:
        return tuple(axis.positions for axis in self.axes)

    @property
    def windows(self) -> Shape:
        return tuple(axis.windows for axis in self.axes)

    @property
    def kernel(self) -> Shape:
        return tuple(axis.kernel for axis in self.axes)


@dataclass(frozen=True, eq=False)
class MaxPool(Windowed):
    """`(x,)`, dense. With an `index_scope`, the indices of the maxima are its sibling."""

    index_scope: IndexScope | None

    takes_epilogue = True

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        if self.index_scope is None:
            return ()
        highest = self.batch * self.result_channels * prod(self.positions)
        return ((self.shape, storage_for_range(int64, 0, highest)),)


@dataclass(frozen=True, eq=False)
class MaxUnpool(Windowed):
    """`(x, indices)`, both dense. `axes` say where indices are expected; any others work too."""

    index_scope: IndexScope
    #: How far before its window an index is also expected, where the pads are not known.
    slack: Shape
    #: Whether indices that all lie in their own window of the first plane are a fault.
    refuses_plane_pattern: bool
    #: Whether the indices are known to lie in their windows.
    is_trusted: bool

    OUT_OF_RANGE = 1
    PLANE_PATTERN = 2

    @property
    def index_limit(self) -> int:
        return prod(self.positions if self.index_scope == "plane" else self.shape)

    @property
    def is_checked(self) -> bool:
        return not self.is_trusted

    def fault(self, status: Sequence[int]) -> Exception:
        """`status` is the kind of fault, then the low and high word of a bad index, then its sign."""
        kind, low, high, is_negative = status[:4]
        if kind == self.PLANE_PATTERN:
            return ValueError(
                "max_unpool: every index lies in its own window of the first plane, as PyTorch's do. "
                'Pass index_scope="plane" for such indices, or index_scope="tensor" if they are '
                "really meant to fill only the first plane"
            )
        return IndexError(
            f"max_unpool: strides defaults to 1, not to kernel_shape; check it and output_shape. "
            f"Index {(high << 32 | low) - (is_negative << 64)} is outside [0, {self.index_limit}) for "
            f'an output of shape {self.shape} with index_scope="{self.index_scope}"'
        )


@dataclass(frozen=True)
class Packing:
    """How to rearrange a filter of shape `(groups, channels, filters, *kernel)` for one variant.

    Pad it with zeros to `padded`, reshape it to `split`, permute that by `order`, cut it into rows
    of `row` elements and pad each to `padded_row`.
    """

    padded: Shape
    split: Shape
    order: Shape
    row: int
    padded_row: int
    #: If given, each group's rows form a slab for each column of this matrix, and its product with those
    #: slabs goes before them. After the last group comes the greatest magnitude in each channel.
    mixtures: tuple[tuple[float, ...], ...] = ()

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Every call finds its packed filter by this, and mixtures have hundreds of numbers."""
        return hash(astuple(self))


@dataclass(frozen=True, eq=False)
class Convolve(Windowed):
    """`operands` names its operands: "x", then some of "packed", "bias", "is_finite" and "filter".

    `x` and the bias are dense, and the filter is any view of shape `(groups, channels, filters, *kernel)`.
    """

    transposed: bool
    groups: int
    #: Input channels in one group.
    channels: int
    operands: tuple[str, ...] = ()

    takes_epilogue = True
    scratch_bindings = 1

    @property
    def filters(self) -> int:
        """Output channels in one group."""
        return self.result_channels // self.groups

    @property
    def input_size(self) -> Shape:
        return self.windows if self.transposed else self.positions

    @property
    def output_size(self) -> Shape:
        return self.positions if self.transposed else self.windows
