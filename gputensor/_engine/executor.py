"""Running a tape: finding its plan, and encoding the plan's steps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from .._core.capabilities import Capabilities
from .._core.interrupts import uninterrupted
from .._graph.nodes import Node
from .._graph.tape import Structure, Tape
from .._plan.plan import Plan, make_plan
from .._webgpu.pipelines import Pipeline
from .._webgpu.pool import Pool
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
            status = b""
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
                stream.dispatch(
                    pipeline, [slots[slot].buffer for slot in launch.slots], parameters, *launch.grid
                )
            for slot in step.stores:
                nodes[slot].store(slots[slot])
            for slot in step.frees:
                slots[slot] = None
                if slot < plan.node_count:
                    nodes[slot].data = None
