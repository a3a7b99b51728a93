"""A plan with its pipelines, laid out so that encoding it takes the host as little as possible."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from operator import itemgetter

from .._kernels.job import Launch
from .._plan.plan import Plan
from .._plan.segments import Segment, segments_of
from .._webgpu.pipelines import Pipelines
from .._webgpu.pool import size_class
from .._webgpu.stream import Command, bursts_of


class Part:
    """A segment as commands. They take what varies from a *table* that each run fills.

    The table has the buffers by their places, the status parameter, the bytes of the `scalars` nodes, and
    the `pipelines`.
    """

    def __init__(self, segment: Segment, pipelines: Pipelines) -> None:
        self.segment = segment
        self.checked = segment.steps[0].checked
        destroys = segment.recycles or any(step.overwrites or step.reuses for step in segment.steps)
        #: Whether running only some of it does no harm.
        self.can_start_again = self.checked is None and not destroys
        launches = [launch for step in segment.steps for launch in step.launches]
        places = [of_step for step, of_step in zip(segment.steps, segment.places) for _ in step.launches]
        self.scalars = list(dict.fromkeys(slot for launch in launches for slot in launch.scalars))
        self.pipelines = [pipelines.get(launch.shader) for launch in launches]
        commands = [self._command(*numbered) for numbered in zip(range(len(launches)), launches, places)]
        self.bursts = bursts_of(commands, [launch.load for launch in launches])

    def _command(self, number: int, launch: Launch, places: dict[int, int]) -> Command:
        status = len(self.segment.given) + len(self.segment.takes) + 1
        varying = [status + 1 + self.scalars.index(slot) for slot in launch.scalars]
        varying += [status] * launch.has_status
        pipeline = status + 1 + len(self.scalars) + number
        bindings_in = itemgetter(pipeline, *(places[slot] for slot in launch.slots))
        x, y, z = (*launch.grid, 1)[:3]
        return Command(self.pipelines[number], bindings_in, launch.parameters, tuple(varying), x, y, z)


class Compiled:
    def __init__(self, plan: Plan, pipelines: Pipelines) -> None:
        self.plan = plan
        self.parts = [Part(segment, pipelines) for segment in segments_of(plan)]

    @cached_property
    def buffers_at_once(self) -> tuple[int, ...]:
        """For each size, as many as the plan ever holds."""
        held: dict[int, int] = {}
        most: Counter[int] = Counter()
        for segment in (part.segment for part in self.parts):
            taken = [size_class(nbytes) for nbytes in segment.takes]
            most |= Counter([*held.values(), *taken])
            sizes = [*(held.get(slot, 0) for slot in segment.given), *taken]
            held |= {slot: sizes[place] for slot, place in segment.results if sizes[place]}
            for slot in segment.frees:
                held.pop(slot, None)
        return tuple(most.elements())
