"""The general primitives. Each kind of device implements these, and the API composes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from .._core.dtypes import DType
from .._core.storage import Storage
from .._core.view import Shape

CHEAP_FUNCTIONS = frozenset([
    "copy", "where", "add", "subtract", "multiply", "negative", "abs", "minimum", "maximum", "real", "imag",
    "conj", "make_complex", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal",
    "bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_invert", "isnan", "isinf", "isfinite",
])  # fmt: skip


@dataclass(frozen=True)
class Primitive:
    """An operation with all but its operands decided. Its result is dense and row-major."""

    shape: Shape
    storage: Storage

    #: Whether elementwise ops on the result can run inside its store.
    takes_epilogue: ClassVar[bool] = False
    #: Scratch buffers that a kernel binds beside all the operands, which leaves fewer bindings for fusion.
    scratch_bindings: ClassVar[int] = 0
    #: Whether the result starts out as the whole base of the first operand, and only parts are written.
    #: The other operands have other bases.
    overwrites: ClassVar[bool] = False

    @property
    def siblings(self) -> tuple[tuple[Shape, Storage], ...]:
        """The results after the first."""
        return ()

    @property
    def is_checked(self) -> bool:
        """Whether the data can be at fault. The kernels then get status words to report in."""
        return False

    def fault(self, status: Sequence[int]) -> Exception:
        """The error for status words of which the first is not 0."""
        raise NotImplementedError


@dataclass(frozen=True)
class Map(Primitive):
    """An elementwise function of operands that have the result's shape.

    Each operand is first cast to its entry of `operand_dtypes`, so "copy" is also the cast.
    """

    function: str
    operand_dtypes: tuple[DType, ...]

    @property
    def is_costly(self) -> bool:
        """Whether it takes more than an instruction or two, so that repeating it needs thought."""
        return self.function not in CHEAP_FUNCTIONS


def copying(shape: Shape, storage: Storage) -> Map:
    """The `Map` that copies or casts its operand into this form."""
    return Map(shape, storage, "copy", (storage.dtype,))


@dataclass(frozen=True)
class Assign(Primitive):
    """`(target, value)`: the base of the target, with the target's elements replaced by the value's."""

    overwrites = True


@dataclass(frozen=True)
class Reduce(Primitive):
    """Fold the operand's axes past the result's with an associative `function` of `Map`."""

    function: str
    #: The operand is cast to this, and folded in it.
    accumulator: DType
    #: The bytes of the accumulator that leaves any other unchanged.
    identity: bytes

    takes_epilogue = True


@dataclass(frozen=True)
class MatMul(Primitive):
    """`(a, b)`: any views of shapes `(*batch, rows, depth)` and `(*batch, depth, columns)`."""

    takes_epilogue = True


@dataclass(frozen=True)
class Sibling(Primitive):
    """One of the `siblings` of the primitive that made the operand."""

    position: int


@dataclass(frozen=True)
class Require(Primitive):
    """Pass on a 0-d boolean, and fault if it is false."""

    error: type[Exception]
    message: str

    @property
    def is_checked(self) -> bool:
        return True

    def fault(self, status: Sequence[int]) -> Exception:
        return self.error(self.message)


@dataclass(frozen=True)
class Passed(Primitive):
    """A 0-d boolean: whether the check that its node carries found no fault."""
