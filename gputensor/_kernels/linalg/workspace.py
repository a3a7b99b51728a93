"""The scratch matrices that a blocked factorisation changes in place, and the steps taken on them.

A whole factorisation is one job, so its thousand dispatches are worked out once and kept in the plan.
"""

from typing import Any, NamedTuple

from ..._core.storage import Storage
from ..._core.view import ceil_div, round_up
from ..._graph.linalg import ALIGNMENT, SMALL, real_storage
from ..gemm import Tile
from ..job import Job, Launch, Operand
from ..kernel import THREADS, Kernel
from ..work import arithmetic
from .teams import LINE_THREADS, count_of, launch

#: A panel is shallow, so many small tiles hide each other's loads better than a few large ones.
_TILES = (Tile(64, 64, 8, 8, 4), Tile(32, 32, 8, 4, 4))


class Block(NamedTuple):
    """The same part of every matrix in a workspace."""

    rows: range
    columns: range


class _Vectors(NamedTuple):
    """So many vectors of `width` elements in a matrix, and the strides between and within them."""

    vectors: int
    width: int
    start: int
    apart: int
    along: int


class Workspace:
    """For each matrix of the job's first operand, as many rows, and `columns` columns.

    The triangles and panels that act on it are its own, or those of `factors`, which has one matrix.
    """

    def __init__(self, job: Job[Any], columns: int, factors: "Workspace | None" = None) -> None:
        source = job.operands[0]
        self.caps, self.storage = job.caps, source.storage
        self.count, self.n = count_of(source), source.view.shape[-1]
        self.pitch = round_up(columns, ALIGNMENT)
        self.operand = job.scratch(self.storage, self.count, self.n, self.pitch)
        self._factors = factors
        self._factor_pitch = (factors or self).pitch

    def panels(self) -> list[range]:
        return [range(first, min(first + SMALL, self.n)) for first in range(0, self.n, SMALL)]

    def kernel(self, template: str) -> Kernel:
        kernel = Kernel(template, self.caps)
        kernel.set(count=self.count, stride=self.n * self.pitch, pitch=self.pitch)
        return kernel

    def fill(self, columns: range, source: Operand, *, is_identity: bool = False) -> Launch:
        """Copy `source` into these columns, or else the identity."""
        kernel = self._copy(source, self.operand, len(columns), is_identity=is_identity)
        kernel.set(source_pitch=len(columns), result_offset=columns.start)
        return launch(kernel, ceil_div(self.count * self.n * len(columns), THREADS), self.storage)

    def extract(self, columns: range, result: Operand, *, is_lower: bool = False) -> Launch:
        kernel = self._copy(self.operand, result, len(columns), is_lower=is_lower)
        kernel.set(source_offset=columns.start, result_pitch=len(columns))
        return launch(kernel, ceil_div(result.view.size, THREADS), self.storage)

    def solve_below(self, panel: range) -> list[Launch]:
        """Divide the rows below the panel's diagonal block by its U."""
        start = panel.stop * self.pitch + panel.start
        vectors = _Vectors(self.n - panel.stop, len(panel), start, apart=self.pitch, along=1)
        return self._substitute(vectors, panel.start, down=1, right=self.pitch, is_unit=False)

    def solve_beside(self, block: Block, *, is_upper: bool) -> list[Launch]:
        """Solve for the block's columns with the U, or the unit L, on the diagonal in its rows."""
        first, step = (block.rows[-1], -1) if is_upper else (block.rows[0], 1)
        start = first * self.pitch + block.columns.start
        vectors = _Vectors(len(block.columns), len(block.rows), start, apart=1, along=step * self.pitch)
        return self._substitute(
            vectors, first, down=step * self._factor_pitch, right=step, is_unit=not is_upper
        )

    def update(self, block: Block, panel: range, *, is_hermitian: bool = False) -> list[Launch]:
        """Take from the block the product of the panel's columns in its rows and its rows in its columns."""
        if not block.rows or not block.columns:
            return []
        real = real_storage(self.storage)
        parts = self.storage.itemsize // real.itemsize
        tile = next(t for t in _TILES if t.workgroup_bytes(real.itemsize) <= self.caps.workgroup_bytes)
        pitch, top, left = self.pitch * parts, block.rows.start, block.columns.start * parts
        rows, columns = len(block.rows), len(block.columns) * parts
        row_tiles, column_tiles = ceil_div(rows, tile.rows), ceil_div(columns, tile.columns)
        a = (top * self._factor_pitch + panel.start) * parts

        kernel = self.kernel("linalg/update")
        kernel.write("work", self.operand._replace(storage=real), ALIGNMENT)
        kernel.set(stride=self.n * pitch, pitch=pitch, rows=rows, columns=columns, depth=len(panel) * parts)
        kernel.set(a_pitch=self._factor_pitch * parts)
        kernel.set(a=a, b=a if is_hermitian else panel.start * pitch + left, c=top * pitch + left)
        kernel.set_divisors(row_tiles=row_tiles, column_tiles=column_tiles)
        kernel.work += arithmetic(self.count * rows * columns * len(panel) * parts, real.dtype)
        groups = self.count * row_tiles * column_tiles
        factors = self._bind_factors(kernel, real)
        return [launch(kernel, groups, self.storage, tile=tile, is_hermitian=is_hermitian, factors=factors)]

    def _bind_factors(self, kernel: Kernel, storage: Storage) -> str:
        """Returns the name of the binding that has them."""
        if not self._factors:
            return "work"
        kernel.read("factors", self._factors.operand._replace(storage=storage))
        return "factors"

    def _copy(self, source: Operand, result: Operand, columns: int, **kind: bool) -> Kernel:
        kernel = Kernel("linalg/copy", self.caps)
        kernel.read("source", source)
        kernel.write("result", result)
        kernel.set(source_offset=0, source_pitch=self.pitch, result_offset=0, result_pitch=self.pitch)
        kernel.set(size=self.count * self.n * columns, **{"is_identity": False, "is_lower": False, **kind})
        kernel.set_divisors(rows=self.n, columns=columns)
        return kernel

    def _substitute(
        self, vectors: _Vectors, first: int, *, down: int, right: int, is_unit: bool
    ) -> list[Launch]:
        """The triangle starts at place `first` of the diagonal, and has the strides `down` and `right`."""
        shares = ceil_div(vectors.vectors, LINE_THREADS)
        if not shares:
            return []
        kernel = self.kernel("linalg/substitute")
        kernel.write("work", self.operand)
        kernel.set(**vectors._asdict(), shares=shares)
        kernel.set(corner=first * (self._factor_pitch + 1), down=down, right=right, is_unit=is_unit)
        constants = {
            "size": SMALL,
            "threads": LINE_THREADS,
            "factors": self._bind_factors(kernel, self.storage),
        }
        return [launch(kernel, self.count * shares, self.storage, **constants)]
