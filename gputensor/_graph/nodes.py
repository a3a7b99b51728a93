"""Values and the cells that hold them.

A node never changes its value. A write gives the cell a new node, so whatever was recorded from
the old one still sees the old value. Doing that in place is left to the planner.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from functools import lru_cache
from math import prod
from typing import Any
from weakref import ref

from .._core.storage import Storage
from .._core.view import MEMO_SIZE, View, dense
from .primitives import Primitive


class Leaf(Enum):
    """Where a node that needs no computing has its elements."""

    STORED = "stored"
    #: One value, whose bytes reach a kernel as a parameter. Only `Map` reads these.
    SCALAR = "scalar"
    #: Each element is its own index, as a uint32. Only `Map` reads these.
    POSITIONS = "positions"

    __hash__ = object.__hash__  # Enum's own is written in Python, and plan keys hash many.


class Call:
    """A primitive and the views through which it reads its operands. Hashed by identity."""

    __slots__ = ("is_checked", "op", "result", "size", "storage", "views")

    def __init__(self, op: Primitive, views: tuple[View, ...]) -> None:
        self.op = op
        self.views = views
        self.storage = op.storage
        self.size = prod(op.shape)
        self.result = dense(op.shape)
        self.is_checked = op.is_checked


#: Equal calls should be one object, or their plans are made twice.
call_of = lru_cache(MEMO_SIZE)(Call)


class Check:
    """The verdict on the data of one checked primitive, which the host learns at the next read."""

    __slots__ = ("error", "is_settled", "op", "slot")

    def __init__(self, op: Primitive) -> None:
        self.op = op
        #: Where its status words are on the device, once it has run.
        self.slot: int | None = None
        self.is_settled = False
        self.error: Exception | None = None


def open_checks(checks: Iterable[Check]) -> tuple[Check, ...]:
    """Those not yet settled, each once, and the first that failed. A read would raise no other."""
    kept: dict[Check, None] = {}
    has_failed = False
    for check in checks:
        if not check.is_settled or (check.error and not has_failed):
            kept[check] = None
            has_failed |= check.error is not None
    return tuple(kept)


def no_cell() -> None:
    """The `holder` of a node that no array can read."""


class Node:
    """A dense run of `size` elements: pending while it has a `call`, else a leaf with `data`."""

    __slots__ = (
        "__weakref__", "call", "check", "checks", "data", "holder", "inputs", "leaf", "size",
        "skipped_writes", "storage",
    )  # fmt: skip

    def __init__(self, storage: Storage, size: int, data: Any = None, leaf: Leaf = Leaf.STORED) -> None:
        self.storage = storage
        self.size = size
        self.data = data
        self.leaf = leaf
        self.call: Call | None = None
        self.inputs: Sequence[Node] = ()
        #: Gives the cell through which arrays can still read it, if there is one.
        self.holder: Callable[[], Cell | None] = no_cell
        #: The check whose status words this node's kernels are given.
        self.check: Check | None = None
        #: If one of these failed, the value is void and every read raises.
        self.checks: tuple[Check, ...] = ()
        #: If one of these failed, a write was left out. The value stands, and one read raises.
        self.skipped_writes: tuple[Check, ...] = ()

    def store(self, data: Any) -> None:
        self.data = data
        self.call = None
        self.inputs = ()


class Cell:
    """What an array and its views share: the current node."""

    __slots__ = ("__weakref__", "memo", "node", "origin")

    def __init__(self, node: Node) -> None:
        self.node = node
        #: What is known of the current value or derived from it, such as a packed filter.
        self.memo: dict[Hashable, Any] | None = None
        #: If its elements are an excerpt of another array's, what passes writes on to that one.
        self.origin: Any = None
        node.holder = ref(self)

    def replace(self, node: Node) -> None:
        node.holder = ref(self)
        old, self.node, self.memo = self.node, node, None
        old.holder = no_cell

    def remember(self, key: Hashable, value: Any) -> None:
        if self.memo is None:
            self.memo = {}
        self.memo[key] = value

    def recall(self, key: Hashable) -> Any:
        return None if self.memo is None else self.memo.get(key)


_new, _STORED = object.__new__, Leaf.STORED


def pending(call: Call, operands: Sequence[Cell]) -> Cell:
    """A cell with the result of the call. Every op comes here, so it does without the slower constructors."""
    node: Node = _new(Node)
    node.storage = call.storage
    node.size = call.size
    node.data = node.check = None
    node.leaf = _STORED
    node.call = call
    node.inputs = inputs = []
    node.checks = node.skipped_writes = ()
    for operand in operands:
        source = operand.node
        inputs.append(source)
        if source.checks:
            node.checks = open_checks(node.checks + source.checks)
        if source.skipped_writes:
            node.skipped_writes = open_checks(node.skipped_writes + source.skipped_writes)
    if not call.size:
        node.store(None)
    elif call.is_checked:
        node.check = Check(call.op)
        node.checks += (node.check,)
    cell: Cell = _new(Cell)
    cell.node = node
    cell.memo = cell.origin = None
    node.holder = ref(cell)
    return cell
