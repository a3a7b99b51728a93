"""Kernels for `Tally`."""

from ..._core import dtypes
from ..._core.storage import storage_of
from ..._core.view import ceil_div, round_up
from ..._graph.ordering import INDEX_STORAGE, TALLY_CAPACITY, Tally
from ..indexed.clear import clear
from ..job import Job, Launch, Variant
from ..kernel import THREADS, Kernel
from ..work import SCATTERED
from .search import nan_bytes

#: A workgroup's table takes 16 KiB. Its words have 16 bits for a position in the span, and 16 for a count.
_OWN_SEATS = 4096
_LONGEST_SPAN = 2**15
#: Fewer workgroups would leave a large GPU idle, and more would only merge more tables.
_GROUPS = 1024
_COMMON_SEATS = 4 * TALLY_CAPACITY


def _tally(job: Job[Tally]) -> list[Launch]:
    (x,), (firsts, counts) = job.operands, job.siblings
    size, dtype, common = x.view.size, x.storage.host, 2 + TALLY_CAPACITY
    table = job.scratch(storage_of(dtypes.uint32), common + 2 * _COMMON_SEATS)
    span = min(_LONGEST_SPAN, round_up(ceil_div(size, _GROUPS), _OWN_SEATS // 2))
    count = Kernel("ordering/tally", job.caps)
    count.read("x", x._replace(storage=storage_of(dtype)))
    count.write("table", table, form="atomic")
    count.set(size=size, span=span)
    count.work += size * SCATTERED
    seats = {"own_seats": _OWN_SEATS, "common_seats": _COMMON_SEATS, "common": common}

    listing = Kernel("ordering/tally_list", job.caps)
    listing.read("table", table)
    listing.write("number", job.result)
    listing.write("firsts", firsts or job.scratch(INDEX_STORAGE, TALLY_CAPACITY))
    if counts:
        listing.write("counts", counts)
    listing.set(size=size, capacity=TALLY_CAPACITY)
    return [
        clear(table, job.caps),
        count.launch(
            ceil_div(size, span), dtype=dtype, nan=nan_bytes(dtype), capacity=TALLY_CAPACITY, **seats
        ),
        listing.launch(TALLY_CAPACITY // THREADS, gives_counts=counts is not None),
    ]


TALLY_VARIANTS: tuple[Variant[Tally], ...] = (
    Variant("hashed", "Workgroups count in their own memory, so the array is read once.", _tally),
)
