"""A plan's steps in runs that take their buffers, and give them back, all at once.

To take a buffer from the pool costs the host as much as a dispatch. So consecutive steps on small arrays
form one segment, and hand its buffers on among themselves. Any other step is a segment of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .._kernels.job import STATUS, size_of
from .plan import Plan, Step

#: A step that takes more than this must not wait for the end of a segment to give it back.
SMALL_STEP_BYTES = 2**17
_MOST_STEPS = 16


@dataclass(frozen=True, slots=True)
class Segment:
    """A *place* numbers its buffers: those of the `given` nodes, those that it `takes`, then the status's."""

    steps: tuple[Step, ...]
    given: tuple[int, ...]
    #: The bytes of each new buffer.
    takes: tuple[int, ...]
    #: For each step, the place of each slot that it uses.
    places: tuple[dict[int, int], ...]
    #: The places to copy from and to first, for a write that cannot take its target's buffer over.
    copy: tuple[int, int] | None
    #: The nodes that it stores for later, and their places.
    results: tuple[tuple[int, int], ...]
    #: The given nodes that nothing needs afterwards.
    frees: tuple[int, ...]


def segments_of(plan: Plan) -> list[Segment]:
    return [_segment(steps) for steps in _runs(plan.steps)]


def slots_used_by(step: Step) -> list[int]:
    bound = [slot for launch in step.launches for slot in launch.slots if slot != STATUS]
    return [*(step.overwrites or ())[:2], *dict(step.reuses).values(), *bound, *step.stores]


def _is_small(step: Step) -> bool:
    is_short = len(step.launches) <= 4 and sum(launch.load for launch in step.launches) <= 1 / _MOST_STEPS
    reused = sum(
        size_of(step.job.op) * one.storage.itemsize
        for one in step.job.tail.stores
        if one.slot in dict(step.reuses)
    )
    return is_short and reused + sum(nbytes for _, nbytes in step.allocates) <= SMALL_STEP_BYTES


def _copies_first(step: Step) -> bool:
    return step.overwrites is not None and not step.overwrites[2]


def _runs(steps: Sequence[Step]) -> Iterator[list[Step]]:
    run: list[Step] = []
    for step in steps:
        # A copy or a check takes commands that cannot go between two dispatches.
        can_follow = _is_small(step) and step.checked is None and not _copies_first(step)
        if run and not (can_follow and _is_small(run[0]) and len(run) < _MOST_STEPS):
            yield run
            run = []
        run.append(step)
    if run:
        yield run


def _segment(steps: Sequence[Step]) -> Segment:
    made = {slot for step in steps for slot in (*step.stores, *dict(step.allocates))}
    given = list(dict.fromkeys(slot for step in steps for slot in slots_used_by(step) if slot not in made))
    held = {slot: place for place, slot in enumerate(given)}
    takes: list[int] = []
    idle: defaultdict[int, list[int]] = defaultdict(list)
    places = []
    for step in steps:
        for slot, nbytes in step.allocates:
            if not idle[nbytes]:
                idle[nbytes].append(len(given) + len(takes))
                takes.append(nbytes)
            held[slot] = idle[nbytes].pop()
        if step.overwrites and step.overwrites[2]:
            held[step.overwrites[1]] = held[step.overwrites[0]]
        held |= {new: held[old] for new, old in step.reuses}
        places.append({slot: held[slot] for slot in slots_used_by(step)})
        freed = dict.fromkeys(held.pop(slot) for slot in step.frees if slot in held)
        for place in freed:
            # A given buffer is not ours to hand on: another thread may be reading it back.
            if place >= len(given) and place not in held.values():
                idle[takes[place - len(given)]].append(place)

    first = steps[0]
    written = [places[0][slot] for slot in (first.overwrites or ())[:2]]
    dying = dict.fromkeys(slot for step in steps for slot in step.frees)
    return Segment(
        steps=tuple(steps),
        given=tuple(given),
        takes=tuple(takes),
        places=tuple({**of_step, STATUS: len(given) + len(takes)} for of_step in places),
        copy=(written[0], written[1]) if _copies_first(first) else None,
        results=tuple((slot, place) for slot, place in held.items() if slot in made),
        frees=tuple(slot for slot in dying if slot not in made),
    )
