"""Running a tape: finding its plan, and encoding the plan's segments."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from .._core.capabilities import Capabilities
from .._core.interrupts import uninterrupted
from .._graph.nodes import Node
from .._graph.tape import Structure, Tape
from .._plan.plan import make_plan
from .._plan.segments import Segment, slots_used_by
from .._webgpu.pool import Batch, Lease, Pool
from .._webgpu.stream import Stream
from .compiled import Compiled, Part
from .ledger import Ledger

_MAX_PLANS = 256


class Executor:
    """Each segment commits its results, so after a failure the rest of the tape is simply still pending."""

    def __init__(self, caps: Capabilities, stream: Stream, pool: Pool, ledger: Ledger) -> None:
        self.caps = caps
        self._stream = stream
        self._pool = pool
        self._ledger = ledger
        self.compile = lru_cache(_MAX_PLANS)(self._compile)

    def flush(self, tape: Tape, targets: Sequence[Node], stores_held: bool) -> None:
        # Ctrl-C stops a plan early. If its handler does not raise, what is left is planned again.
        while True:
            nodes, positions, structure = tape.snapshot()
            if not structure:
                return
            wanted: tuple[int, ...] = ()
            for node in targets:
                if node.call is not None:
                    wanted += (positions[node],)
            compiled = self.compile(structure, wanted, stores_held)
            with uninterrupted:
                if self.encode(compiled, nodes, True):
                    return

    def _compile(self, structure: Structure, targets: tuple[int, ...], stores_held: bool) -> Compiled:
        return Compiled(make_plan(structure, targets, stores_held, self.caps), self._stream.pipelines)

    def encode(self, compiled: Compiled, nodes: list[Node], may_stop: bool) -> bool:
        """Returns whether it got to the end. A long plan waits for the device, so Ctrl-C may stop it."""
        for part in compiled.parts:
            if uninterrupted.was_interrupted and may_stop and uninterrupted.is_holding_back():
                return False
            if not self._encode_part(part, nodes, may_stop and part.can_start_again):
                return False
        return True

    def reserve(self, compiled: Compiled) -> None:
        """Raise MemoryError now, if it would otherwise come halfway through the plan."""
        self._pool.reserve(compiled.buffers_at_once)

    def _encode_part(self, part: Part, nodes: list[Node], may_stop: bool) -> bool:
        # This is the host's cost of a dispatch, and for a few items plain loops beat comprehensions.
        stream, segment = self._stream, part.segment
        leases: list[Lease] = []
        table: list[Any] = []
        for slot in segment.given:
            leases.append(lease := nodes[slot].data)
            table.append(lease.buffer)
        for nbytes in segment.takes:
            leases.append(lease := self._pool.take(nbytes))
            table.append(lease.buffer)
        check = None if part.checked is None else nodes[part.checked].check
        table += self._ledger.lease.buffer, check and self._ledger.parameter_for(check)
        for slot in part.scalars:
            table.append(nodes[slot].data)
        table += part.pipelines

        batches = []
        if segment.copy:
            source, target = table[segment.copy[0]], table[segment.copy[1]]
            stream.copy(source, 0, target, 0, source.nbytes)
            batches.append(stream.batch)
        for burst in part.bursts:
            if uninterrupted.was_interrupted and may_stop and uninterrupted.is_holding_back():
                return False
            stream.dispatch(burst, table)
            batches.append(stream.batch)

        failures = _failures(segment, leases, batches) if stream.has_failed else None
        for slot, place in segment.results:
            lease = leases[place]
            lease.batch = failures.get(slot, stream.batch) if failures else stream.batch
            nodes[slot].store(lease)
        for slot in segment.frees:
            nodes[slot].data = None
        return True


def _failures(segment: Segment, leases: list[Lease], batches: list[Batch]) -> dict[int, Batch]:
    """For each result that was part of a failed batch, or was computed from one, that batch."""
    if own := next((batch for batch in batches if batch.failure), None):
        return {slot: own for slot, _ in segment.results}
    given = zip(segment.given, (lease.batch for lease in leases))
    failures = {slot: batch for slot, batch in given if batch and batch.failure}
    for step in segment.steps:
        for slot in failures.keys() & slots_used_by(step):
            failures |= dict.fromkeys(step.stores, failures[slot])
    return failures
