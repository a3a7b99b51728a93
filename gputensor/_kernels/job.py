"""What the planner asks of a kernel variant, and what it gets back.

Nothing here holds data. A slot is the number under which a plan keeps one buffer or scalar.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from .._core.capabilities import Capabilities
from .._core.dtypes import DType
from .._core.shader import Shader
from .._core.storage import WORD_BYTES, Storage
from .._core.view import Shape, View, dense
from .._graph.nodes import Leaf
from .._graph.primitives import Primitive

Op = TypeVar("Op", bound=Primitive)
Other = TypeVar("Other", bound=Primitive)

#: In a tail, the name of the primitive's own result.
OWN = "own"


class Operand(NamedTuple):
    slot: int
    view: View
    storage: Storage
    leaf: Leaf = Leaf.STORED


class Value(NamedTuple):
    """A named value of an expression."""

    name: str
    dtype: DType


class Term(NamedTuple):
    """One `Map` of an expression."""

    result: Value
    function: str
    operands: tuple[Value, ...]
    operand_dtypes: tuple[DType, ...]


class Expression(NamedTuple):
    """Elementwise ops fused into one pass over `shape`. All its views have that shape."""

    shape: Shape
    loads: tuple[tuple[Value, Operand], ...]
    terms: tuple[Term, ...]
    results: tuple[Value, ...]
    #: Where each result goes. A head stores nothing.
    stores: tuple[Operand, ...] = ()
    own: Value | None = None
    #: Values that the kernel has at hand. Its template defines `<expression>_<value>()` for each.
    given: tuple[Value, ...] = ()

    @staticmethod
    def loading(operand: Operand) -> Expression:
        value = Value("a0", operand.storage.dtype)
        return Expression(operand.view.shape, ((value, operand),), (), (value,))

    @staticmethod
    def storing(operand: Operand) -> Expression:
        own = Value(OWN, operand.storage.dtype)
        return Expression(operand.view.shape, (), (), (own,), (operand,), own)


class Launch(NamedTuple):
    """One dispatch. Its parameter bytes are `parameters`, the scalars' bytes, then the status offset."""

    shader: Shader
    #: The slot of each binding. `STATUS` stands for the device's status buffer.
    slots: tuple[int, ...]
    parameters: bytes
    scalars: tuple[int, ...]
    has_status: bool
    #: Two axes, or three for a user's shader.
    grid: tuple[int, ...]
    #: How much of a submit's time it takes. See `work`.
    load: float = 0.0
    #: Where it is too long for one submit: the first workgroup and the grid of each piece.
    pieces: tuple[tuple[int, tuple[int, int]], ...] = ()

    def cut(self) -> list[Launch]:
        """The dispatches that run it. The first parameter of a piece is its first workgroup."""
        return [
            self._replace(
                parameters=first.to_bytes(WORD_BYTES, "little") + self.parameters[WORD_BYTES:],
                grid=grid,
                load=self.load * prod(grid) / prod(self.grid),
                pieces=(),
            )
            for first, grid in self.pieces
        ] or [self]


STATUS = -1


@dataclass
class Job(Generic[Op]):
    """One primitive, with the elementwise ops fused before and after it."""

    op: Op
    caps: Capabilities
    operands: tuple[Operand, ...]
    #: Computes what is stored, from `OWN` unless the primitive is itself elementwise.
    tail: Expression
    #: Computes the terms of a reduction, in place of `operands`.
    head: Expression | None = None
    #: Where the primitive's other results go; None for one that nothing needs.
    siblings: tuple[Operand | None, ...] = ()
    first_scratch_slot: int = 0
    scratches: list[Operand] = field(default_factory=list)
    #: Reductions of rows that the same kernel runs first, and those of their slots that get no buffer.
    earlier: tuple[Job[Any], ...] = ()
    unstored: frozenset[int] = frozenset()

    @property
    def result(self) -> Operand:
        """Where the result goes, for a primitive that takes no epilogue."""
        return self.tail.stores[0]

    def scratch(self, storage: Storage, *shape: int) -> Operand:
        """A buffer that lives while this job runs. It starts out full of garbage."""
        operand = Operand(self.first_scratch_slot + len(self.scratches), dense(shape), storage)
        self.scratches.append(operand)
        return operand

    def part(self, op: Other, operands: tuple[Operand, ...], result: Operand) -> Job[Other]:
        """Another primitive as a stage of this job. They share their scratch buffers."""
        tail = Expression.storing(result)
        return Job(op, self.caps, operands, tail, None, (), self.first_scratch_slot, self.scratches)


@dataclass(frozen=True)
class Variant(Generic[Op]):
    """One way to run a primitive."""

    name: str
    #: When it is the fastest, and why.
    note: str
    build: Callable[[Job[Op]], list[Launch]]
    #: Whether it gives the right result.
    applies: Callable[[Op, Capabilities], bool] = lambda op, caps: True
    #: Whether to take it rather than a later one.
    wins: Callable[[Op, Capabilities], bool] = lambda op, caps: True


#: For each kind of primitive, its variants in the order in which they are tried.
VariantTable: TypeAlias = dict[type[Primitive], Sequence[Variant[Any]]]


def choose(variants: Sequence[Variant[Op]], op: Op, caps: Capabilities) -> Variant[Op]:
    """A forced variant that applies, else the first that applies and wins. There always is one."""
    usable = [variant for variant in variants if variant.applies(op, caps)]
    forced = [variant for variant in usable if variant.name in caps.forced]
    return forced[0] if forced else next(variant for variant in usable if variant.wins(op, caps))


def size_of(op: Primitive) -> int:
    return prod(op.shape)
