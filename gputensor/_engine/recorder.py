"""Watching a function record its primitives, so that `jit` can replay them.

The function runs as it always does, except that nothing is flushed until it returns. The structure
of its nodes is what later calls replay.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from threading import get_ident
from typing import Any, NamedTuple, TypeVar
from weakref import WeakSet

from .._graph.nodes import Call, Cell, Leaf, Node
from .._graph.tape import Tape

T = TypeVar("T")

#: By thread. It is nearly always empty, which costs an ordinary op almost nothing to see.
recorders: dict[int, Recorder] = {}


class Lookup(NamedTuple):
    """Something kept with an array's value, such as a packed filter, which each replay fetches again."""

    cell: Cell
    fetch: Callable[[Cell], Any]
    #: A cell is one more input. Any other value has to come out the same, or the recording does not apply.
    found: Any


class Recorder:
    def __init__(self, device: object) -> None:
        self.device = device
        #: The function's own part of the device's tape.
        self.tape = Tape()
        self.recorded: WeakSet[Node] = WeakSet()
        #: The cells from outside that the function used, and the node that each had at first.
        self.inputs: dict[Cell, Node] = {}
        self.lookups: list[Lookup] = []
        #: What a replay does again on the host, in order, and the scalar whose bytes that gives, if any.
        self.host_steps: list[tuple[Callable[[], Any], Node | None]] = []
        #: False once the function has used another device, whose work a replay would leave out.
        self.is_whole = True
        self.is_paused = False

    def add(self, node: Node, call: Call) -> None:
        self.tape.append(node, call)
        self.recorded.add(node)

    def is_outside(self, cell: Cell) -> bool:
        """Whether the cell has a value that the function did not compute."""
        return cell.node.leaf is Leaf.STORED and cell.node not in self.recorded

    def note(self, cells: Iterable[Cell]) -> None:
        for cell in filter(self.is_outside, cells):
            self.inputs.setdefault(cell, cell.node)


def current_recorder() -> Recorder | None:
    return recorders.get(get_ident())


def recorder_for(device: object) -> Recorder | None:
    """The recorder that work on this device belongs to, if any."""
    recorder = current_recorder()
    if recorder is None or recorder.is_paused:
        return None
    recorder.is_whole &= recorder.device is device
    return recorder if recorder.device is device else None


def refuse_while_recording(what: str) -> None:
    if recorders and current_recorder():
        raise RuntimeError(
            f"jit: the function {what} while it was recorded, which a replay could not do. bool(), float(), "
            "print, NumPy's functions, and ops whose shape depends on data all read values back. Do that "
            "outside the function, or use where"
        )


def on_replay(action: Callable[[], Any], scalar: Node | None = None) -> None:
    """If a function is being recorded, each replay calls `action`, and gives `scalar` the result."""
    if recorders and (recorder := current_recorder()):
        recorder.host_steps.append((action, scalar))


def look_up(device: object, cell: Cell, fetch: Callable[[Cell], T]) -> T:
    """`fetch(cell)`, which may use the cell's memo. Work that fills the memo is left out of a recording."""
    recorder = recorder_for(device) if recorders else None
    if recorder is None or not recorder.is_outside(cell):
        return fetch(cell)
    recorder.note([cell])
    recorder.is_paused = True
    try:
        found = fetch(cell)
    finally:
        recorder.is_paused = False
    recorder.lookups.append(Lookup(cell, fetch, found))
    return found
