"""Running a tape: finding its plan, and encoding the plan's segments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from .._core.capabilities import Capabilities
from .._core.interrupts import uninterrupted
from .._graph.nodes import Node
from .._graph.tape import Structure, Tape
from .._plan.plan import Plan, make_plan
from .._plan.segments import Segment, segments_of, slots_used_by
from .._webgpu.pipelines import Pipelines
from .._webgpu.pool import Batch, Lease, Pool, size_class
from .._webgpu.stream import Burst, Command, Stream, bursts_of
from .ledger import Ledger

_MAX_PLANS = 256


class Encodable:
    """A segment as commands. They take what varies from a table that each run fills.

    The table has the buffers by their places, the bytes of the `scalars` nodes, the status parameter, and
    the `pipelines`.
    """

    __slots__ = (
        "bursts",
        "checked",
        "copy",
        "frees",
        "given",
        "pipelines",
        "results",
        "scalars",
        "segment",
        "takes",
    )

    def __init__(self, segment: Segment, pipelines: Pipelines) -> None:
        self.segment, self.checked = segment, segment.steps[0].checked
        self.given, self.takes, self.copy = segment.given, segment.takes, segment.copy
        self.results, self.frees = segment.results, segment.frees
        launches = [
            (one, places) for step, places in zip(segment.steps, segment.places) for one in step.launches
        ]
        self.scalars = list(dict.fromkeys(slot for launch, _ in launches for slot in launch.scalars))
        self.pipelines = [pipelines.get(launch.shader) for launch, _ in launches]
        first_scalar = len(segment.given) + len(segment.takes) + 1
        status = first_scalar + len(self.scalars)
        commands = [
            Command(
                pipeline,
                itemgetter(status + 1 + number, *(places[slot] for slot in launch.slots)),
                launch.parameters,
                (
                    *(first_scalar + self.scalars.index(slot) for slot in launch.scalars),
                    *[status] * launch.has_status,
                ),
                *(*launch.grid, 1)[:3],
            )
            for number, ((launch, places), pipeline) in enumerate(zip(launches, self.pipelines))
        ]
        self.bursts: list[Burst] = bursts_of(commands, [launch.load for launch, _ in launches])


class Compiled:
    def __init__(self, plan: Plan, pipelines: Pipelines) -> None:
        self.plan = plan
        self.parts = [Encodable(segment, pipelines) for segment in segments_of(plan)]

    @cached_property
    def buffers_at_once(self) -> tuple[int, ...]:
        """For each size, as many as the plan ever holds."""
        held: dict[int, int] = {}
        most: Counter[int] = Counter()
        for part in self.parts:
            taken = [size_class(nbytes) for nbytes in part.takes]
            most |= Counter([*held.values(), *taken])
            sizes = [*(held.get(slot, 0) for slot in part.given), *taken]
            held |= {slot: sizes[place] for slot, place in part.results if sizes[place]}
            for slot in part.frees:
                held.pop(slot, None)
        return tuple(most.elements())


class Executor:
    """Each segment commits its results, so after a failure the rest of the tape is simply still pending."""

    def __init__(self, caps: Capabilities, stream: Stream, pool: Pool, ledger: Ledger) -> None:
        self.caps = caps
        self._stream = stream
        self._pool = pool
        self._ledger = ledger
        self.compile = lru_cache(_MAX_PLANS)(self._compile)

    def flush(self, tape: Tape, targets: Sequence[Node], stores_held: bool) -> None:
        positions, structure = tape.snapshot()
        if not structure:
            return
        wanted: tuple[int, ...] = ()
        for node in targets:
            if node.call is not None:
                wanted += (positions[node],)
        compiled = self.compile(structure, wanted, stores_held)
        with uninterrupted:
            self.encode(compiled, list(positions))

    def _compile(self, structure: Structure, targets: tuple[int, ...], stores_held: bool) -> Compiled:
        return Compiled(make_plan(structure, targets, stores_held, self.caps), self._stream.pipelines)

    def encode(self, compiled: Compiled, nodes: list[Node]) -> None:
        for part in compiled.parts:
            self._encode_part(part, nodes)

    def reserve(self, compiled: Compiled) -> None:
        """Raise MemoryError now, if it would otherwise come halfway through the plan."""
        self._pool.reserve(compiled.buffers_at_once)

    def _encode_part(self, part: Encodable, nodes: list[Node]) -> None:
        # This is the host's cost of a dispatch, and for a few items plain loops beat comprehensions.
        stream = self._stream
        leases: list[Lease] = []
        for slot in part.given:
            leases.append(nodes[slot].data)
        for nbytes in part.takes:
            leases.append(self._pool.take(nbytes))
        table: list[Any] = []
        for lease in leases:
            table.append(lease.buffer)
        table.append(self._ledger.lease.buffer)
        for slot in part.scalars:
            table.append(nodes[slot].data)
        check = None if part.checked is None else nodes[part.checked].check
        table.append(check and self._ledger.parameter_for(check))
        table += part.pipelines

        batches = []
        if part.copy:
            source, target = table[part.copy[0]], table[part.copy[1]]
            stream.copy(source, 0, target, 0, source.nbytes)
            batches.append(stream.batch)
        for burst in part.bursts:
            stream.dispatch(burst, table)
            batches.append(stream.batch)

        failures = _failures(part.segment, leases, batches) if stream.has_failed else None
        for slot, place in part.results:
            lease = leases[place]
            lease.batch = failures.get(slot, stream.batch) if failures else stream.batch
            nodes[slot].store(lease)
        for slot in part.frees:
            nodes[slot].data = None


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
