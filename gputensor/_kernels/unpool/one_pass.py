"""What the kernels that expect indices inside their windows share: a second pass for those outside."""

from collections.abc import Callable, Hashable

from ..._core.capabilities import Capabilities, fits
from ..._core.view import ceil_div
from ..._graph.spatial import MaxUnpool
from ..job import Job, Launch, size_of
from ..kernel import MAX_TRIPS, Kernel
from .reach import WINNERS, input_count, join_election, judges, launch, reaches

#: Workgroups of the second pass, if its loops allow so few. A full grid costs five times as much to skip.
_SECOND_GROUPS = 128


def applies(op: MaxUnpool, caps: Capabilities) -> bool:
    """A window outside the output would be read by no thread, and so never be checked."""
    all_meet = all(
        a.before < a.extent and (a.windows - 1) * a.stride - a.before < a.positions for a in reaches(op)
    )
    return input_count(op) > 0 and (op.is_trusted or (all_meet and fits(size_of(op), WINNERS, caps)))


def launches(
    job: Job[MaxUnpool], start: Callable[[], Kernel], groups: int, trips: int, **constants: Hashable
) -> list[Launch]:
    """For `groups` calls of the template's `fill`, each of which loops at most `trips` times."""
    op, found = job.op, []
    winners = job.scratch(WINNERS, size_of(op)) if op.is_checked else None
    fewest = max(ceil_div(2 * groups * (trips + 1), MAX_TRIPS), judges(op))
    for is_second in (False, True) if winners else (False,):
        kernel = start()
        kernel.set(groups=groups)
        if winners:
            join_election(op, kernel, winners, 0, size_of(op), is_second)
        grid = max(min(groups, _SECOND_GROUPS), fewest) if is_second else groups
        found.append(launch(job, kernel, grid, is_second=is_second, **constants))
    return found
