"""A plan's steps in runs that take their buffers, and give them back, all at once.

To take a buffer from the pool costs the host as much as a dispatch. So consecutive steps on small arrays
form one segment, and hand its buffers on among themselves. Any other step is a segment of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._kernels.job import STATUS
from .plan import Plan, Step

#: A step that takes more than this must not wait for the end of a segment to give it back.
SMALL_STEP_BYTES = 2**17
_MOST_STEPS = 16
#: A segment ends once it holds this much in dead buffers that it may not hand on.
_MOST_DEAD_BYTES = 2**16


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
    #: Whether it writes to a given buffer, once that buffer's node is dead.
    recycles: bool
    #: The nodes that it stores for later, and their places.
    results: tuple[tuple[int, int], ...]
    #: The given nodes that nothing needs afterwards.
    frees: tuple[int, ...]


def segments_of(plan: Plan) -> list[Segment]:
    # An older buffer is not ours to hand on: another thread may be reading it back.
    taken: dict[int, int] = {}
    for step in plan.steps:
        taken |= dict(step.allocates)
        taken |= {new: taken[old] for new, old in step.reuses}
    return [_segment(steps, taken) for steps in _runs(plan, taken)]


def slots_used_by(step: Step) -> list[int]:
    bound = [slot for launch in step.launches for slot in launch.slots if slot != STATUS]
    return [*(step.overwrites or ())[:2], *dict(step.reuses).values(), *bound, *step.stores]


def _is_small(step: Step, plan: Plan) -> bool:
    is_short = len(step.launches) <= 4 and sum(launch.load for launch in step.launches) <= 1 / _MOST_STEPS
    reused = sum(plan.nbytes[slot] for slot, _ in step.reuses)
    return is_short and reused + sum(nbytes for _, nbytes in step.allocates) <= SMALL_STEP_BYTES


def _copies_first(step: Step) -> bool:
    return step.overwrites is not None and not step.overwrites[2]


def _runs(plan: Plan, taken: Collection[int]) -> Iterator[list[Step]]:
    run: list[Step] = []
    dead_bytes = 0
    for step in plan.steps:
        # A copy or a check takes commands that cannot go between two dispatches.
        can_follow = _is_small(step, plan) and step.checked is None and not _copies_first(step)
        has_room = len(run) < _MOST_STEPS and (dead_bytes < _MOST_DEAD_BYTES or not step.allocates)
        if run and not (can_follow and _is_small(run[0], plan) and has_room):
            yield run
            run, dead_bytes = [], 0
        run.append(step)
        kept = (step.overwrites or ())[:1]
        dead_bytes += sum(plan.nbytes[slot] for slot in step.frees if slot not in taken and slot not in kept)
    if run:
        yield run


def _segment(steps: Sequence[Step], taken: Mapping[int, int]) -> Segment:
    """`taken` has the bytes of each slot whose buffer the plan takes from the pool."""
    made = {slot for step in steps for slot in (*step.stores, *dict(step.allocates))}
    given = list(dict.fromkeys(slot for step in steps for slot in slots_used_by(step) if slot not in made))
    held = {slot: place for place, slot in enumerate(given)}
    takes: list[int] = []
    idle: defaultdict[int, list[int]] = defaultdict(list)
    sizes = {place: taken[slot] for slot, place in held.items() if slot in taken}
    places, recycles = [], False
    for step in steps:
        for slot, nbytes in step.allocates:
            if not idle[nbytes]:
                sizes[len(given) + len(takes)] = nbytes
                idle[nbytes].append(len(given) + len(takes))
                takes.append(nbytes)
            held[slot] = idle[nbytes].pop()
            recycles |= held[slot] < len(given)
        if step.overwrites and step.overwrites[2]:
            held[step.overwrites[1]] = held[step.overwrites[0]]
        held |= {new: held[old] for new, old in step.reuses}
        places.append({slot: held[slot] for slot in slots_used_by(step)})
        freed = dict.fromkeys(held.pop(slot) for slot in step.frees if slot in held)
        for place in freed:
            if place in sizes and place not in held.values():
                idle[sizes[place]].append(place)

    first = steps[0]
    written = [places[0][slot] for slot in (first.overwrites or ())[:2]]
    dying = dict.fromkeys(slot for step in steps for slot in step.frees)
    return Segment(
        steps=tuple(steps),
        given=tuple(given),
        takes=tuple(takes),
        places=tuple({**of_step, STATUS: len(given) + len(takes)} for of_step in places),
        copy=(written[0], written[1]) if _copies_first(first) else None,
        recycles=recycles,
        results=tuple((slot, place) for slot, place in held.items() if slot in made),
        frees=tuple(slot for slot in dying if slot not in made),
    )
