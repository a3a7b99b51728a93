"""Joining the groups that reduce the same rows, and the one that uses their results."""

from collections import Counter
from collections.abc import Collection, Sequence

from .._core.capabilities import Capabilities
from .._graph.tape import Entry
from .._kernels.reduce import REDUCE_VARIANTS
from .._kernels.registry import VARIANTS
from .._kernels.rows import can_chain
from .groups import Group, call_at
from .lowering import job_of


def chained(
    groups: Sequence[Group], entries: Sequence[Entry], wanted: Collection[int], caps: Capabilities
) -> list[Group]:
    """Only neighbours are joined, so nothing changes its place in the order."""
    readers = Counter(node for group in groups for node in group.reads(entries))
    joined: list[Group] = []
    for group in reversed(groups):
        if joined and _can_lead(group, joined[-1], entries, caps):
            last = joined[-1]
            inside = Counter(node for one in last.members for node in one.reads(entries))
            last.unstored |= {n for n in group.stored if n not in wanted and readers[n] == inside[n]}
            last.earlier.insert(0, group)
        else:
            joined.append(group)
    return joined[::-1]


def _can_lead(first: Group, last: Group, entries: Sequence[Entry], caps: Capabilities) -> bool:
    def reduces(group: Group) -> bool:
        # Other kinds of `Reduce`, such as a scan, take a head too but have other kernels.
        anchor = group.anchor
        return anchor is not None and VARIANTS[type(call_at(entries, anchor).op)] is REDUCE_VARIANTS

    if not reduces(first) or not (last.anchor is None or reduces(last)):
        return False
    # Unrelated groups would only make one more kernel to compile.
    if all(one.reads(entries).isdisjoint(first.stored) for one in last.members):
        return False
    return can_chain([job_of(one, entries, caps, 0) for one in (first, *last.members)])
