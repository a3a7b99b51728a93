"""How a workgroup transforms a tile: a few lines, each of one short length.

The length is a product of radices. In each *stage* a thread holds whole butterflies of one radix in
registers. Between stages the threads trade values through workgroup memory, first the real parts and
then the imaginary ones, which doubles the length that fits. A large tile trades each half of its lines
in turn, which doubles that again, and lets more workgroups run at once.
"""

from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from ..._core.dtypes import HostArray
from ..._core.storage import SECTOR_BYTES
from ..._core.view import ceil_div, power_of_two_below, round_up
from ..kernel import THREADS
from .factors import PRIMES, root_of_unity, split

#: A tile may take twice this much workgroup memory, and twice this radix, if that saves a pass.
_PLANE_BYTES = 16 * 2**10
_RADIX = 16
#: The points of a tile whose lines are contiguous. Strided lines take twice as many, to get longer runs.
_POINTS = 2048
#: A warp should move at least a sector in one piece, and with this much it reaches the memory's rate.
_RUN_BYTES = 64
_WARP = 32
_BANK_ROW_BYTES = 128


class Stage(NamedTuple):
    radix: int
    #: The product of the earlier radices, and the butterflies in one line.
    done: int
    butterflies: int
    #: The butterflies of one thread.
    rounds: int
    #: Whether neighbouring threads take neighbouring lines, and not neighbouring butterflies of a line.
    is_across: bool
    #: In workgroup memory its results have a gap after every `done * radix`, and lines are `pitch` apart.
    gap: int = 0
    pitch: int = 0


class Butterfly(NamedTuple):
    radix: int
    #: The radix of the smaller butterflies that it starts with. A prime has only itself.
    factor: int
    roots: tuple[complex, ...]


class Tile(NamedTuple):
    length: int
    lines: int
    threads: int
    stages: tuple[Stage, ...]
    butterflies: tuple[Butterfly, ...]
    #: In how many turns a line goes through workgroup memory.
    turns: int


def longest_line(is_strided: bool, itemsize: int, workgroup_bytes: int) -> int:
    """The longest line of complex numbers of this size that a tile can hold."""
    points = min(workgroup_bytes, 2 * _PLANE_BYTES) // (itemsize // 2)
    return points // (SECTOR_BYTES // itemsize) if is_strided else points


def fits_in_halves(length: int, itemsize: int, workgroup_bytes: int) -> bool:
    """Only a power of two halves evenly at every stage, and registers hold so many points only in float32."""
    return itemsize == 8 and length == 2 * power_of_two_below(longest_line(False, itemsize, workgroup_bytes))


@lru_cache(256)
def tile_for(
    length: int,
    reads_across: bool,
    writes_across: bool,
    itemsize: int,
    workgroup_bytes: int,
    may_halve: bool,
) -> Tile:
    """A side is *across* if in memory the lines lie closer together than the points of one line do.

    Not `may_halve` is for a kernel that needs whole lines in workgroup memory.
    """
    part_bytes = itemsize // 2
    points = min(_POINTS, _PLANE_BYTES // part_bytes)
    lines = max(1, points // length)
    if reads_across or writes_across:
        wanted = max(2 * points // length, _RUN_BYTES // itemsize)
        lines = power_of_two_below(min(wanted, longest_line(False, itemsize, workgroup_bytes) // length))
    radices = split(length, _RADIX if lines * length <= THREADS * _RADIX else 2 * _RADIX)
    widest = lines * length // radices[0]
    threads = round_up(ceil_div(widest, ceil_div(widest, THREADS)), _WARP)

    # A stage of radix 1 only deals the values out again, so that a warp moves whole sectors.
    read_bytes, written_bytes = (length // radix * itemsize for radix in (radices[0], radices[-1]))
    is_ragged = written_bytes % SECTOR_BYTES != 0 and written_bytes < _WARP * itemsize
    if not reads_across and read_bytes < _RUN_BYTES:
        radices = (1, *radices)
    if not writes_across and (written_bytes < _RUN_BYTES or is_ragged):
        radices = (*radices, 1)
    stages = [
        Stage(
            radix,
            prod(radices[:number]),
            length // radix,
            ceil_div(lines * length // radix, threads),
            writes_across if number == len(radices) - 1 else reads_across,
        )
        for number, radix in enumerate(radices)
    ]
    is_even = length == power_of_two_below(length) and len(radices) > 1 and 1 not in radices
    is_large = lines * length * part_bytes >= min(_PLANE_BYTES, workgroup_bytes)
    turns = 2 if may_halve and is_even and is_large else 1
    room = (
        min(workgroup_bytes, max(_PLANE_BYTES, lines * length // turns * part_bytes) * 9 // 8) // part_bytes
    )
    stages = [
        _with_layout(stage, reader, lines, length // turns, room, _BANK_ROW_BYTES // part_bytes)
        for stage, reader in zip(stages, [*stages[1:], stages[-1]])
    ]
    return Tile(length, lines, threads, tuple(stages), _butterflies(radices), turns)


def _with_layout(writer: Stage, reader: Stage, lines: int, length: int, room: int, banks: int) -> Stage:
    """The gap and pitch, within `room` values, at which the fewest threads of a warp meet in one bank."""
    span = min(writer.done * writer.radix, length)
    gap, slack = (grid.reshape(-1, 1) for grid in np.mgrid[:banks, :banks])
    pitch = length + (length // span - 1) * gap + slack

    def conflicts(stage: Stage, run: int) -> HostArray:
        thread = np.arange(banks)
        line, butterfly = (
            divmod(thread, lines)[::-1] if stage.is_across else divmod(thread, stage.butterflies)
        )
        bank = (line * pitch + butterfly // run * (span + gap) + butterfly % run) % banks
        return np.asarray((bank[:, :, None] == bank[:, None]).sum(2).max(1))

    cost = conflicts(writer, writer.done) + conflicts(reader, span)
    best = np.lexsort((pitch[:, 0], cost, lines * pitch[:, 0] > room))[0]
    return writer._replace(gap=int(gap[best, 0]), pitch=int(pitch[best, 0]))


def _butterflies(radices: tuple[int, ...]) -> tuple[Butterfly, ...]:
    """Those of the radices, and all that they are made of."""
    found = {}
    unseen = list(radices)
    while unseen:
        radix = unseen.pop()
        factor = next((factor for factor in (4, *PRIMES) if radix % factor == 0 and factor < radix), radix)
        found[radix] = Butterfly(radix, factor, tuple(root_of_unity(k, radix) for k in range(radix)))
        if factor < radix:
            unseen += [factor, radix // factor]
    return tuple(found[radix] for radix in sorted(found))
