"""Kernels for `CountKeys`."""

from ..._core import dtypes
from ..._core.storage import storage_of
from ..._core.view import ceil_div, power_of_two_below, round_up
from ..._graph.ordering import CountKeys
from ..indexed.clear import clear
from ..job import Job, Launch, Variant, size_of
from ..kernel import THREADS, Kernel
from ..work import CHEAP_OP, SCATTERED

#: A workgroup's memory takes 16 KiB.
_OWN_WORDS = 4096
#: As many as that memory has banks.
_MOST_COPIES = 32
#: Fewer workgroups would leave a large GPU idle, and more would only merge more tables.
_GROUPS = 1024


def _count_keys(job: Job[CountKeys], has_all_seats: bool) -> list[Launch]:
    (keys,), counts = job.operands, job.result._replace(storage=storage_of(dtypes.uint32))
    size, length, run = keys.view.size, size_of(job.op), keys.storage.per_vector
    span = round_up(ceil_div(size, _GROUPS), max(_OWN_WORDS, THREADS * run))
    kernel = Kernel("ordering/count_keys", job.caps)
    kernel.read("keys", keys, run)
    kernel.write("counts", counts, form="atomic")
    kernel.set(size=size, span=span, length=length)
    if has_all_seats:
        kernel.set(copies=min(_MOST_COPIES, power_of_two_below(_OWN_WORDS // length)))
    kernel.work += size * (4 * CHEAP_OP if has_all_seats else SCATTERED)
    seats = _OWN_WORDS if has_all_seats else _OWN_WORDS // 2
    constants = {"dtype": keys.storage.dtype, "run": run, "has_all_seats": has_all_seats, "seats": seats}
    return [clear(counts, job.caps), kernel.launch(ceil_div(size, span), **constants)]


COUNT_KEYS_VARIANTS: tuple[Variant[CountKeys], ...] = (
    Variant(
        "all_seated",
        "Every count fits workgroup memory, where an atomic costs far less than in a buffer.",
        lambda job: _count_keys(job, True),
        applies=lambda op, caps: size_of(op) <= _OWN_WORDS,
    ),
    Variant(
        "first_seated",
        "Workgroup memory counts the keys that come first, and the result's buffer the others.",
        lambda job: _count_keys(job, False),
    ),
)
