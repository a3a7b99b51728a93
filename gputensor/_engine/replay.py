"""A recording as a compiled plan, which runs again on other cells."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter

from .._core.interrupts import uninterrupted
from .._graph.nodes import Cell, Check, Node
from .executor import Executor
from .recorder import Recorder

_STORAGE = attrgetter("node.storage")


class Replay:
    """It has a stand-in for each node of the plan, and lends those the data of one run at a time.

    Cells are numbered: the arguments, the other inputs, what lookups found, and then the new results.
    """

    def __init__(
        self, recorder: Recorder, executor: Executor, arguments: Sequence[Cell], results: Sequence[Cell]
    ) -> None:
        self.executor = executor
        found = [lookup.found for lookup in recorder.lookups if isinstance(lookup.found, Cell)]
        self._captured = [cell for cell in recorder.inputs if cell not in arguments and cell not in found]
        given = [*arguments, *self._captured, *found]
        made = [cell for cell in dict.fromkeys(results) if cell not in given]
        written = [cell for cell, node in recorder.inputs.items() if cell.node is not node]
        cells = given + made
        self._results = [cells.index(cell) for cell in results]
        self._lookups = [
            (cells.index(cell), fetch, Cell if isinstance(value, Cell) else value)
            for cell, fetch, value in recorder.lookups
        ]

        nodes, positions, structure = recorder.tape.snapshot()
        targets = tuple(positions[cell.node] for cell in written + made)
        self._compiled = executor.compile(structure, targets, False)
        twins = {node: Node(node.storage, node.size, leaf=node.leaf) for node in nodes}
        for node, twin in twins.items():
            twin.data = node.data if isinstance(node.data, bytes) else None
        self._nodes = [twins[node] for node in nodes]
        self._storages = [recorder.inputs.get(cell, cell.node).storage for cell in given]
        self._inputs = [
            (cells.index(cell), twins[node]) for cell, node in recorder.inputs.items() if node in twins
        ]
        self._written = [cells.index(cell) for cell in written]
        self._host_steps = [
            (action, twins.get(scalar) if scalar else None) for action, scalar in recorder.host_steps
        ]
        stored = [self._nodes[slot] for part in self._compiled.parts for slot, _ in part.segment.results]
        self._holders = [twin for _, twin in self._inputs] + stored

        # The recorded checks stand for those that each run makes anew.
        self._checked = [(twins[node], node.check) for node in positions if node.check and node.call]
        self._outputs = [
            (twins[cell.node], cell.node.checks, cell.node.skipped_writes) for cell in written + made
        ]

    def inputs_for(self, arguments: Sequence[Cell]) -> list[Cell] | None:
        """All the cells that a run would use, or None if the recording does not hold for them."""
        cells = [*arguments, *self._captured]
        if self._written and len(set(cells)) < len(cells):
            return None
        for number, fetch, expected in self._lookups:
            found = fetch(cells[number])
            if expected is Cell and isinstance(found, Cell):
                cells.append(found)
            elif found != expected:
                return None
        return cells if [*map(_STORAGE, cells)] == self._storages else None

    def written_among(self, cells: Sequence[Cell]) -> list[Node]:
        return [cells[number].node for number in self._written]

    def run(self, cells: list[Cell]) -> list[Cell]:
        """The cells are stored and free of faults, and nothing pending reads those that are written."""
        if self._written:
            self.executor.reserve(self._compiled)  # Or an array could be left half written.
        for action, scalar in self._host_steps:
            data = action()
            if scalar:
                scalar.data = data
        checks: dict[Check, Check] = {}
        for twin, check in self._checked:
            twin.check = checks.setdefault(check, Check(check.op))
        with uninterrupted:
            try:
                for number, twin in self._inputs:
                    twin.data = cells[number].node.data
                self.executor.encode(self._compiled, self._nodes, may_stop=False)
                nodes = []
                for twin, voiding, skipping in self._outputs:
                    nodes.append(Node(twin.storage, twin.size, twin.data))
                    if checks:
                        nodes[-1].checks = tuple(checks[check] for check in voiding if check in checks)
                        nodes[-1].skipped_writes = tuple(
                            checks[check] for check in skipping if check in checks
                        )
            finally:
                for twin in self._holders:
                    twin.data = None
            for number, node in zip(self._written, nodes):
                cells[number].replace(node)
        cells += map(Cell, nodes[len(self._written) :])
        return [cells[number] for number in self._results]
