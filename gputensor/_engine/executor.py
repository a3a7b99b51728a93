"""Running a tape: finding its plan, and encoding the plan's steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from .._core.capabilities import Capabilities
from .._core.interrupts import uninterrupted
from .._graph.nodes import Node
from .._graph.tape import Structure, Tape
from .._plan.plan import Plan, Step, make_plan
from .._webgpu.pipelines import Pipeline
from .._webgpu.pool import Batch, Pool, size_class
from .._webgpu.stream import Stream
from .ledger import Ledger

_MAX_PLANS = 256

Compiled = tuple[Plan, list[list[Pipeline]]]


class Executor:
    """Each step commits its results, so after a failure the rest of the tape is simply still pending."""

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
        wanted = tuple([positions[node] for node in targets if node.call is not None])
        compiled = self.compile(structure, wanted, stores_held)
        with uninterrupted:
            self.encode(compiled, list(positions))

    def _compile(self, structure: Structure, targets: tuple[int, ...], stores_held: bool) -> Compiled:
        plan = make_plan(structure, targets, stores_held, self.caps)
        return plan, [
            [self._stream.pipelines.get(launch.shader) for launch in step.launches] for step in plan.steps
        ]

    def encode(self, compiled: Compiled, nodes: list[Node]) -> None:
        plan, pipelines = compiled
        stream, take = self._stream, self._pool.take
        # A lease for each slot, or a scalar's bytes. The status buffer is the last, so its slot is -1.
        slots: list[Any] = [node.data for node in nodes]
        slots += [None] * (plan.slot_count - plan.node_count)
        slots.append(self._ledger.lease)
        for step, kernels in zip(plan.steps, pipelines):
            for slot, nbytes in step.allocates:
                slots[slot] = take(nbytes)
            status, failed_before = b"", stream.failed_batch
            if step.checked is not None:
                check = nodes[step.checked].check
                assert check is not None
                status = self._ledger.parameter_for(check)
            if step.overwrites:
                target, result, is_in_place = step.overwrites
                if is_in_place:
                    slots[result] = slots[target]
                else:
                    stream.copy(slots[target].buffer, 0, slots[result].buffer, 0, slots[target].buffer.nbytes)
            for launch, pipeline in zip(step.launches, kernels):
                parameters = launch.parameters
                for slot in launch.scalars:
                    parameters += slots[slot]
                if launch.has_status:
                    parameters += status
                buffers = [slots[slot].buffer for slot in launch.slots]
                stream.dispatch(pipeline, buffers, parameters, launch.load, *launch.grid)
            batch = stream.batch if stream.failed_batch is None else self._fate(step, slots, failed_before)
            for slot in step.stores:
                slots[slot].batch = batch
                nodes[slot].store(slots[slot])
            for slot in step.frees:
                slots[slot] = None
                if slot < plan.node_count:
                    nodes[slot].data = None

    def reserve(self, compiled: Compiled) -> None:
        """Raise MemoryError now, if it would otherwise come halfway through the plan."""
        self._pool.reserve(_buffers_at_once(compiled[0]))

    def _fate(self, step: Step, slots: list[Any], failed_before: Batch | None) -> Batch | None:
        """The failed batch that the step was part of or read from, if any; else the open one."""
        if self._stream.failed_batch is not failed_before:
            return self._stream.failed_batch
        used = [slot for launch in step.launches for slot in launch.slots] + list(step.overwrites or ())[:1]
        batches = (slots[slot].batch for slot in used)
        return next((batch for batch in batches if batch and batch.failure), self._stream.batch)


@lru_cache(_MAX_PLANS)
def _buffers_at_once(plan: Plan) -> tuple[int, ...]:
    """For each size, as many as the plan ever holds."""
    held: dict[int, int] = {}
    most: Counter[int] = Counter()
    for step in plan.steps:
        held |= {slot: size_class(nbytes) for slot, nbytes in step.allocates}
        most |= Counter(held.values())
        if step.overwrites and step.overwrites[2] and step.overwrites[0] in held:
            held[step.overwrites[1]] = held[step.overwrites[0]]
        for slot in step.frees:
            held.pop(slot, None)
    return tuple(most.elements())
