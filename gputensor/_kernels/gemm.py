"""Tiles for the matrix product in `gemm/core`, and the model that picks one."""

from typing import NamedTuple

from .._core.capabilities import Capabilities
from .._core.view import ceil_div, round_up
from .._graph.primitives import Reduce
from .job import Expression, Job, Launch, Op, Operand
from .reduce import fold
from .work import CORES


class Tile(NamedTuple):
    """A workgroup's share of the product, and a thread's share of that."""

    rows: int
    columns: int
    depth: int
    thread_rows: int
    thread_columns: int
    #: Whether the loop has two steps to a trip, which gains a few percent and doubles the compile time.
    is_unrolled: bool = False

    @property
    def threads(self) -> int:
        return self.rows * self.columns // (self.thread_rows * self.thread_columns)

    def workgroup_bytes(self, itemsize: int) -> int:
        return 2 * self.depth * (self.rows + self.columns + 8) * itemsize


class Tiling(NamedTuple):
    tile: Tile
    #: The depth is cut into this many parts, whose sums a second pass adds.
    parts: int
    #: The time that it takes, in multiply-adds of one core.
    cost: float


#: Each tile, and the share of a full device's float32 rate that it reaches.
_EFFICIENCY = {
    Tile(128, 128, 8, 8, 8, is_unrolled=True): 0.72,
    Tile(128, 64, 8, 8, 8): 0.66,
    Tile(64, 128, 8, 8, 8): 0.66,
    Tile(64, 64, 16, 8, 4): 0.63,
    Tile(64, 64, 8, 8, 4): 0.60,
    Tile(32, 128, 8, 8, 4): 0.54,
    Tile(128, 32, 8, 8, 4): 0.54,
    Tile(16, 128, 8, 4, 4): 0.36,
    Tile(128, 16, 8, 4, 4): 0.36,
    Tile(32, 32, 8, 4, 4): 0.34,
    Tile(16, 16, 8, 4, 4): 0.12,
}
#: Threads that keep one core busy.
_BUSY_THREADS = 384
#: In multiply-adds of a core: moving a byte, writing a partial sum and reading it back, and one more pass.
BYTE_COST = 12 / CORES
_PARTIAL_COST = 80 / CORES
PASS_COST = 10**6
#: Serial sums drift in float32: random products by 2.4e-6 at the first length, and 5e-6 at the second.
_USUAL_SERIAL_DEPTH, MAX_SERIAL_DEPTH = 2**14, 2**16
#: An op's scratch memory stays below this multiple of its operands and its result.
MAX_SCRATCH = 4


def choose_tiling(
    rows: int,
    columns: int,
    depth: int,
    products: int,
    itemsize: int,
    caps: Capabilities,
    evenness: float = 1.0,
    room: int | None = None,
) -> Tiling:
    """The cheapest way to do `products` independent products of this size.

    If some have less depth, `evenness` is their mean depth over the greatest. Partial sums take
    fewer bytes than `room`, unless accuracy needs more.
    """
    results = rows * columns * products

    def tiling(tile: Tile, parts: int) -> Tiling:
        groups = ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns) * products * parts
        on_a_core = ceil_div(groups, CORES)
        deepest = round_up(ceil_div(depth, parts), tile.depth)
        # Filling the pipeline and storing the results cost about as much as three more steps.
        lines = max(on_a_core * evenness + (1 - evenness) / 2, 1) * deepest + on_a_core * 3 * tile.depth
        busy = min(1.0, (on_a_core * tile.threads / _BUSY_THREADS) ** 0.5)
        adding = (parts > 1) * (PASS_COST + parts * results * _PARTIAL_COST)
        return Tiling(tile, parts, tile.rows * tile.columns * lines / (_EFFICIENCY[tile] * busy) + adding)

    most_parts = max(1, min(caps.binding_bytes // (results * itemsize), depth // 64))
    if room is not None:
        affordable = max((room - 1) // (results * itemsize), ceil_div(depth, MAX_SERIAL_DEPTH))
        most_parts = min(most_parts, affordable)
    fewest_parts = max(1, min(ceil_div(depth, _USUAL_SERIAL_DEPTH), most_parts))
    splits = sorted(
        {min(fewest_parts * factor, most_parts) for factor in (1, 2, 3, 4, 6, 8, 16, 32, 64, 128, 256)}
    )
    tiles = [tile for tile in _EFFICIENCY if tile.workgroup_bytes(itemsize) <= caps.workgroup_bytes]
    return min((tiling(tile, parts) for tile in tiles for parts in splits), key=lambda one: one.cost)


def add_parts(job: Job[Op], partials: Operand | None) -> list[Launch]:
    """The pass that adds the sums of a split depth, of shape `(parts, outputs)`, and runs the job's tail."""
    if partials is None:
        return []
    dtype = partials.storage.dtype
    add = Reduce(job.op.shape, job.op.storage, "add", dtype, bytes(dtype.itemsize))
    return fold(job, add, Expression.loading(partials._replace(view=partials.view.permute((1, 0)))))
